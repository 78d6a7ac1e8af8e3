#include "sim/truth.h"

#include "sim/beam.h"
#include "sim/flight.h"
#include "sim/geometry.h"

enum { BISECTIONS = 48 };

bool scene_has_passes(const Scene *scene) {
    return antenna_turns(&scene->radar) && scene->target_count && scene->targets[0].has_azimuth;
}

static Truth truth_at(const Scene *scene, size_t cpi, size_t target, double time_s, double flown_s) {
    const Target *t = &scene->targets[target];
    TargetState state = target_state(t, flown_s);
    double gain_db = 2 * decibels(beam_amplitude(scene, state.azimuth_deg, time_s));
    return (Truth){
        .cpi = (int)cpi,
        .target = (int)target,
        .time_s = time_s,
        .range_m = state.range_m,
        .doppler_hz = radar_doppler_hz(&scene->radar, state.range_rate_mps),
        .range_rate_mps = state.range_rate_mps,
        .snr_db = target_snr_db(scene, t, state.range_m) + gain_db,
        .angle_deg = t->angle_deg,
        .elevation_deg = t->elevation_deg,
        .azimuth_deg = wrap_degrees(state.azimuth_deg),
        .east_m = cimag(state.place_m),
        .north_m = creal(state.place_m),
        .east_mps = cimag(state.velocity_mps),
        .north_mps = creal(state.velocity_mps),
        .scan = NOT_A_PASS,
    };
}

Truth scene_truth(const Scene *scene, size_t cpi, size_t target) {
    SceneCpi timed = scene_cpi(scene, cpi);
    double middle = (double)(timed.pulses - 1) / 2;
    return truth_at(scene, cpi, target, pulse_time_s(&timed, middle), flight_time_s(scene, &timed, middle));
}

// Half way from the middle of the CPI before to that of this one. The recording's ends are those of its CPIs.
static double boundary_s(const Scene *scene, size_t cpi) {
    if (cpi == 0)
        return 0;
    SceneCpi before = scene_cpi(scene, cpi - 1), after = scene_cpi(scene, cpi);
    return cpi == scene->cpis ? pulse_time_s(&before, (double)before.pulses)
                              : (cpi_middle_s(&before) + cpi_middle_s(&after)) / 2;
}

// A count that steps whenever the beam's axis crosses the target.
static double laps(const Scene *scene, size_t target, double time_s) {
    double ahead_deg =
        antenna_azimuth_deg(&scene->radar, time_s) - target_state(&scene->targets[target], time_s).azimuth_deg;
    return ceil((scene->radar.scan_s > 0 ? ahead_deg : -ahead_deg) / 360);
}

// Just after the first step, which must be in this time.
static double next_pass_s(const Scene *scene, size_t target, double from_s, double to_s) {
    double before = laps(scene, target, from_s);
    for (int i = 0; i < BISECTIONS; i++) {
        double middle_s = (from_s + to_s) / 2;
        *(laps(scene, target, middle_s) == before ? &from_s : &to_s) = middle_s;
    }
    return to_s;
}

static Status append_passes(const Scene *scene, size_t cpi, size_t target, Pool *pool, Vector *truth, Error *error) {
    double time_s = boundary_s(scene, cpi), end_s = boundary_s(scene, cpi + 1);
    while (laps(scene, target, time_s) != laps(scene, target, end_s)) {
        time_s = next_pass_s(scene, target, time_s, end_s);
        Truth row = truth_at(scene, cpi, target, time_s, time_s);
        row.scan = (int)fabs(floor(antenna_azimuth_deg(&scene->radar, time_s) / 360));
        // A target that flies through the radar jumps in azimuth, over a beam that points elsewhere.
        if (isfinite(row.snr_db))
            TRY(vector_append(truth, &row, 1, sizeof row, pool, error));
    }
    return OK;
}

Status scene_append_truth(const Scene *scene, size_t cpi, Pool *pool, Vector *truth, Error *error) {
    for (size_t t = 0; t < scene->target_count; t++) {
        if (scene_has_passes(scene)) {
            TRY(append_passes(scene, cpi, t, pool, truth, error));
        } else {
            Truth row = scene_truth(scene, cpi, t);
            TRY(vector_append(truth, &row, 1, sizeof row, pool, error));
        }
    }
    return OK;
}

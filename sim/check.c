#include "sim/check.h"

#include "pipeline/model/antenna_array.h"
#include "sim/clutter.h"
#include "sim/flight.h"
#include "sim/random.h"
#include "sim/truth.h"

enum { MAX_CPIS = 1000000000, MAX_TRIPS = 4096, MAX_POINTS = 100000, FASTEST_TURN_DEG_PER_S = 360 };

static Status check_direction(const Scene *scene, double angle_deg, double elevation_deg, Error *error) {
    const char *key = fabs(angle_deg) > 0 ? "angle_deg" : fabs(elevation_deg) > 0 ? "elevation_deg" : NULL;
    if (scene_channels(scene) > 1 && key && !radar_has_array(&scene->radar))
        return FAIL(error, ".%s: needs radar.element_spacing_m or radar.element_positions_m", key);
    return OK;
}

// For something that is at one azimuth and not at another.
static Status check_beam(const Radar *radar, Error *error) {
    TRY(RADAR_REQUIRE(radar, beamwidth_deg, error));
    if (!antenna_turns(radar) && isnan(radar->start_azimuth_deg))
        return FAIL(error, "needs radar.scan_s or radar.start_azimuth_deg, to say where the beam points");
    return OK;
}

static Status check_trips(const Scene *scene, double range_m, Error *error) {
    if (scene->second_time_around && 2 * range_m / SPEED_OF_LIGHT_MPS * scene_highest_prf_hz(scene) > MAX_TRIPS)
        return FAIL(error,
                    "with second_time_around, an echo from %g m comes back more than the limit of %d pulses late",
                    range_m, MAX_TRIPS);
    return OK;
}

static Status check_turns(List turns, Error *error) {
    for (size_t i = 0; i < turns.count; i += 2) {
        if (fabs(turns.items[i + 1]) > FASTEST_TURN_DEG_PER_S)
            return FAIL(error, ".turns[%zu]: %g degrees a second is more than the limit of %d", i / 2,
                        turns.items[i + 1], FASTEST_TURN_DEG_PER_S);
        if (turns.items[i] < 0 || (i && turns.items[i] <= turns.items[i - 2]))
            return FAIL(error, ".turns[%zu]: its time (%g) must be 0 or more, and after the one before", i / 2,
                        turns.items[i]);
    }
    return OK;
}

static Status place_target(const Scene *scene, Target *target, Error *error) {
    bool by_range = !isnan(target->range_m), flies = target->east_mps != 0 || target->north_mps != 0;
    if (by_range != isnan(target->east_m) || by_range != isnan(target->north_m))
        return FAIL(error, ": give either \"range_m\", or \"east_m\" and \"north_m\"");
    if (!by_range && !isnan(target->azimuth_deg))
        return FAIL(error, ".azimuth_deg: goes with range_m, and not with east_m and north_m");
    if (flies && target->range_rate_mps != 0)
        return FAIL(error, ": give either \"range_rate_mps\", or \"east_mps\" and \"north_mps\"");
    if (by_range && isnan(target->azimuth_deg))
        return flies || target->turns.count
                   ? FAIL(error, ": needs azimuth_deg beside its range_m, to fly in east and north or to turn")
                   : OK;
    if (antenna_turns(&scene->radar) || scene->radar.beamwidth_deg > 0)
        TRY_AT(check_beam(&scene->radar, error), error, ": has an azimuth, so it ");
    if (antenna_turns(&scene->radar) && scene->restart)
        return FAIL(error, ": cannot restart in each CPI while a beam turns past it");
    target_place(target);
    return check_turns(target->turns, error);
}

static Status complete_target(const Scene *scene, Target *target, Error *error) {
    TRY(place_target(scene, target, error));
    if (antenna_turns(&scene->radar) && target->has_azimuth != scene->targets[0].has_azimuth)
        return FAIL(error, ": has %s azimuth, unlike targets[0]; where the antenna turns, give one to all or to none",
                    target->has_azimuth ? "an" : "no");
    TRY_AT(check_trips(scene, target->range_m, error), error, ": ");
    bool by_rcs = target->rcs_m2 > 0;
    if (by_rcs == !isnan(target->snr_db))
        return FAIL(error, ": give either \"snr_db\" or \"rcs_m2\"");
    if (by_rcs && !(scene->peak_power_w > 0))
        return FAIL(error, ".rcs_m2: needs peak_power_w, which is not given");
    return check_direction(scene, target->angle_deg, target->elevation_deg, error);
}

static Status check_clutter(const Scene *scene, const Clutter *clutter, Error *error) {
    if (clutter->range_to_m <= clutter->range_from_m)
        return FAIL(error, ".range_to_m: %g is not beyond range_from_m (%g)", clutter->range_to_m,
                    clutter->range_from_m);
    if (clutter->texture_m > 0 && isnan(clutter->shape))
        return FAIL(error, ".texture_m: needs shape, since Rayleigh clutter has no texture");
    if (clutter->texture_deg > 0 && isnan(clutter->shape))
        return FAIL(error, ".texture_deg: needs shape, since Rayleigh clutter has no texture");
    if (clutter->range_exponent > 0 && isnan(clutter->reference_m))
        return FAIL(error, ".range_exponent: needs reference_m, the range at which the clutter has its cnr_db");
    if (clutter->azimuth_from_deg == clutter->azimuth_to_deg)
        return FAIL(error, ".azimuth_to_deg: %g is where the sector starts; leave both out for the whole circle",
                    clutter->azimuth_to_deg);
    if (clutter_has_azimuth(scene, clutter))
        TRY_AT(check_beam(&scene->radar, error), error, ": differs with azimuth, so it ");
    TRY_AT(check_trips(scene, clutter->range_to_m, error), error, ".range_to_m: give a nearer edge: ");
    return check_direction(scene, clutter->angle_deg, 0, error);
}

// Samples that went on past the next pulse would hold its echoes too.
static Status check_listening(const Scene *scene, Error *error) {
    const Radar *radar = &scene->radar;
    double last_s =
        2 * radar->range_start_m / SPEED_OF_LIGHT_MPS + (double)(scene->samples - 1) / radar->sample_rate_hz;
    double prf_hz = scene_highest_prf_hz(scene);
    if (scene->second_time_around && (scene->dechirped || scene->transmitters > 1))
        return FAIL(error, "second_time_around: is only for the pulses of one transmitter");
    if (scene->second_time_around &&
        (last_s * prf_hz >= 1 || (double)(scene->samples - 1) * prf_hz >= radar->sample_rate_hz))
        return FAIL(error,
                    "second_time_around: the samples must end before the next pulse, but %zu of them reach %.0f m, "
                    "and at %g Hz that is sent at %.0f m",
                    scene->samples, last_s * SPEED_OF_LIGHT_MPS / 2, prf_hz, SPEED_OF_LIGHT_MPS / (2 * prf_hz));
    return OK;
}

// Real samples hold a mirror image of their band about every multiple of half their rate.
static Status check_receiver(const Scene *scene, Error *error) {
    SCOPED Pool scratch = {0};
    const Radar *radar = &scene->radar;
    double room_hz = 2 * fabs(fold(scene->if_hz, radar->sample_rate_hz / 2));
    if (scene->dechirped && scene->if_hz != 0)
        return FAIL(error, "if_hz: dechirped samples have no IF");
    if (scene->real && !scene->dechirped && room_hz < fmax(radar->bandwidth_hz, 1 / radar->pulse_width_s))
        return FAIL(error,
                    "if_hz: in real samples, a pulse at %g Hz would overlap its mirror image; a quarter of "
                    "radar.sample_rate_hz leaves the most room, which is %g Hz of bandwidth",
                    scene->if_hz, radar->sample_rate_hz / 2);
    return radar_has_array(radar)
               ? array_of_radar(radar, scene_transmitters(scene), scene->channels, &scratch, &(AntennaArray){0}, error)
               : OK;
}

static Status check_scan(const Scene *scene, Error *error) {
    SceneCpi second = scene_cpi(scene, 1);
    double step_s = pulse_time_s(&second, 0);
    if (scene_has_passes(scene) && fabs(scene->radar.scan_s) < 2 * step_s)
        return FAIL(error, "radar.scan_s: a turn of %g s has fewer than two CPIs, which start %g s apart",
                    scene->radar.scan_s, step_s);
    return OK;
}

static Status count_cpis(Scene *scene, Error *error) {
    if (isnan(scene->scans))
        return OK;
    TRY_AT(RADAR_REQUIRE(&scene->radar, scan_s, error), error, "scans: ");
    scene->cpis = max_size(scene_cpis_before(scene, scene->scans * fabs(scene->radar.scan_s), MAX_CPIS + 1), 1);
    return scene->cpis <= MAX_CPIS
               ? OK
               : FAIL(error, "scans: %g take more than the limit of %d CPIs", scene->scans, MAX_CPIS);
}

Status scene_complete(Scene *scene, Target *targets, Pool *pool, Error *error) {
    TRY(RADAR_REQUIRE(&scene->radar, carrier_hz, error));
    TRY(RADAR_REQUIRE(&scene->radar, prf_hz, error));
    if (!scene->dechirped && fabs(scene->radar.slope_hz_per_s) > 0)
        return FAIL(error, "radar.slope_hz_per_s: is for a scene that has \"dechirped\": true");
    radar_complete_sweep(&scene->radar, (double)scene->samples / scene->radar.sample_rate_hz);
    TRY(scene_check_timeline(scene, error));
    TRY(check_receiver(scene, error));
    TRY(check_listening(scene, error));
    TRY(count_cpis(scene, error));
    if (scene->clutter_count > STREAMS - STREAM_SPECKLE)
        return FAIL(error, "clutter: %zu patches are more than the limit of %d", scene->clutter_count,
                    STREAMS - STREAM_SPECKLE);
    for (size_t t = 0; t < scene->target_count; t++)
        TRY_AT(complete_target(scene, &targets[t], error), error, "targets[%zu]", t);
    for (size_t j = 0; j < scene->jammer_count; j++)
        TRY_AT(check_direction(scene, scene->jammers[j].angle_deg, scene->jammers[j].elevation_deg, error), error,
               "jammers[%zu]", j);
    TRY(check_scan(scene, error));
    size_t points = 0;
    for (size_t c = 0; c < scene->clutter_count; c++) {
        TRY_AT(check_clutter(scene, &scene->clutter[c], error), error, "clutter[%zu]", c);
        points += scene->clutter[c].points;
    }
    if (points > MAX_POINTS)
        return FAIL(error, "clutter: %zu points are more than the limit of %d", points, MAX_POINTS);
    return clutter_place_points(scene, pool, error);
}

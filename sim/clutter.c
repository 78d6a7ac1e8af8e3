#include "sim/clutter.h"

#include "sim/dechirp.h"
#include "sim/flight.h"
#include "sim/random.h"

#include <string.h>

// Standard deviations at which the spectrum and its autocorrelation are cut off: 78 dB down.
#define TAIL 6.0

enum { MAX_TEXTURE_VALUES = 1 << 26 };

static double cell_m(const Scene *scene) {
    return scene->dechirped ? beat_step_m(scene) : SPEED_OF_LIGHT_MPS / (2 * scene->radar.sample_rate_hz);
}

// The middle of a scatterer's echo lies at the middle of the samples that hold it.
static double first_cell_m(const Scene *scene) {
    const Radar *radar = &scene->radar;
    if (scene->dechirped)
        return radar->range_start_m;
    double early_m = SPEED_OF_LIGHT_MPS * radar->pulse_width_s / 4;
    return radar->range_start_m - (double)(pulse_samples(radar) - 1) / 2 * cell_m(scene) - early_m;
}

// The first cell that is not nearer than this range.
static size_t cell_from(const Scene *scene, double range_m, double most) {
    return (size_t)fmin(fmax(ceil((range_m - first_cell_m(scene)) / cell_m(scene)), 0), most);
}

static double sector_deg(const Clutter *clutter) {
    double width_deg = clutter->azimuth_to_deg - clutter->azimuth_from_deg;
    return width_deg - 360 * (ceil(width_deg / 360) - 1);
}

bool clutter_has_azimuth(const Scene *scene, const Clutter *clutter) {
    bool has_antenna = antenna_turns(&scene->radar) || scene->radar.beamwidth_deg > 0;
    return sector_deg(clutter) < 360 || clutter->texture_deg > 0 || (clutter->points && has_antenna);
}

// A sample holds the echoes of a pulse's length of cells, or the beats of all, so each has that share of the power. The
// law of range does not hold within a cell of the radar.
static double cell_power(const Scene *scene, const Clutter *clutter, double range_m) {
    double sharing = scene->dechirped ? beat_steps(scene) : (double)pulse_samples(&scene->radar);
    double power = power_over_noise(scene, clutter->cnr_db) / sharing;
    return power * pow(clutter->reference_m / fmax(range_m, cell_m(scene)), clutter->range_exponent);
}

// Evenly in range and in azimuth, over the part of the patch that can be received.
static Target draw_point(const Scene *scene, size_t index, size_t number) {
    const Clutter *clutter = &scene->clutter[index];
    const Radar *radar = &scene->radar;
    double cells = scene->dechirped ? beat_steps(scene) : (double)scene->samples;
    double last_m = scene->second_time_around ? INFINITY : radar->range_start_m + cells * cell_m(scene);
    double from_m = fmax(clutter->range_from_m, fmin(radar->range_start_m, clutter->range_to_m));
    double to_m = fmin(clutter->range_to_m, fmax(last_m, from_m));
    RandomBlock place = {{(uint32_t)number, (uint32_t)index, UINT32_MAX}}; // which no wedge of the texture has
    RandomBlock random = philox(place, stream_key(scene->seed, STREAM_TEXTURE));
    Target point = {.range_m = from_m + uniform(random.word[0]) * (to_m - from_m),
                    .azimuth_deg = clutter->azimuth_from_deg + uniform(random.word[1]) * sector_deg(clutter),
                    .patch = index};
    point.snr_db = decibels(cell_power(scene, clutter, point.range_m) / power_over_noise(scene, 0)) + clutter->point_db;
    if (clutter_has_azimuth(scene, clutter))
        target_place(&point);
    return point;
}

Status clutter_place_points(Scene *scene, Pool *pool, Error *error) {
    Vector points = {0};
    for (size_t c = 0; c < scene->clutter_count; c++) {
        for (size_t n = 0; n < scene->clutter[c].points; n++) {
            Target point = draw_point(scene, c, n);
            TRY(vector_append(&points, &point, 1, sizeof point, pool, error));
        }
    }
    scene->points = points.items;
    scene->point_count = points.count;
    return OK;
}

// Lines make the speckle periodic. They lie so close that it has decorrelated before a CPI's end meets its start.
static Status design_spectrum(const Scene *scene, const Clutter *clutter, Pool *pool, Patch *patch, Error *error) {
    double turns_per_mps = 2 * scene->radar.carrier_hz / SPEED_OF_LIGHT_MPS / scene->radar.prf_hz; // in each pulse
    double mean = (scene->dechirped ? 1 : -1) * clutter->range_rate_mps * turns_per_mps;           // a mixer conjugates
    double scanning = patch->beam ? scan_modulation_hz(&scene->radar) / scene->radar.prf_hz : 0;
    double spread =
        fmin(hypot(clutter->spread_mps * turns_per_mps, scanning), 1);      // which is already white, once folded
    double step = 1 / (spread * (double)scene->pulses + TAIL / (2 * M_PI)); // in standard deviations
    size_t side = spread > 0 ? (size_t)ceil(TAIL / step) : 0;
    patch->lines = 2 * side + 1;
    size_t slots = scene_transmitters(scene) * scene->pulses;
    if (patch->lines * slots > MAX_BATCH_CELLS / 8)
        return FAIL(error, ".spread_mps: %g takes %zu spectral lines, too many for %zu pulses", clutter->spread_mps,
                    patch->lines, scene->pulses);
    TRY(NEW(patch->tones, slots * patch->lines, pool, error));
    double total = 0;
    for (size_t k = 0; k < patch->lines; k++)
        total += exp(-pow(((double)k - (double)side) * step, 2) / 2);
    for (size_t k = 0; k < patch->lines; k++) {
        double offset = ((double)k - (double)side) * step, weight = sqrt(exp(-offset * offset / 2) / total);
        for (size_t slot = 0; slot < slots; slot++) {
            double place =
                (double)(slot % scene->pulses) + transmitter_turn(scene, scene->radar.prf_hz, slot / scene->pulses);
            patch->tones[slot * patch->lines + k] = (float complex)(weight * phasor((mean + offset * spread) * place));
        }
    }
    return OK;
}

static Status design_texture(const Scene *scene, size_t index, Pool *pool, Patch *patch, Error *error) {
    const Clutter *clutter = &scene->clutter[index];
    size_t cells = patch->end - patch->first;
    patch->run = (size_t)fmax(fmin(round(clutter->texture_m / cell_m(scene)), (double)cells), 1);
    patch->runs = divide_up(cells, patch->run);
    patch->wedges = clutter->texture_deg > 0 ? (size_t)fmax(round(sector_deg(clutter) / clutter->texture_deg), 1) : 1;
    if (patch->wedges > 1 && patch->wedges * patch->runs > MAX_TEXTURE_VALUES)
        return FAIL(error, ".texture_deg: %g makes a texture of %zu x %zu values, more than the limit of %d",
                    clutter->texture_deg, patch->wedges, patch->runs, MAX_TEXTURE_VALUES);
    TRY(NEW(patch->texture, patch->wedges * patch->runs, pool, error));
    for (size_t i = 0; i < patch->wedges * patch->runs; i++) {
        RandomBlock place = {{(uint32_t)(i % patch->runs), (uint32_t)index, (uint32_t)(i / patch->runs)}};
        patch->texture[i] =
            clutter->shape > 0 ? unit_gamma(clutter->shape, place, stream_key(scene->seed, STREAM_TEXTURE)) : 1;
    }
    return NEW(patch->seen, patch->runs, pool, error);
}

static Status design_patch(const Scene *scene, size_t index, const ClutterField *field, Pool *pool, Error *error) {
    const Clutter *clutter = &scene->clutter[index];
    Patch *patch = &field->patches[index];
    patch->diffuse = isnan(clutter->angle_deg);
    patch->first = cell_from(scene, clutter->range_from_m, (double)field->ground_cells);
    patch->end = cell_from(scene, clutter->range_to_m, (double)field->ground_cells);
    TRY(NEW(patch->powers, patch->end - patch->first, pool, error));
    for (size_t j = patch->first; j < patch->end; j++)
        patch->powers[j - patch->first] = cell_power(scene, clutter, first_cell_m(scene) + (double)j * cell_m(scene));
    if (clutter_has_azimuth(scene, clutter)) {
        TRY(NEW(patch->beam, 1, pool, error));
        beam_integrate(scene, patch->beam);
    }
    TRY(design_spectrum(scene, clutter, pool, patch, error));
    return design_texture(scene, index, pool, patch, error);
}

static Status count_trips(const Scene *scene, ClutterField *field, Error *error) {
    field->ground_cells = field->cells;
    field->trips = 1;
    for (size_t c = 0; scene->second_time_around && c < scene->clutter_count; c++) {
        size_t end = cell_from(scene, scene->clutter[c].range_to_m, (double)MAX_BATCH_CELLS);
        if (end == MAX_BATCH_CELLS)
            return FAIL(error, "clutter[%zu].range_to_m: %g is more than the limit of %zu range bins away", c,
                        scene->clutter[c].range_to_m, MAX_BATCH_CELLS);
        field->ground_cells = max_size(field->ground_cells, end);
        field->trips = max_size(field->trips,
                                1 + (size_t)((double)end / scene->radar.sample_rate_hz * scene_highest_prf_hz(scene)));
    }
    return OK;
}

Status clutter_design(const Scene *scene, Pool *pool, ClutterField *field, Error *error) {
    const Radar *radar = &scene->radar;
    size_t length = scene->clutter_count && !scene->dechirped ? pulse_samples(radar) : 0;
    size_t cells = scene->dechirped ? (size_t)ceil(beat_steps(scene)) : scene->samples + length - 1;
    *field = (ClutterField){scene->clutter_count ? cells : 0, length};
    TRY(count_trips(scene, field, error));
    TRY(NEW(field->pulse, length, pool, error));
    TRY(NEW(field->patches, scene->clutter_count, pool, error));
    for (size_t n = 0; n < length; n++) {
        double t_s = ((double)n + 0.5 - (double)length / 2) / radar->sample_rate_hz;
        field->pulse[n] = (float complex)phasor(sweep_hz_per_s(radar) * t_s * t_s / 2);
    }
    for (size_t c = 0; c < scene->clutter_count; c++)
        TRY_AT(design_patch(scene, c, field, pool, error), error, "clutter[%zu]", c);
    return OK;
}

// The wedges' speckle is independent, so their powers add.
void clutter_amplitudes(const Scene *scene, const ClutterField *field, size_t index, const SceneCpi *cpi,
                        float *amplitudes) {
    const Clutter *clutter = &scene->clutter[index];
    const Patch *patch = &field->patches[index];
    double edge_deg = fold(clutter->azimuth_from_deg - antenna_azimuth_deg(&scene->radar, cpi_middle_s(cpi)), 360);
    double wedge_deg = sector_deg(clutter) / (double)patch->wedges;
    memset(patch->seen, 0, patch->runs * sizeof *patch->seen);
    for (size_t w = 0; w < patch->wedges; w++) {
        double from_deg = edge_deg + (double)w * wedge_deg;
        double share = patch->beam ? beam_share(patch->beam, from_deg, from_deg + wedge_deg) : 1;
        for (size_t r = 0; share > 0 && r < patch->runs; r++)
            patch->seen[r] += share * patch->texture[w * patch->runs + r];
    }
    for (size_t j = 0; j < patch->end - patch->first; j++)
        amplitudes[patch->first + j] = (float)sqrt(patch->powers[j] * patch->seen[j / patch->run]);
}

// A shift is rounded to whole cells, which scatterers at random places cannot show.
void clutter_shifts(const Scene *scene, const ClutterField *field, const SceneCpi *cpi, uint32_t *shifts) {
    for (size_t pulse = 0; pulse < cpi->pulses; pulse++) {
        SentPulse sent = {*cpi, pulse};
        for (size_t trip = 0; trip < field->trips; trip++) {
            bool was_sent = trip == 0 || scene_earlier_pulse(scene, &sent);
            double shift = was_sent ? round(sent.since_s * scene->radar.sample_rate_hz) : INFINITY;
            *shifts++ = (uint32_t)fmin(shift, (double)field->ground_cells);
        }
    }
}

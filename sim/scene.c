#include "sim/scene.h"

#include "pipeline/numeric.h"

const Param scene_params[] = {
    {FIELD(Scene, cpis, COUNT), .fallback = "1", .min = 1, .max = 1e9, .help = "CPIs, one straight after another."},
    {FIELD(Scene, channels, COUNT), .fallback = "1", .min = 1, .max = 65536,
     .help = "Channels, each with the same echoes and its own noise."},
    {FIELD(Scene, pulses, COUNT), .required = true, .min = 1, .max = 1e9, .help = "Pulses in a CPI."},
    {FIELD(Scene, samples, COUNT), .required = true, .min = 1, .max = 1e9, .help = "Samples for each pulse."},
    {FIELD(Scene, seed, COUNT), .fallback = "0", .max = 9007199254740991.0, .help = "Seed of the noise."},
    {FIELD(Scene, noise_power, REAL), .fallback = "1", .min = 0, .max = 1e18,
     .help = "Mean of I^2 + Q^2. With 0 there is no noise, and `snr_db` is relative to 1."},
    {0},
};

const Param target_params[] = {
    {FIELD(Target, range_m, REAL), .required = true, .min = 0, .max = 1e12, .unit = "m",
     .help = "Range at the first pulse."},
    {FIELD(Target, range_rate_mps, REAL), .fallback = "0", .min = -1e6, .max = 1e6, .unit = "m/s",
     .help = "Negative approaches."},
    {FIELD(Target, snr_db, REAL), .required = true, .min = -200, .max = 200, .unit = "dB",
     .help = "In one sample, before any processing."},
    {0},
};

Status scene_check(const Scene *scene, Error *error) {
    TRY(RADAR_REQUIRE(&scene->radar, carrier_hz, error));
    TRY(RADAR_REQUIRE(&scene->radar, prf_hz, error));
    TRY(radar_check(&scene->radar, error));
    TRY(radar_check_pulse(&scene->radar, error));
    if ((double)scene->channels * (double)scene->pulses * (double)scene->samples > (double)MAX_BATCH_CELLS)
        return FAIL(error, "a CPI of %zu x %zu x %zu samples is more than the limit of %zu", scene->channels,
                    scene->pulses, scene->samples, MAX_BATCH_CELLS);
    return OK;
}

Cube scene_cube(const Scene *scene) {
    return cube_recorded(&scene->radar, ELEMENT_COMPLEX64, scene->channels, scene->pulses, scene->samples);
}

Truth scene_truth(const Scene *scene, size_t cpi, size_t target) {
    const Target *t = &scene->targets[target];
    double time_s = ((double)(cpi * scene->pulses) + (double)(scene->pulses - 1) / 2) / scene->radar.prf_hz;
    return (Truth){
        .cpi = (int)cpi,
        .target = (int)target,
        .time_s = time_s,
        .range_m = t->range_m + t->range_rate_mps * time_s,
        .doppler_hz = radar_doppler_hz(&scene->radar, t->range_rate_mps),
        .range_rate_mps = t->range_rate_mps,
        .snr_db = t->snr_db,
    };
}

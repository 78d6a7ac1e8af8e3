// A scene: point targets at constant range rates, in white Gaussian noise.
#pragma once

#include "pipeline/source.h"
#include "pipeline/table.h"

typedef struct {
    double range_m; // at the first pulse
    double range_rate_mps, snr_db;
} Target;

typedef struct {
    Radar radar;
    size_t cpis, channels, pulses, samples, seed;
    double noise_power;
    const Target *targets;
    size_t target_count;
} Scene;

extern const Param scene_params[], target_params[];

Status scene_check(const Scene *scene, Error *error);

Cube scene_cube(const Scene *scene);

Truth scene_truth(const Scene *scene, size_t cpi, size_t target);

// The scene's echoes. A sample depends on the scene and its own place alone, not on threads or the order of reading.
Status scene_source(const Scene *scene, Pool *pool, Source **source, Error *error);

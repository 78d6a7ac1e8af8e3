// When, how strong and at what phase each echo arrives. Both twins take these from here, in double precision.
#pragma once

#include "pipeline/base/numeric.h"
#include "sim/echo.h"
#include "sim/timeline.h"

// An edge that falls on a sample is not moved to the next by the rounding of its range.
#define EDGE_SLACK_SAMPLES 1e-7

// Sample n is taken n intervals after an echo from `range_start_m` begins. An echo covers the samples from its leading
// edge until a pulse width later.
typedef struct {
    size_t first, end;
    double from_middle; // samples from the echo's middle to the first
} EchoSpan;

EchoSpan echo_span(const Radar *radar, double range_m, size_t samples);

// An echo is no longer than the time between two pulses, and where ranges fold, nor is a row of samples.
enum { MAX_ECHOES = 2 };

// The targets, and after them the clutter's points.
static inline size_t scene_scatterers(const Scene *scene) {
    return scene->target_count + scene->point_count;
}

// What the samples after one pulse hold of a scatterer: its echo of that pulse, or of earlier ones. Gives their count.
size_t scatterer_echoes(const Scene *scene, size_t scatterer, SentPulse sent, Echo echoes[MAX_ECHOES]);

// The mean over any fluctuation, in one sample, on the beam's axis.
double target_snr_db(const Scene *scene, const Target *target, double range_m);

// The power of a sample that is this far above the noise.
double power_over_noise(const Scene *scene, double ratio_db);

size_t pulse_samples(const Radar *radar);
double sweep_hz_per_s(const Radar *radar);

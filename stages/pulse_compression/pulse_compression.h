// The matched filter: y[m] = sum over n of x[m + n] conj(h[n]), with zeros past the end of the row.
#pragma once

#include "pipeline/stage.h"
#include "stages/window.h"

typedef struct {
    Window window;
    size_t length;
    double rate_hz_per_s;
    double complex *replica; // h, of unit energy
} PulseCompression;

extern const StageType pulse_compression_stage;
extern const Implementation pulse_compression_cpu, pulse_compression_opencl, pulse_compression_fused;

Status pulse_compression_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);

// Every implementation is overlap-save: it cuts a row into `count` blocks of `size` samples, `step` apart. The first
// `step` outputs of a block's circular correlation are the linear ones.
typedef struct {
    size_t size, step, count;
} Blocks;

// The power of two up to `largest` that takes the least arithmetic. Its size is 0 if none holds the pulse.
Blocks blocks_choose(const Stage *stage, size_t largest);

// What to multiply each block's FFT by.
Status blocks_spectrum(const Stage *stage, Blocks blocks, Pool *pool, float complex **spectrum, Error *error);
Status blocks_upload_spectrum(const Setup *setup, Blocks blocks, cl_mem *spectrum, Error *error);

// Moving target detection: a windowed, zero-padded FFT along pulses, with zero Doppler at row fft_size / 2.
#pragma once

#include "pipeline/stage.h"
#include "stages/window.h"

typedef struct {
    Window window;
    size_t fft_size;
    size_t pulses;
    float *weights; // the window, padded with zeros to fft_size
} Mtd;

extern const StageType mtd_stage;
extern const Implementation mtd_cpu, mtd_opencl;

// Also covers an `mti` before and a `square_law` after.
extern const Implementation mtd_fused;
Status mtd_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);

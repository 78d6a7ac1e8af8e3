// Moving target detection: a windowed, zero-padded FFT along pulses, or a bank of FIR filters that each span them all.
// Either gives fft_size rows, with zero Doppler at row fft_size / 2.
#pragma once

#include "pipeline/stage.h"
#include "stages/window.h"

typedef struct {
    Window window;
    size_t fft_size;
    double notch_hz, notch_depth_db;
    Matrix filters;
    size_t pulses;
    float *weights;      // the window, padded with zeros to fft_size; NULL for a bank
    float complex *bank; // y[row] = sum over p of bank[row * pulses + p] x[p]; NULL for an FFT
    size_t notch_rank;   // dimensions that the notch takes out
} Mtd;

extern const StageType mtd_stage;
extern const Implementation mtd_cpu, mtd_opencl;

// These fill in `bank`: from a window and the notch, or from `filters`.
Status bank_design(Mtd *self, const double *window, const Radar *radar, Pool *pool, Error *error);
Status bank_adopt(Mtd *self, Pool *pool, Error *error);

// The matrix products that the two twins hand a bank to.
typedef struct {
    cl_mem coefficients;
    Kernel kernel;
} DeviceBank;

void bank_cpu_run(const Job *job);
Status bank_opencl_prepare(DeviceBank *self, const Setup *setup, Error *error);
Status bank_opencl_run(const DeviceBank *self, const Job *job, Error *error);

// Also covers an `mti` before and a `square_law` after.
extern const Implementation mtd_fused;
Status mtd_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);

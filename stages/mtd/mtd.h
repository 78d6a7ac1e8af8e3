// Moving target detection: a windowed, zero-padded FFT along pulses, or a bank of FIR filters that each span them all.
// Either gives fft_size rows, with zero Doppler at row fft_size / 2.
#pragma once

#include "pipeline/model/stage.h"
#include "stages/mti/mti.h"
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
extern const Implementation mtd_cpu, mtd_opencl, bank_cpu, bank_opencl;

// These fill in `bank`: from a window and the notch, or from `filters`.
Status bank_design(Mtd *self, const double *window, const Radar *radar, Pool *pool, Error *error);
Status bank_adopt(Mtd *self, Pool *pool, Error *error);

Status mtd_respond(const Stage *stage, PointResponse *response, Pool *pool, Error *error);

// On a device, an FFT also covers an `mti` before it and a `square_law` after: in mtd_fused's one kernel where that
// fits, or else in mtd_opencl's two transpositions. On the host, mtd_cpu_fused does so where it fits.
extern const Implementation mtd_fused, mtd_cpu_fused;
Status mtd_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);
Status mtd_cpu_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);
// That kernel's other form also covers an `integrate` after those, and keeps the I/Q for any stage that reads it.
extern const Implementation mtd_integrated;
Status mtd_integrated_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);
Status mtd_takes_neighbours(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);
const Stage *mtd_among(const Stage *stages);
const Mti *mti_among(const Stage *stages); // without that stage, one whose weights are {1}

typedef struct {
    const Mtd *mtd;
    cl_mem weights, window; // MTI's, which are {1} without it, and MTD's
    size_t weight_count;
    bool square;
} DopplerFilter;

Status doppler_filter_prepare(const Setup *setup, DopplerFilter *filter, Error *error);

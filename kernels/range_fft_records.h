// What the host tells the kernels of range_fft. This file is C and OpenCL C at once.
#pragma once

enum { FALLING_BITS = 32 };

// The sweeps of one launch. They count through the batch's pulses, channels and CPIs.
typedef struct {
    unsigned first, end;
    unsigned pulses, per_cpi;
    unsigned falling_starts; // bit c % FALLING_BITS is set if the first sweep of the batch's CPI c falls
    unsigned alternates;
    unsigned samples, bins, remove_mean;
} SweepBatch;

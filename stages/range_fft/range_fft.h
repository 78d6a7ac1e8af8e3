// Range from the beat frequency of dechirped FMCW: y[k] = conj(sum over n of w[n] x[n] exp(-+ j 2 pi k n / N)).
//
// The mixer gives the sweep times the conjugate of its echo. A rising sweep then beats at a positive frequency and a
// falling one at a negative one, and either way the phase grows with range. Conjugating restores the echo's own phase,
// so that Doppler and angle have the signs that they have after pulse compression.
//
// Removing a sweep's weighted mean leaves nothing in bin 0. It is done after the transform, by taking bin 0 times its
// `leakage` from each bin. One sample is taken from the rest before it, so that a large offset costs no precision.
#pragma once

#include "pipeline/model/response.h"
#include "stages/window.h"

enum { MEAN_KEEP, MEAN_REMOVE };

typedef struct {
    Window window;
    size_t fft_size, bins;
    int mean;                 // MEAN_KEEP, MEAN_REMOVE, or NO_CHOICE to go by the samples
    float *weights;           // one for each sample
    bool starts_falling;      // as the echoes appear to
    bool alternates;          // the rows of a triangle rise and fall in turn
    float complex *leakage;   // NULL, or what a constant gives in each bin of a spectrum, over what it gives in bin 0
    float complex *alignment; // NULL, or for each bin of a triangle, what gives a falling sweep a rising one's phase
} RangeFft;

extern const StageType range_fft_stage;
extern const Implementation range_fft_cpu, range_fft_opencl, range_fft_fused;

// For range_fft, alone or after unpack.
Status range_fft_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);

// Whether the output's bin k is the spectrum's bin -k. A triangle's falling sweeps are made to look like rising ones.
static inline bool range_fft_negates_beats(const RangeFft *self) {
    return self->starts_falling && !self->alternates;
}

// Whether the first sweep of the CPI with this number falls.
bool range_fft_starts_falling(const Stage *stage, int cpi);

// In triangle.c:

// A row's samples from `first` on, of which there are `count`.
typedef struct {
    size_t first, count;
} SweepSpan;

// The samples whose frequencies both sweeps visit.
Status triangle_shared_samples(const Stage *stage, SweepSpan *span, Error *error);

// Fills in the stage's `alignment`.
Status triangle_align(Stage *stage, Pool *pool, Error *error);

// Adds the image to a response along Doppler, so that `plots` reports only the stronger of the two.
void triangle_add_image(const Envelope *doppler);

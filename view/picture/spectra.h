// The Doppler spectra of a stored cube through time, each summed in power over some ranges. A cube of Doppler bins
// gives one for each CPI. A cube of pulses gives short-time FFTs, which run on from CPI to CPI wherever the pulses do.
#pragma once

#include "view/picture/canvas.h"

typedef struct {
    Limits time_s; // that it stands for
    Axis doppler;
    const double *power;
} Spectrum;

typedef struct {
    const Result *result;
    const Value *value;
    int channel;
    Extent columns;
    Limits time_s;    // spectra outside these are skipped
    size_t pulses;    // in a short-time FFT
    double spacing_s; // that is enough between those
    void (*take)(void *context, const Spectrum *spectrum);
    void *context;
} Spectra;

// What all the stored CPIs cover, and the most pulses that follow each other evenly.
typedef struct {
    Limits time_s, doppler_hz;
    size_t most_pulses;
} Coverage;

Coverage spectra_coverage(const Result *result, const Value *value);

// Gives each spectrum to `take`, in order.
Status spectra_read(const Spectra *self, Error *error);

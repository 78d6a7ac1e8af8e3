// The noise along a row of the detector's input. It is the recording's own noise as the chain has filtered it, so it
// says nothing of a target's shape.
#pragma once

#include "pipeline/base/cache.h"
#include "stages/pulse_compression/pulse_compression.h"
#include "stages/range_fft/range_fft.h"

typedef struct {
    size_t columns;
    Noise whole; // its correlation, away from the ends
    // Compression runs off the ends of its input. The taps that are left pass less noise, in a narrower band.
    const PulseCompression *filter; // NULL if nothing fades
    size_t samples;                 // in a row of its input, that hold noise
    Noise unfiltered;
    double *energies;       // of its first 0, 1, 2... taps
    const RangeFft *sweeps; // NULL unless it takes each sweep's mean, and so some noise, from the nearest bins
} RangeNoise;

Status range_noise_trace(const Value *power, Pool *pool, RangeNoise *noise, Error *error);

// The columns from here on draw only on padding.
int range_noise_end(const RangeNoise *noise);

// The columns from `first` up to `end` do not fade. There may be none.
typedef struct {
    int first, end;
} ColumnSpan;

ColumnSpan range_noise_whole_columns(const RangeNoise *noise);

// The share of the filter's energy that a column has, which is that of its noise power if the input's is white.
double range_noise_gain(const RangeNoise *noise, int column);

// E[x[a] conj(x[b])] for each two of `count` ascending columns, row after row.
Status range_noise_covariance(const RangeNoise *noise, const int *columns, size_t count, double complex *covariance,
                              Error *error);

// Extends a key by all that the above depend on.
CacheKey range_noise_key(const RangeNoise *noise, CacheKey key);

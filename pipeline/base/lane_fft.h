// FFTs of a power of two on the host, of a signal in each lane of a vector. They work in place and leave the spectrum
// in bit-reversed order, so no lane ever meets another and nothing is shuffled. None is scaled.
#pragma once

#include "pipeline/base/lanes.h"
#include "pipeline/base/numeric.h"
#include "pipeline/base/pool.h"

// The signals of a longer one would not fit a core's cache.
enum { LONGEST_LANE_FFT = 16384 };

typedef struct {
    size_t length;
    int threads;             // the number to give to `num_threads`
    size_t *place;           // of each bin in the spectrum
    float complex *twiddles; // a pass over n points has its w^k, w^2k and w^3k from n + 3 k on
    ComplexLanes *buffers;
} LaneFft;

Status lane_fft_create(size_t length, Pool *pool, LaneFft *fft, Error *error);

// The calling OpenMP thread's buffer, which the calls below transform.
ComplexLanes *lane_fft_buffer(const LaneFft *fft);

void lane_fft_forward(const LaneFft *fft);

// The FFT, a product with `factors`, which are in the spectrum's order, and the inverse FFT.
void lane_fft_filter(const LaneFft *fft, const float complex *factors);

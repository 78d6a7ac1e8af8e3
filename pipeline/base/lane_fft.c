// Forward by decimation in frequency, and back by decimation in time, two radix-2 steps in each pass.
#include "pipeline/base/lane_fft.h"

#include <omp.h>

// Parts of this length fit the first-level cache, so each is finished before the next is begun.
enum { CACHED_LENGTH = 256 };

Status lane_fft_create(size_t length, Pool *pool, LaneFft *fft, Error *error) {
    char *memory;
    *fft = (LaneFft){length, omp_get_max_threads()};
    TRY(NEW(fft->place, length, pool, error));
    TRY(NEW(fft->twiddles, 2 * length, pool, error));
    TRY(NEW(memory, ((size_t)fft->threads * length + 1) * sizeof(ComplexLanes), pool, error));
    fft->buffers = (ComplexLanes *)(memory + -(uintptr_t)memory % sizeof(ComplexLanes)); // on a cache line
    for (size_t bin = 1; bin < length; bin++)
        fft->place[bin] = fft->place[bin / 2] / 2 + bin % 2 * (length / 2);
    for (size_t n = length; n >= 4; n /= 4)
        for (size_t k = 0; k < n / 4; k++)
            for (size_t power = 1; power <= 3; power++)
                fft->twiddles[n + 3 * k + power - 1] = (float complex)phasor(-(double)(power * k) / (double)n);
    return OK;
}

ComplexLanes *lane_fft_buffer(const LaneFft *fft) {
    return fft->buffers + (size_t)omp_get_thread_num() * fft->length;
}

#define PLUS(a, b) ((ComplexLanes){(a).real + (b).real, (a).imaginary + (b).imaginary})
#define MINUS(a, b) ((ComplexLanes){(a).real - (b).real, (a).imaginary - (b).imaginary})
#define PLUS_J(a, b) ((ComplexLanes){(a).real - (b).imaginary, (a).imaginary + (b).real})
#define MINUS_J(a, b) ((ComplexLanes){(a).real + (b).imaginary, (a).imaginary - (b).real})
#define TIMES(a, w)                                                                                                    \
    ((ComplexLanes){crealf(w) * (a).real - cimagf(w) * (a).imaginary, crealf(w) * (a).imaginary + cimagf(w) * (a).real})
#define TIMES_CONJUGATE(a, w)                                                                                          \
    ((ComplexLanes){crealf(w) * (a).real + cimagf(w) * (a).imaginary, crealf(w) * (a).imaginary - cimagf(w) * (a).real})

// A whole struct would be copied in pieces that are narrower than a vector.
#define LOAD(z) ((ComplexLanes){(z).real, (z).imaginary})
#define STORE(z, value) ((z).real = (value).real, (z).imaginary = (value).imaginary)

// Splits each transform of n points among the `length` into four of a quarter of that.
WIDE_VECTORS static void split(const LaneFft *fft, ComplexLanes *signal, size_t length, size_t n) {
    size_t q = n / 4;
    for (ComplexLanes *first = signal; first < signal + length; first += n) {
        const float complex *w = fft->twiddles + n;
        for (ComplexLanes *x = first; x < first + q; x++, w += 3) {
            ComplexLanes a = PLUS(x[0], x[2 * q]), b = PLUS(x[q], x[3 * q]);
            ComplexLanes c = MINUS(x[0], x[2 * q]), d = MINUS(x[q], x[3 * q]);
            ComplexLanes y0 = PLUS(a, b), y1 = MINUS_J(c, d), y2 = MINUS(a, b), y3 = PLUS_J(c, d);
            if (x > first)
                y1 = TIMES(y1, w[0]), y2 = TIMES(y2, w[1]), y3 = TIMES(y3, w[2]);
            STORE(x[0], y0), STORE(x[q], y2), STORE(x[2 * q], y1), STORE(x[3 * q], y3);
        }
    }
}

// The inverse of that.
WIDE_VECTORS static void join(const LaneFft *fft, ComplexLanes *signal, size_t length, size_t n) {
    size_t q = n / 4;
    for (ComplexLanes *first = signal; first < signal + length; first += n) {
        const float complex *w = fft->twiddles + n;
        for (ComplexLanes *x = first; x < first + q; x++, w += 3) {
            ComplexLanes y0 = LOAD(x[0]), y2 = LOAD(x[q]), y1 = LOAD(x[2 * q]), y3 = LOAD(x[3 * q]);
            if (x > first)
                y1 = TIMES_CONJUGATE(y1, w[0]), y2 = TIMES_CONJUGATE(y2, w[1]), y3 = TIMES_CONJUGATE(y3, w[2]);
            ComplexLanes a = PLUS(y0, y2), b = PLUS(y1, y3), c = MINUS(y0, y2), d = MINUS(y1, y3);
            STORE(x[0], PLUS(a, b)), STORE(x[q], PLUS_J(c, d));
            STORE(x[2 * q], MINUS(a, b)), STORE(x[3 * q], MINUS_J(c, d));
        }
    }
}

// Transforms of two points, which an odd power of two ends with. They are their own inverse.
WIDE_VECTORS static void transform_pairs(ComplexLanes *signal, size_t length) {
    for (ComplexLanes *x = signal; x < signal + length; x += 2) {
        ComplexLanes sum = PLUS(x[0], x[1]), difference = MINUS(x[0], x[1]);
        STORE(x[0], sum), STORE(x[1], difference);
    }
}

WIDE_VECTORS static void multiply(ComplexLanes *spectrum, const float complex *factors, size_t length) {
    for (size_t k = 0; k < length; k++) {
        ComplexLanes product = TIMES(spectrum[k], factors[k]);
        STORE(spectrum[k], product);
    }
}

// Takes one part of the buffer to its spectrum, and if there are `factors`, through them and back again.
static void transform(const LaneFft *fft, ComplexLanes *part, size_t length, const float complex *factors) {
    if (length > CACHED_LENGTH) {
        split(fft, part, length, length);
        for (size_t first = 0; first < length; first += length / 4)
            transform(fft, part + first, length / 4, factors ? factors + first : NULL);
        if (factors)
            join(fft, part, length, length);
        return;
    }
    size_t n = length;
    for (; n >= 4; n /= 4)
        split(fft, part, length, n);
    if (n == 2)
        transform_pairs(part, length);
    if (!factors)
        return;
    multiply(part, factors, length);
    if (n == 2)
        transform_pairs(part, length);
    for (n *= 4; n <= length; n *= 4)
        join(fft, part, length, n);
}

void lane_fft_forward(const LaneFft *fft) {
    transform(fft, lane_fft_buffer(fft), fft->length, NULL);
}

void lane_fft_filter(const LaneFft *fft, const float complex *factors) {
    transform(fft, lane_fft_buffer(fft), fft->length, factors);
}

// FMCW sweeps that go up and down in turn. A target's beat then changes sign from each sweep to the next, but for its
// Doppler.
#include "io/capture/health/checks.h"

#include <gsl/gsl_fft_complex_float.h>

enum { LEAST_SWEEPS = 4, MOST_SWEEPS = 16, LEAST_SAMPLES = 16, MOST_SAMPLES = 4096, NOISE_REACH = 8 };

#define ABSENT 0.15 // of a beat's power, that may be left in the sweeps that lack it

// Adds the power spectra of the even sweeps, and of the odd ones, with a Hann window.
static Status add_spectra(Map map, size_t sweeps, size_t samples, size_t size, double *powers[2], Error *error) {
    SCOPED Pool scratch = {0};
    float complex *row;
    float *window;
    TRY(NEW(row, size, &scratch, error));
    TRY(NEW(window, samples, &scratch, error));
    for (size_t n = 0; n < samples; n++)
        window[n] = 1 - cosf(2 * (float)M_PI * ((float)n + 0.5F) / (float)samples);
    for (size_t sweep = 0; sweep < sweeps; sweep++) {
        map_unpack(map, sweep * map.block->samples, samples, row);
        for (size_t n = 0; n < size; n++)
            row[n] = n < samples ? row[n] * window[n] : 0;
        gsl_fft_complex_float_radix2_forward((float *)row, 1, size);
        for (size_t k = 0; k < size; k++)
            powers[sweep % 2][k] += squared_magnitude(row[k]);
    }
    return OK;
}

// Noise need not fill the band, so its level is taken from the bins around.
static double noise_near(const double *powers, size_t size, size_t bin) {
    double around[2 * NOISE_REACH + 1];
    for (size_t k = 0; k < COUNT(around); k++)
        around[k] = powers[wrap_index((long)(bin + k) - NOISE_REACH, size)];
    return median(around, COUNT(around));
}

// The strongest beat of `own` that `other` lacks, among `count` bins from `first`; or `size` if none is above `floor`
// and `margin` times the noise.
static size_t find_lone_beat(const double *own, const double *other, size_t size, size_t first, size_t count,
                             double floor, double margin) {
    size_t best = size;
    for (size_t k = first; count-- > 0; k = k + 1 < size ? k + 1 : 0)
        if (own[k] > floor && other[k] < ABSENT * own[k] && own[k] > margin * noise_near(other, size, k))
            floor = own[best = k];
    return best;
}

Status check_sweeps(Map map, size_t pulses, size_t samples, Error *error) {
    SCOPED Pool scratch = {0};
    size_t sweeps = min_size(pulses, MOST_SWEEPS) / 2 * 2;
    const Radar *radar = map.block->examiner->radar;
    if (radar && radar->sweep == SWEEP_TRIANGLE)
        return OK;
    if (sweeps < LEAST_SWEEPS || samples < LEAST_SAMPLES || block_follows_fault(map.block, FAULT_ALTERNATE_SWEEPS))
        return OK;
    samples = min_size(samples, MOST_SAMPLES);
    size_t size = power_of_two(samples), reach = max_size(size / 8, 3);
    double *even, strongest = 0;
    TRY(NEW(even, 2 * size, &scratch, error));
    double *odd = even + size;
    TRY(add_spectra(map, sweeps, samples, size, (double *[]){even, odd}, error));
    for (size_t k = 0; k < size; k++)
        strongest = fmax(strongest, even[k]);
    // Sidelobes and rounding come and go too, and noise does so more the fewer the sweeps.
    double margin = 3 + 60 / (double)sweeps;
    size_t beat = find_lone_beat(even, odd, size, 0, size, 1e-4 * strongest, margin);
    if (beat == size)
        return OK;
    size_t mirror =
        find_lone_beat(odd, even, size, wrap_index(-(long)(beat + reach), size), 2 * reach + 1, even[beat] / 4, margin);
    if (mirror < size && odd[mirror] < 4 * even[beat] && (mirror < size / 2) != (beat < size / 2))
        map_note(map, 0, FAULT_ALTERNATE_SWEEPS, 0, 0);
    return OK;
}

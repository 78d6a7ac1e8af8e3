#include "stages/range_fft/range_fft.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

// The conjugate of the samples, correlated with the beat of each range.
static void resolve_beats(const Stage *stage, const double complex *x, double complex *y) {
    const RangeFft *range = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    size_t samples = cube->columns.length;
    double *w = oracle_window(range->window, samples);
    double sign = (stage->radar->sweep == SWEEP_UP ? 1 : -1) * (cube->pulse_mirrored ? -1 : 1);
    for (size_t k = 0; k < range->bins; k++) {
        for (size_t n = 0; n < samples; n++) {
            double complex beat = cexp(sign * 2 * I * M_PI * (double)(k * n) / (double)range->fft_size);
            for (size_t sweep = 0; sweep < cube->rows.length; sweep++)
                y[sweep * range->bins + k] += w[n] * conj(x[sweep * samples + n]) * beat;
        }
    }
}

#define RANGE_FFT(settings) "{'type': 'range_fft', " settings "}"

static const Case tiny[] = {
    {RANGE_FFT("'fft_size': 16, 'bins': 9"), 1, 1, {2, 3, 11}, 11, .sweep = "down"},
};

static const Case all[] = {
    {RANGE_FFT("'window': 'hann'"), 1, 2, {3, 5, 64}, 64},
    {RANGE_FFT("'fft_size': 64, 'bins': 33"), 1, 2, {2, 7, 50}, 50, .sweep = "down"},
    {RANGE_FFT("'window': 'taylor'"), 1, 2, {2, 9, 23}, 23, .sweep = "down"},
    {RANGE_FFT("'fft_size': 16"), 1, 1, {1, 4, 13}, 13, .input = "'invert_doppler': true"},
    {RANGE_FFT("'window': 'none'"), 1, 1, {1, 3, 1}, 1, .skip_general = true},
    {RANGE_FFT("'window': 'kaiser'"), 1, 1, {1, 2, 1009}, 1009, .skip_general = true},
};

const Suite range_fft_suite = {&range_fft_stage, .define_map = resolve_beats, .tiny = CASES(tiny), .all = CASES(all)};

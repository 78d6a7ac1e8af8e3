#include "stages/range_fft/range_fft.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

// A triangle's cases have ramps as long as their rows, so its sweeps share all samples but the first.
static double *weights_of(const Stage *stage) {
    size_t samples = stage->in[0]->cube.columns.length, skipped = stage->radar->sweep == SWEEP_TRIANGLE;
    double *w = allocate(samples, sizeof *w);
    memcpy(w + skipped, oracle_window(((const RangeFft *)stage->settings)->window, samples - skipped),
           (samples - skipped) * sizeof *w);
    return w;
}

// In turns. A triangle's beats are in phase at the middle of the row, but for the square of the delay.
static double beat_phase(const Stage *stage, size_t sweep, double cycles_a_sample, double n) {
    const Radar *radar = stage->radar;
    const Cube *cube = &stage->in[0]->cube;
    bool is_triangle = radar->sweep == SWEEP_TRIANGLE;
    if ((is_triangle ? sweep % 2 : radar->sweep == SWEEP_DOWN) == cube->pulse_mirrored)
        return cycles_a_sample * n;
    double square = pow(cycles_a_sample * radar->sample_rate_hz, 2) * radar->pulse_width_s / radar->bandwidth_hz;
    return is_triangle ? cycles_a_sample * ((double)cube->columns.length - n) + square : -cycles_a_sample * n;
}

// The conjugate of the samples, correlated with the beat of each range.
static void resolve_beats(const Stage *stage, const double complex *x, double complex *y) {
    const RangeFft *range = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    size_t samples = cube->columns.length;
    const double *w = weights_of(stage);
    for (size_t sweep = 0; sweep < cube->rows.length; sweep++, x += samples, y += range->bins) {
        double complex sum = 0;
        double total = 0;
        for (size_t n = 0; n < samples; n++) {
            sum += w[n] * x[n];
            total += w[n];
        }
        double complex mean = cube->real_samples || range->mean == MEAN_REMOVE ? sum / total : 0;
        for (size_t k = 0; k < range->bins; k++)
            for (size_t n = 0; n < samples; n++)
                y[k] += w[n] * conj(x[n] - mean) *
                        cexp(2 * I * M_PI * beat_phase(stage, sweep, (double)k / (double)range->fft_size, (double)n));
    }
}

#define RANGE_FFT(settings) "{'type': 'range_fft', " settings "}"

static const Case tiny[] = {
    {RANGE_FFT("'fft_size': 16, 'bins': 9"), 1, 1, {2, 3, 11}, 11, .sweep = "down"},
    {RANGE_FFT("'fft_size': 32"),
     2,
     2,
     {1, 2, 21},
     21,
     .sweep = "triangle",
     .element = ELEMENT_REAL_INT16,
     .skip_general = true},
    {RANGE_FFT("'fft_size': 32"), 2, 1, {1, 3, 32}, 32, .element = ELEMENT_INT16, .skip_general = true},
};

static const Case all[] = {
    {RANGE_FFT("'window': 'hann'"), 1, 2, {3, 5, 64}, 64},
    {RANGE_FFT("'fft_size': 64, 'bins': 33"), 1, 2, {2, 7, 50}, 50, .sweep = "down"},
    {RANGE_FFT("'window': 'taylor'"), 1, 2, {2, 9, 23}, 23, .sweep = "down"},
    {RANGE_FFT("'fft_size': 16"), 1, 1, {1, 4, 13}, 13, .input = "'invert_doppler': true"},
    {RANGE_FFT("'mean': 'remove'"), 1, 2, {3, 6, 64}, 64, .sweep = "triangle"},
    {RANGE_FFT("'fft_size': 64"),
     2,
     40,
     {1, 2, 45},
     45,
     .sweep = "triangle",
     .input = "'invert_doppler': true",
     .element = ELEMENT_REAL_INT16},
    {RANGE_FFT("'bins': 40"),
     2,
     2,
     {2, 9, 64},
     64,
     .sweep = "down",
     .input = "'swap_iq': true, 'conjugate': true, 'unsigned_codes': 'twos_complement', 'code_bits': 12",
     .element = ELEMENT_INT16},
    {RANGE_FFT("'window': 'hamming'"), 2, 1, {1, 3, 23}, 23, .sweep = "down", .element = ELEMENT_REAL_FLOAT32},
    {RANGE_FFT("'mean': 'remove'"), 1, 1, {1, 5, 600}, 600, .skip_general = true},
    {RANGE_FFT("'window': 'none'"), 1, 1, {1, 3, 1}, 1, .skip_general = true},
    {RANGE_FFT("'window': 'kaiser'"), 1, 1, {1, 2, 1009}, 1009, .skip_general = true},
};

const Suite range_fft_suite = {&range_fft_stage, .define_map = resolve_beats, .tiny = CASES(tiny), .all = CASES(all)};

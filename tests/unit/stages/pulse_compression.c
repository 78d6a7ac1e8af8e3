#include "stages/pulse_compression/pulse_compression.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

static void compress(const Stage *stage, const double complex *x, double complex *y) {
    const Radar *radar = stage->radar;
    const Cube *cube = &stage->in[0]->cube;
    size_t length = (size_t)(radar->pulse_width_s * radar->sample_rate_hz + 0.5), columns = cube->columns.length;
    double *w = oracle_window(((const PulseCompression *)stage->settings)->window, length);
    double rate = (radar->sweep == SWEEP_UP ? 1 : -1) * radar->bandwidth_hz / radar->pulse_width_s;
    for (size_t n = 0; n < length; n++) {
        double t = ((double)n - (double)(length - 1) / 2) / radar->sample_rate_hz;
        double complex h = w[n] * cexp(I * M_PI * rate * t * t);
        for (size_t row = 0; row < cube->rows.length; row++)
            for (size_t m = 0; m + n < columns; m++)
                y[row * columns + m] += x[row * columns + m + n] * conj(h);
    }
}

static const Case tiny[] = {
    {COMPRESS("hann"), 1, 1, {1, 1, 1100}, 13},
    {COMPRESS("none"), 1, 1, {1, 1, 1400}, 600, .skip_general = true},
    {COMPRESS("none"), 1, 1, {1, 1, 2049}, 2048, .skip_general = true},
};

static const Case all[] = {
    {COMPRESS("none"), 1, 1, {1, 1, 1}, 1},
    {COMPRESS("hamming"), 1, 2, {2, 3, 403}, 100},
    {COMPRESS("taylor"), 1, 1, {1, 2, 50}, 84, .sweep = "down"}, // a pulse longer than the row
    {COMPRESS("kaiser"), 1, 1, {3, 1, 941}, 84},                 // exactly one block
    {COMPRESS("blackman"), 1, 1, {3, 1, 942}, 84},
    {COMPRESS("chebyshev"), 1, 1, {1, 2, 1537}, 512, .sweep = "down", .skip_general = true},
    {COMPRESS("hann"), 1, 2, {1, 2, 9000}, 1000},
    {COMPRESS("none"), 1, 1, {1, 2, 2049}, 2048},
    {COMPRESS("none"), 1, 1, {1, 1, 4099}, 3072}, // the longest fused pulse
    {COMPRESS("hamming"), 1, 1, {1, 2, 3001}, 5000},
};

const Suite pulse_compression_suite = {&pulse_compression_stage, .define_map = compress, .tiny = CASES(tiny),
                                       .all = CASES(all)};

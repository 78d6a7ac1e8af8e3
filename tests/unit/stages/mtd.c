#include "stages/mtd/mtd.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

static void filter_doppler(const Stage *stage, const double complex *x, double complex *y) {
    const Mtd *mtd = stage->settings;
    size_t pulses = stage->in[0]->cube.rows.length, columns = stage->in[0]->cube.columns.length, size = mtd->fft_size;
    double *w = oracle_window(mtd->window, pulses);
    for (size_t row = 0; row < size; row++) {
        double bin = (double)row - floor((double)size / 2);
        for (size_t p = 0; p < pulses; p++) {
            double complex factor = w[p] * cexp(-2 * I * M_PI * bin * (double)p / (double)size);
            for (size_t c = 0; c < columns; c++)
                y[row * columns + c] += factor * x[p * columns + c];
        }
    }
}

static const Case tiny[] = {
    {MTI("'pulses': 3") "," MTD(8) "," SQUARE, 3, 1, {2, 7, 19}, .skip_general = true},
    {MTI("'pulses': 3") "," MTD(64), 2, 1, {1, 66, 18}},
    {MTD(7), 1, 1, {1, 5, 17}},
    {MTD(256) "," SQUARE, 2, 1, {1, 3, 17}, .skip_general = true},
    {MTD(512), 1, 1, {1, 9, 3}, .skip_general = true},
};

static const Case all[] = {
    {MTD(1), 1, 2, {1, 1, 5}},
    {MTD(7), 1, 2, {2, 7, 33}},
    {MTD(31), 1, 1, {1, 17, 100}},
    {MTD(60), 1, 2, {3, 59, 15}},
    {MTD(509), 1, 1, {1, 500, 18}},
    {MTD(8), 1, 3, {2, 8, 259}, .skip_general = true},
    {MTD(16), 1, 1, {2, 1, 1}},
    {MTD(32), 1, 2, {1, 31, 130}, .skip_general = true},
    {MTD(64), 1, 1, {3, 64, 65}},
    {MTD(128), 1, 1, {1, 100, 33}, .skip_general = true},
    {MTD(256), 1, 2, {2, 126, 17}, .skip_general = true},
    {MTD(512), 1, 1, {1, 512, 9}, .skip_general = true},
    {MTD(1024), 1, 1, {2, 1000, 7}},
    {MTD(4096), 1, 1, {1, 300, 3}},
    {MTI("'pulses': 3") "," MTD(16) "," SQUARE, 3, 2, {2, 16, 300}},
    {MTI("'pulses': 5") "," MTD(64) "," SQUARE, 3, 2, {1, 68, 45}},
    {MTI("'pulses': 3") "," MTD(64), 2, 1, {2, 40, 45}, .fill = FILL_CLUTTER},
    {MTI("'taps': [1, -0.5, 0.25]") "," MTD(1024), 2, 1, {1, 1026, 5}},
    {MTI("'taps': [1, 2, 3, 4, 5, 6, 7, 8, -9]") "," MTD(32), 2, 1, {2, 39, 21}, .skip_general = true},
    {MTD(64) "," SQUARE, 2, 2, {2, 33, 70}},
    {COMPRESS("hamming") "," MTI("'pulses': 3") "," MTD(16) "," SQUARE, 4, 2, {2, 18, 500}, 84},
    {MTD(16) "," COMPRESS("none") "," SQUARE, 3, 1, {1, 16, 200}, 13},
};

const Suite mtd_suite = {&mtd_stage, .define_map = filter_doppler, .tiny = CASES(tiny), .all = CASES(all)};

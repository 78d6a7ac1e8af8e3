#include "stages/mti/mti.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

#include <string.h>

// Each pulse's mean difference from all of them.
static void remove_mean(size_t pulses, size_t columns, const double complex *x, double complex *y) {
    for (size_t i = 0; i < pulses * columns; i++)
        for (size_t p = 0; p < pulses; p++)
            y[i] += (x[i] - x[p * columns + i % columns]) / (double)pulses;
}

static void cancel(const Stage *stage, const double complex *x, double complex *y) {
    const Mti *mti = stage->settings;
    size_t columns = stage->in[0]->cube.columns.length, cells = cube_map_cells(&stage->in[0]->cube);
    size_t outputs = cube_map_cells(&stage->out[0]->cube);
    if (mti->remove_mean) {
        remove_mean(cells / columns, columns, x, y);
        return;
    }
    if (mti->taps.count) {
        for (size_t k = 0; k < mti->taps.count; k++)
            for (size_t i = 0; i < outputs; i++)
                y[i] += mti->taps.items[k] * x[i + (mti->taps.count - 1 - k) * columns];
        return;
    }
    double complex *difference = memcpy(allocate(cells, sizeof *x), x, cells * sizeof *x);
    for (size_t order = 1; order < mti->pulses; order++)
        for (size_t i = 0; i + order * columns < cells; i++)
            difference[i] = difference[i + columns] - difference[i];
    memcpy(y, difference, outputs * sizeof *y);
}

#define MEAN MTI("'remove_mean': true")

static const Case tiny[] = {
    {MTI("'pulses': 3"), 1, 1, {2, 7, 19}},
    {MEAN, 1, 1, {2, 5, 19}},
};

static const Case all[] = {
    {MTI("'pulses': 2"), 1, 2, {3, 2, 1}},
    {MTI("'pulses': 3"), 1, 2, {2, 16, 257}},
    {MTI("'pulses': 4"), 1, 1, {1, 9, 31}, .fill = FILL_CLUTTER},
    {MTI("'pulses': 5"), 1, 3, {1, 5, 1000}},
    {MTI("'taps': [0.25, -1, 0.5, 0, 0.125, 3]"), 1, 2, {2, 11, 77}},
    {MEAN, 1, 2, {3, 2, 1}},
    {MEAN, 1, 2, {2, 17, 257}},
    {MEAN, 1, 1, {1, 500, 64}, .fill = FILL_CLUTTER},
    {MEAN "," MTD(16) "," SQUARE, 3, 2, {2, 16, 70}},
};

const Suite mti_suite = {&mti_stage, .define_map = cancel, .tiny = CASES(tiny), .all = CASES(all)};

#include "stages/integrate/integrate.h"
#include "tests/unit/harness.h"

static void average(const Stage *stage, const double complex *x, double complex *y) {
    const Cube *from = &stage->in[0]->cube;
    for (size_t i = 0; i < cube_cells(from); i++)
        y[i % cube_map_cells(from)] += x[i] / (double)from->channels;
}

// The oracle's cubes start from I/Q, so the square law is under test as well.
#define INTEGRATE SQUARE ", {'type': 'integrate'}"

static const Case tiny[] = {
    {INTEGRATE, 2, 2, {3, 2, 13}},
    {MTD(32) "," INTEGRATE, 3, 1, {2, 20, 3}, .skip_general = true},
};

static const Case all[] = {
    {INTEGRATE, 2, 1, {1, 1, 1}},
    {INTEGRATE, 2, 3, {2, 5, 257}},
    {INTEGRATE, 2, 2, {67, 3, 31}},
    {INTEGRATE ", {'type': 'integrate'}", 3, 2, {3, 4, 50}},
    {MTD(32) "," INTEGRATE, 3, 2, {12, 20, 37}, .skip_general = true}, // several channels at a time
    {MTI("'pulses': 3") "," MTD(32) "," INTEGRATE, 4, 3, {5, 34, 70}, .skip_general = true},
};

const Suite integrate_suite = {&integrate_stage, .define_map = average, .tiny = CASES(tiny), .all = CASES(all)};

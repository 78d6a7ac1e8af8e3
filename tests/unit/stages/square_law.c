#include "stages/square_law/square_law.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

static void square(const Stage *stage, const double complex *x, double complex *y) {
    for (size_t i = 0; i < cube_map_cells(&stage->in[0]->cube); i++)
        y[i] = pow(cabs(x[i]), 2);
}

static const Case tiny[] = {
    {SQUARE, 1, 1, {1, 3, 99}},
};

static const Case all[] = {
    {SQUARE, 1, 3, {2, 5, 1001}},
    {SQUARE, 1, 1, {1, 1, 1}},
};

const Suite square_law_suite = {&square_law_stage, .define_map = square, .tiny = CASES(tiny), .all = CASES(all)};

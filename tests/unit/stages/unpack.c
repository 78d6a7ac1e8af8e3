#include "stages/unpack/unpack.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

static void unpack(const Stage *stage, const double complex *x, double complex *y) {
    for (size_t i = 0; i < cube_map_cells(&stage->in[0]->cube); i++)
        y[i] = ((const Unpack *)stage->settings)->conjugate ? conj(x[i]) : x[i];
}

static const Case tiny[] = {
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT8},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT16},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT32},
    {SQUARE, 2, 1, {1, 2, 33}, .input = "'conjugate': true"},
};

static const Case all[] = {
    {MTI("'taps': [1]"), 2, 2, {2, 3, 301}, .element = ELEMENT_INT8},
    {MTI("'taps': [1]"), 2, 2, {2, 3, 301}, .element = ELEMENT_INT8, .input = "'unsigned_codes': 'offset_binary'"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT16, .input = "'conjugate': true"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT16, .input = "'unsigned_codes': 'offset_binary'"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT32, .input = "'unsigned_codes': 'offset_binary'"},
    {MTI("'taps': [1]"), 2, 1, {1, 1, 1}, .input = "'conjugate': true"},
};

const Suite unpack_suite = {&unpack_stage, .define_map = unpack, .tiny = CASES(tiny), .all = CASES(all)};

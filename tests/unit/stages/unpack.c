#include "stages/unpack/unpack.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

static void unpack(const Stage *stage, const double complex *x, double complex *y) {
    const Unpack *settings = stage->settings;
    for (size_t i = 0; i < cube_map_cells(&stage->in[0]->cube); i++) {
        y[i] = settings->swap_iq ? I * conj(x[i]) : x[i];
        y[i] = settings->conjugate ? conj(y[i]) : y[i];
    }
}

#define VALUES_4(digits) digits "1.5, -" digits "2.5, " digits "3.5, -" digits "4.5"
#define VALUES_16(digits)                                                                                              \
    VALUES_4(digits "1") "," VALUES_4(digits "2") "," VALUES_4(digits "3") "," VALUES_4(digits "4")
#define TABLE_OF_4_BITS "'code_bits': 4, 'lookup_table': [" VALUES_16("") "]"

static const Case tiny[] = {
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT8},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT16},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT32},
    {SQUARE, 2, 1, {1, 2, 33}, .input = "'conjugate': true"},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT8, .input = TABLE_OF_4_BITS},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT16, .input = TABLE_OF_4_BITS},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_REAL_INT8},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_REAL_INT16},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_REAL_INT32},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_REAL_FLOAT32},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_REAL_INT8, .input = TABLE_OF_4_BITS},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_REAL_INT16, .input = TABLE_OF_4_BITS},
};

static const Case all[] = {
    {MTI("'taps': [1]"),
     2,
     1,
     {2, 3, 301},
     .element = ELEMENT_REAL_INT16,
     .input = "'unsigned_codes': 'offset_binary', 'code_bits': 12"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .input = "'real': true, 'unsigned_codes': 'offset_binary', 'code_bits': 2"},
    {MTI("'taps': [1]"), 2, 2, {2, 3, 301}, .element = ELEMENT_INT8},
    {MTI("'taps': [1]"), 2, 2, {2, 3, 301}, .element = ELEMENT_INT8, .input = "'unsigned_codes': 'offset_binary'"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT16, .input = "'conjugate': true"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT16, .input = "'unsigned_codes': 'offset_binary'"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT32, .input = "'unsigned_codes': 'offset_binary'"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT16, .input = "'swap_iq': true, 'conjugate': true"},
    {MTI("'taps': [1]"),
     2,
     1,
     {1, 3, 301},
     .element = ELEMENT_INT16,
     .input = "'unsigned_codes': 'offset_binary', 'code_bits': 12"},
    {MTI("'taps': [1]"),
     2,
     1,
     {1, 3, 301},
     .element = ELEMENT_INT32,
     .input = "'unsigned_codes': 'twos_complement', 'code_bits': 14"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT8, .input = TABLE_OF_4_BITS ", 'swap_iq': true"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT16, .input = TABLE_OF_4_BITS},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .input = "'unsigned_codes': 'twos_complement', 'code_bits': 1"},
    {MTI("'taps': [1]"),
     2,
     1,
     {1, 3, 301},
     .input = "'unsigned_codes': 'offset_binary', 'code_bits': 2, 'swap_iq': true"},
    {MTI("'taps': [1]"), 2, 1, {1, 1, 1}, .input = "'conjugate': true"},
};

const Suite unpack_suite = {&unpack_stage, .define_map = unpack, .tiny = CASES(tiny), .all = CASES(all)};

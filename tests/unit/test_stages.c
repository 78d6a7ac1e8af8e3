// The harness's cases. "Tiny" ones launch every kernel on inputs small enough for Oclgrind.
#include "stages/registry.h"
#include "tests/unit/harness.h"

#include <stdlib.h>

#define COMPRESS(window) "{'type': 'pulse_compression', 'window': '" window "'}"
#define MTI(settings) "{'type': 'mti', " settings "}"
#define MTD(size) "{'type': 'mtd', 'fft_size': " #size "}"
#define SQUARE "{'type': 'square_law'}"
#define POWER(rows) MTD(rows) "," SQUARE
#define CFAR(settings) "{'type': 'cfar', " settings "}"
#define PLOTS(settings) "{'type': 'plots', " settings "}"
#define DENSE(scale) CFAR("'guard': 0, 'train': 4, 'rank': 4, 'scale': " #scale)

static const Case tiny_cases[] = {
    {COMPRESS("hann"), 1, 1, {1, 1, 1100}, 13},
    {COMPRESS("none"), 1, 1, {1, 1, 1400}, 600, .skip_general = true},
    {COMPRESS("none"), 1, 1, {1, 1, 2049}, 2048, .skip_general = true},
    {MTI("'pulses': 3") "," MTD(8) "," SQUARE, 3, 1, {2, 7, 19}, .skip_general = true},
    {MTI("'pulses': 3") "," MTD(64), 2, 1, {1, 66, 18}},
    {MTD(7), 1, 1, {1, 5, 17}},
    {MTD(256) "," SQUARE, 2, 1, {1, 3, 17}, .skip_general = true},
    {MTD(512), 1, 1, {1, 9, 3}, .skip_general = true},
    {SQUARE, 1, 1, {1, 3, 99}},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT8},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT16},
    {SQUARE, 2, 1, {1, 2, 33}, .element = ELEMENT_INT32},
    {SQUARE, 2, 1, {1, 2, 33}, .input = "'conjugate': true"},
    {POWER(3) "," CFAR("'guard': 1, 'train': 3, 'scale': 2"), 1, 1, {1, 1, 70}, .fill = FILL_SPIKES},
    {POWER(8) "," DENSE(1.3) "," PLOTS("'min_cells': 1"), 1, 1, {2, 1, 24}},
};

static const Case unpack_cases[] = {
    {MTI("'taps': [1]"), 2, 2, {2, 3, 301}, .element = ELEMENT_INT8},
    {MTI("'taps': [1]"), 2, 2, {2, 3, 301}, .element = ELEMENT_INT8, .input = "'unsigned_codes': 'offset_binary'"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT16, .input = "'conjugate': true"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT16, .input = "'unsigned_codes': 'offset_binary'"},
    {MTI("'taps': [1]"), 2, 1, {1, 3, 301}, .element = ELEMENT_INT32, .input = "'unsigned_codes': 'offset_binary'"},
    {MTI("'taps': [1]"), 2, 1, {1, 1, 1}, .input = "'conjugate': true"},
};

static const Case compression_cases[] = {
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

static const Case mti_cases[] = {
    {MTI("'pulses': 2"), 1, 2, {3, 2, 1}},
    {MTI("'pulses': 3"), 1, 2, {2, 16, 257}},
    {MTI("'pulses': 4"), 1, 1, {1, 9, 31}, .fill = FILL_CLUTTER},
    {MTI("'pulses': 5"), 1, 3, {1, 5, 1000}},
    {MTI("'taps': [0.25, -1, 0.5, 0, 0.125, 3]"), 1, 2, {2, 11, 77}},
};

static const Case mtd_cases[] = {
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
};

static const Case fusion_cases[] = {
    {MTI("'pulses': 3") "," MTD(16) "," SQUARE, 3, 2, {2, 16, 300}},
    {MTI("'pulses': 5") "," MTD(64) "," SQUARE, 3, 2, {1, 68, 45}},
    {MTI("'pulses': 3") "," MTD(64), 2, 1, {2, 40, 45}, .fill = FILL_CLUTTER},
    {MTI("'taps': [1, -0.5, 0.25]") "," MTD(1024), 2, 1, {1, 1026, 5}},
    {MTI("'taps': [1, 2, 3, 4, 5, 6, 7, 8, -9]") "," MTD(32), 2, 1, {2, 39, 21}, .skip_general = true},
    {MTD(64) "," SQUARE, 2, 2, {2, 33, 70}},
    {COMPRESS("hamming") "," MTI("'pulses': 3") "," MTD(16) "," SQUARE, 4, 2, {2, 18, 500}, 84},
    {MTD(16) "," COMPRESS("none") "," SQUARE, 3, 1, {1, 16, 200}, 13},
};

static const Case cfar_cases[] = {
    {POWER(5) "," CFAR("'scale': 5"), 1, 2, {2, 1, 1001}},
    {POWER(3) "," CFAR("'scale': 14.4"), 1, 1, {1, 1, 9000}, .fill = FILL_SPIKES},
    {POWER(4) "," CFAR("'scale': 1.2, 'edge': 'shift'"), 1, 2, {1, 1, 37}}, // the shortest row
    {POWER(4) "," CFAR("'scale': 1.2, 'edge': 'mirror'"), 1, 2, {1, 1, 37}},
    {POWER(4) "," CFAR("'scale': 1.2, 'edge': 'copy'"), 1, 2, {1, 1, 37}},
    {POWER(4) "," CFAR("'scale': 1.2, 'edge': 'wrap'"), 1, 2, {1, 1, 37}},
    {SQUARE "," CFAR("'guard': 0, 'train': 1, 'rank': 1, 'scale': 1"), 1, 3, {2, 5, 3}},
    {POWER(2) "," CFAR("'guard': 40, 'train': 5, 'rank': 10, 'scale': 1.5"), 1, 1, {1, 1, 700}},
    {POWER(2) "," CFAR("'guard': 3, 'train': 64, 'rank': 1, 'scale': 300"), 1, 1, {1, 1, 555}},
    {SQUARE "," CFAR("'guard': 1024, 'train': 1024, 'scale': 3"), 1, 1, {1, 1, 4200}},
    {POWER(6) "," CFAR("'scale': 2, 'rank': 24"), 1, 1, {1, 1, 500}, .fill = FILL_TIES},
    {POWER(6) "," CFAR("'scale': 2, 'rank': 12"), 1, 1, {1, 1, 500}, .fill = FILL_TIES},
    {POWER(6) "," CFAR("'scale': 4, 'rank': 27"), 1, 1, {1, 1, 500}, .fill = FILL_HOSTILE},
    {POWER(8) "," CFAR("'scale': 1e-6"), 1, 2, {1, 1, 3000}}, // nearly every cell
    {POWER(9) "," CFAR("'scale': 1, 'ignore_range_m': [3000, 9000], 'ignore_doppler_bins': 1"), 1, 2, {2, 1, 100}},
};

static const Case plots_cases[] = {
    {POWER(16) "," DENSE(6) "," PLOTS("'min_cells': 1"), 1, 2, {2, 1, 200}},
    {POWER(16) "," DENSE(2) "," PLOTS("'min_cells': 3"), 1, 2, {2, 1, 100}},
    {POWER(67) "," DENSE(1.6) "," PLOTS("'min_cells': 1"), 1, 1, {1, 1, 150}}, // near percolation: winding shapes
    {POWER(40) "," DENSE(9) "," PLOTS("'range_gap': 2, 'doppler_gap': 3"), 1, 1, {2, 1, 150}},
    {POWER(5) "," DENSE(9) "," PLOTS("'doppler_gap': 20"), 1, 1, {1, 1, 300}},
    {POWER(1) "," DENSE(2) "," PLOTS("'range_gap': 1"), 1, 2, {1, 1, 100}},
    {POWER(2) "," DENSE(2) "," PLOTS("'range_gap': 0"), 1, 2, {1, 1, 100}},
    {POWER(32) "," DENSE(1e-9) "," PLOTS("'min_cells': 1"), 1, 2, {1, 1, 120}}, // a full map
    {POWER(12) "," DENSE(1) "," PLOTS("'min_cells': 1"), 1, 1, {1, 1, 200}, .fill = FILL_TIES},
    {SQUARE "," DENSE(2) "," PLOTS("'doppler_gap': 1"), 1, 1, {2, 9, 100}}, // pulses do not wrap
};

#define CASES(test, cases)                                                                                             \
    static void test(void **state) {                                                                                   \
        (void)state;                                                                                                   \
        for (size_t c = 0; c < COUNT(cases); c++)                                                                      \
            harness_check(&(cases)[c], c);                                                                             \
    }

CASES(tiny_inputs_reach_every_kernel, tiny_cases)
CASES(unpack_matches_its_definition, unpack_cases)
CASES(compression_matches_its_definition, compression_cases)
CASES(mti_matches_its_definition, mti_cases)
CASES(mtd_matches_its_definition, mtd_cases)
CASES(fused_groups_match_their_definitions, fusion_cases)
CASES(cfar_matches_its_definition, cfar_cases)
CASES(plots_match_their_definition, plots_cases)

static bool covers(const Case *cases, size_t count, const StageType *const *types, size_t length) {
    for (const Case *test = cases; test < cases + count; test++) {
        const Plan *plan = harness_plan(test);
        size_t same = 0;
        while (same < length && test->tested == length &&
               plan->stages[plan->stage_count - length + same].type == types[same])
            same++;
        if (same == length)
            return true;
    }
    return false;
}

static bool any_covers(const StageType *const *types, size_t length) {
    return covers(tiny_cases, COUNT(tiny_cases), types, length) || covers(mti_cases, COUNT(mti_cases), types, length);
}

static void every_stage_and_rule_has_a_case(void **state) {
    (void)state;
    for (const StageType *const *type = stage_registry.types; *type; type++)
        CHECK(any_covers(type, 1), "no case tests %s", (*type)->name);
    for (const FusionRule *rule = stage_registry.rules; rule->implementation; rule++) {
        size_t length = 0;
        while (length < MAX_FUSED && rule->types[length])
            length++;
        CHECK(any_covers(rule->types, length), "no case tests the rule that starts with %s", rule->types[0]->name);
    }
}

// RADARCHAIN_TEST_ROUNDS asks for more, and then FFT sizes are random too: only a real GPU compiles them quickly.
static void random_shapes_match_their_definitions(void **state) {
    (void)state;
    const char *asked = getenv("RADARCHAIN_TEST_ROUNDS");
    for (uint64_t seed = 1000; seed < 1000 + (asked ? strtoul(asked, NULL, 10) : 6); seed++) {
        char doppler[256], detect[512], group[640];
        random_seed(seed);
        size_t taps = random_between(2, 5), size = asked ? random_between(1, 300) : 64, guard = random_between(0, 9);
        size_t train = random_between(1, 40), rank = random_between(1, 2 * train);
        Case test = {.cpis = random_between(1, 3), .pulse_samples = random_between(1, asked ? 3500 : 200)};
        test.shape[0] = random_between(1, 3);
        test.shape[1] = random_between(1, min_size(size, 40)) + taps - 1;
        test.shape[2] = random_between(2 * (guard + train) + 1, 400);
        snprintf(
            doppler, sizeof doppler,
            COMPRESS("none") "," MTI("'pulses': %zu") ", {'type': 'mtd', 'window': 'kaiser', 'fft_size': %zu}," SQUARE,
            taps, size);
        snprintf(detect, sizeof detect,
                 "%s," CFAR("'guard': %zu, 'train': %zu, 'rank': %zu, 'scale': %g, 'edge': '%s'"), doppler, guard,
                 train, rank, 6.0 * (double)train / (double)rank,
                 (const char *[]){"shift", "mirror", "copy", "wrap"}[seed % 4]);
        snprintf(group, sizeof group, "%s," PLOTS("'range_gap': %zu, 'doppler_gap': %zu"), detect, random_between(0, 2),
                 random_between(0, 2));
        const char *chains[] = {doppler, detect, group};
        for (size_t c = 0; c < COUNT(chains); c++) {
            test.stages = chains[c];
            test.tested = c == 0 ? 4 : 1;
            test.cpis = c == 2 ? 1 : test.cpis;
            harness_check(&test, seed);
        }
    }
}

const struct CMUnitTest harness_tests[] = {
    TEST(tiny_inputs_reach_every_kernel),
    TEST(unpack_matches_its_definition),
    TEST(compression_matches_its_definition),
    TEST(mti_matches_its_definition),
    TEST(mtd_matches_its_definition),
    TEST(fused_groups_match_their_definitions),
    TEST(cfar_matches_its_definition),
    TEST(plots_match_their_definition),
    TEST(every_stage_and_rule_has_a_case),
    TEST(random_shapes_match_their_definitions),
    {0},
};

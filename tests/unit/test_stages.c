// Every stage's cases through the harness. RADARCHAIN_TEST_STAGE names the only type to run.
#include "stages/function/function.h"
#include "stages/registry.h"
#include "stages/square_law/square_law.h"
#include "tests/unit/harness.h"

#include <stdlib.h>
#include <string.h>

extern const Suite unpack_suite, pulse_compression_suite, mti_suite, mtd_suite, square_law_suite, cfar_suite,
    plots_suite, beamform_suite, integrate_suite;
extern const Suite range_fft_suite, sar_focus_suite, tdoa_correlate_suite, tdoa_locate_suite, binary_integration_suite;
extern const Suite clutter_map_suite, track_suite;
extern const Suite reports_suite, stap_suite, angle_suite, ddc_suite;

const Suite *const suites[] = {
    &unpack_suite,
    &pulse_compression_suite,
    &mti_suite,
    &mtd_suite,
    &square_law_suite,
    &cfar_suite,
    &plots_suite,
    &beamform_suite,
    &integrate_suite,
    &range_fft_suite,
    &sar_focus_suite,
    &tdoa_correlate_suite,
    &tdoa_locate_suite,
    &binary_integration_suite,
    &clutter_map_suite,
    &reports_suite,
    &track_suite,
    &stap_suite,
    &angle_suite,
    &ddc_suite,
    NULL,
};

const Suite *suite_of(const StageType *type) {
    const Suite *const *suite = suites;
    while (*suite && (*suite)->type != type)
        suite++;
    CHECK(*suite, "%s has no suite", type->name);
    return *suite;
}

static void check_cases(Cases cases) {
    assert_true(cases.count > 0);
    for (size_t c = 0; c < cases.count; c++)
        harness_check(&cases.cases[c], c);
}

static bool is_asked_for(const Suite *suite) {
    const char *only = getenv("RADARCHAIN_TEST_STAGE");
    return !only || strcmp(only, suite->type->name) == 0;
}

static void tiny_inputs_reach_every_kernel(void **state) {
    (void)state;
    for (const Suite *const *suite = suites; *suite; suite++)
        if (is_asked_for(*suite))
            check_cases((*suite)->tiny);
}

static void stage_matches_its_definition(void **suite) {
    check_cases(((const Suite *)*suite)->all);
}

// A test for each stage, so that they can run side by side.
__attribute__((constructor)) static void add_stage_tests(void) {
    static char names[COUNT(suites)][96];
    for (size_t s = 0; suites[s]; s++) {
        snprintf(names[s], sizeof names[s], "every_stage_matches_its_definition/%s", suites[s]->type->name);
        if (is_asked_for(suites[s]))
            add_tests(&(struct CMUnitTest){names[s], stage_matches_its_definition, NULL, empty_pool, (void *)suites[s]},
                      1);
    }
}

static bool tests_exactly(const Case *test, const StageType *const *types, size_t length) {
    const Plan *plan = harness_plan(test);
    size_t same = 0;
    while (test->tested == length && same < length &&
           plan->stages[plan->stage_count - length + same].type == types[same])
        same++;
    return same == length;
}

static bool has_a_case(const StageType *const *types, size_t length) {
    for (const Suite *const *suite = suites; *suite; suite++)
        for (size_t c = 0; c < (*suite)->all.count; c++)
            if (tests_exactly(&(*suite)->all.cases[c], types, length))
                return true;
    return false;
}

static void every_stage_and_rule_has_a_case(void **state) {
    (void)state;
    // The oracle's cubes start from I/Q, so a stage from power to power is tested together with the square law.
    // A function has no definition but its caller's: see test_api_stages.c.
    for (const StageType *const *type = stage_registry.types; *type; type++)
        CHECK(*type == &function_stage || has_a_case(type, 1) ||
                  ((*type)->inputs[0].quantity == QUANTITY_POWER &&
                   has_a_case((const StageType *[]){&square_law_stage, *type}, 2)),
              "no case tests %s", (*type)->name);
    for (const FusionRule *rule = stage_registry.rules; rule->implementation; rule++) {
        size_t length = 1;
        while (length < MAX_FUSED && rule->types[length])
            length++;
        CHECK(has_a_case(rule->types, length), "no case tests the rule that starts with %s", rule->types[0]->name);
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

TESTS(TEST(tiny_inputs_reach_every_kernel), TEST(every_stage_and_rule_has_a_case),
      TEST(random_shapes_match_their_definitions))

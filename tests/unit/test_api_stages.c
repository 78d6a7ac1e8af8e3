// Stages and functions that a caller registers through the public API.
#include "api/radarchain.h"
#include "tests/unit/support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { CPIS = 3, PULSES = 16, SAMPLES = 200, CELLS = PULSES * SAMPLES, TARGET = 120 };

static atomic_int live_states;

static void release(void *state) {
    live_states--;
    free(state);
}

// Multiplies by `gain`, keeps the rows and columns from the first ones given, and may square the magnitudes.
static int plan_cut(rc_stage *stage) {
    rc_axis *axes[] = {stage->rows, stage->columns};
    double firsts[] = {rc_stage_number(stage, "first_row", 0), rc_stage_number(stage, "first_column", 0)};
    double *gain = stage->state = malloc(sizeof *gain);
    live_states++;
    *gain = rc_stage_number(stage, "gain", 1);
    for (size_t a = 0; a < 2; a++) {
        axes[a]->origin += firsts[a] * axes[a]->step;
        axes[a]->length -= (size_t)firsts[a];
    }
    stage->type = strcmp(rc_stage_text(stage, "gives", "iq"), "power") == 0 ? RC_FLOAT32 : RC_COMPLEX_FLOAT32;
    stage->keeps_noise = strstr(stage->settings, "\"keeps_noise\":true") != NULL;
    return *gain == 0 ? rc_stage_fail(".gain: %g leaves nothing", *gain) : 0;
}

static int run_cut(const rc_stage *stage, const void *in, void *out) {
    size_t rows = stage->input->rows->length, columns = stage->input->columns->length, cell = 0;
    double gain = *(const double *)stage->state;
    for (size_t row = rows - stage->rows->length; row < rows; row++) {
        for (size_t column = columns - stage->columns->length; column < columns; column++, cell++) {
            float complex x = (float)gain * ((const float complex *)in)[row * columns + column];
            if (stage->type == RC_FLOAT32)
                ((float *)out)[cell] = crealf(x) * crealf(x) + cimagf(x) * cimagf(x);
            else
                ((float complex *)out)[cell] = x;
        }
    }
    return gain < 0 ? rc_stage_fail("%s met a gain of %g", (const char *)stage->context, gain) : 0;
}

static const char *const cut_keys[] = {"gain", "first_row", "first_column", "gives", "keeps_noise", NULL};
static const rc_stage_type cut = {sizeof cut, "cut", RC_COMPLEX_FLOAT32, cut_keys, plan_cut, run_cut, release, "it"};

static void destroy(void *chain) {
    rc_chain_destroy(chain);
}

static const char *unquoted(const char *format, const char *part) {
    const char *text;
    MUST(pool_printf(&pool, &text, &error, format, part));
    for (char *c = (char *)text; (c = strchr(c, '\''));)
        *c = '"';
    return text;
}

static rc_chain *try_stages(const char *stages, const char *options) {
    static bool is_registered;
    CHECK(is_registered || rc_stage_register(&cut) == 0, "%s", rc_error());
    is_registered = true;
    rc_chain *chain = rc_chain_create(
        unquoted("{'radar': {'carrier_hz': 1e10, 'sample_rate_hz': 1e6, 'prf_hz': 1600}, 'stages': [%s]}", stages),
        unquoted("%s", options), RC_COMPLEX_FLOAT32, 1, PULSES, SAMPLES);
    MUST(pool_hold(&pool, chain, destroy, &error));
    return chain;
}

// Noise, and a target at 300 Hz.
static const float complex *echoes(void) {
    float complex *samples = allocate(CPIS * CELLS, sizeof *samples);
    random_seed(4);
    for (size_t i = 0; i < CPIS * CELLS; i++) {
        size_t pulse = i / SAMPLES;
        samples[i] = (float complex)(random_gaussian() +
                                     (i % SAMPLES == TARGET ? 30 * phasor(3.0 / PULSES * (double)pulse) : 0));
    }
    return samples;
}

static rc_chain *run_stages(const char *stages, const char *options) {
    rc_chain *chain = try_stages(stages, options);
    CHECK(chain && rc_chain_push(chain, echoes(), CPIS, 0) == 0, "%s", rc_error());
    return chain;
}

static void expect_words(bool failed, const char *words) {
    CHECK(failed && strstr(rc_error(), words), "\"%s\" lacks \"%s\"", rc_error(), words);
}

static void api_stage_runs_between_stages_on_a_device(void **state) {
    (void)state;
    const char *options;
    MUST(pool_printf(&pool, &options, &error, "{'device': '%zu', 'batch': 2, 'taps': ['mtd', 'mine']}",
                     device->info.number));
    rc_chain *own = run_stages("{'type': 'mtd'}, {'type': 'cut', 'name': 'mine', 'gain': 2, 'gives': 'power', "
                               "'keeps_noise': true}, {'type': 'cfar', 'pfa': 0.01}",
                               options);
    rc_chain *usual =
        run_stages("{'type': 'mtd'}, {'type': 'square_law', 'name': 'mine'}, {'type': 'cfar', 'pfa': 0.01}", options);
    assert_string_equal(rc_chain_device(own), device->info.name);
    const rc_cube *in = rc_chain_cube(own, "mtd"), *out = rc_chain_cube(own, "mine");
    assert_true(out->type == RC_FLOAT32 && out->cpis == CPIS);
    for (size_t i = 0; i < CPIS * CELLS; i++)
        CHECK_NEAR(((const float *)out->data)[i] / squared_magnitude(((const float complex *)in->data)[i]), 4, 1e-5);
    size_t detections = rc_chain_column(own, "detections", "power")->rows;
    assert_true(detections > 50 && detections == rc_chain_column(usual, "detections", "power")->rows);
}

static void api_stage_may_change_the_shape(void **state) {
    (void)state;
    const char *chains[] = {
        "{'type': 'mtd'}, {'type': 'cut', 'first_row': 5, 'first_column': 70}",
        "{'type': 'mti'}, {'type': 'cut', 'first_row': 3, 'first_column': 70}, {'type': 'mtd', 'fft_size': 16}",
    };
    for (size_t c = 0; c < COUNT(chains); c++) {
        rc_chain *chain = run_stages(
            unquoted("%s, {'type': 'square_law'}, {'type': 'cfar', 'scale': 100}, {'type': 'plots'}", chains[c]),
            "{'backend': 'cpu', 'taps': ['cut']}");
        assert_int_equal(rc_chain_cube(chain, "cut")->rows->length, 11);
        assert_int_equal(rc_chain_cube(chain, "cut")->columns->length, SAMPLES - 70);
        assert_int_equal(rc_chain_column(chain, "plots", "cpi")->rows, CPIS);
        assert_int_equal(rc_chain_plot(chain, 0)->range_bin, TARGET - 70);
        CHECK_NEAR(rc_chain_plot(chain, 0)->range_m, TARGET * 149.896, 30);
        CHECK_NEAR(rc_chain_plot(chain, 0)->doppler_hz, 300, 10);
    }
}

static void api_stage_faults_are_named(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"{'type': 'cut', 'gives': 'power'}, {'type': 'cfar'}", "the noise after \"cut\" is not known"},
        {"{'type': 'cut', 'first_row': 1, 'keeps_noise': true}", "sets keeps_noise, but changes"},
        {"{'type': 'cut', 'gain': 0}", "stages[0].gain: 0 leaves nothing"},
        {"{'type': 'cut', 'gain': 'high'}", "stages[0].gain: expected a number"},
        {"{'type': 'cut', 'gian': 1}", "did you mean \"gain\""},
        {"{'type': 'cut', 'first_row': 16}", "its plan gives 0 pulses"},
        {"{'type': 'cut', 'backend': 'opencl'}", "stages[0].backend: a registered stage runs on the cpu"},
        {"{'type': 'square_law'}, {'type': 'cut'}", "but \"square_law\" gives power"},
    };
    int before = live_states;
    for (size_t c = 0; c < COUNT(cases); c++)
        expect_words(!try_stages(cases[c][0], "{'backend': 'cpu'}"), cases[c][1]);
    assert_int_equal(live_states, before);
    rc_chain *chain = try_stages("{'type': 'cut', 'gain': -2}", "{'backend': 'cpu'}");
    assert_int_equal(live_states, before + 1);
    expect_words(rc_chain_push(chain, echoes(), 1, 0) != 0, "it met a gain of -2");
}

enum { RACED_NAMES = 20 };

static void *register_all(void *won) {
    for (int n = 0; n < RACED_NAMES; n++) {
        char name[20];
        rc_stage_type type = cut;
        snprintf(name, sizeof name, "raced_%d", n);
        type.name = name;
        *(int *)won += rc_stage_register(&type) == 0;
    }
    return NULL;
}

static void api_stage_names_are_given_once(void **state) {
    (void)state;
    int won[2] = {0};
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, register_all, &won[0]), 0);
    register_all(&won[1]);
    pthread_join(other, NULL);
    assert_int_equal(won[0] + won[1], RACED_NAMES);
    assert_non_null(try_stages("{'type': 'raced_19'}", "{'backend': 'cpu'}"));

    rc_stage_type wrong[] = {cut, cut, cut, cut, cut};
    const char *words[] = {"a stage called \"cfar\" already", "name: expected", "keys[0]", "run: is NULL", "size: "};
    wrong[0].name = "cfar";
    wrong[1].name = "a/b";
    wrong[2].keys = (const char *[]){"backend", NULL};
    wrong[3].run = NULL;
    wrong[4].size = 0;
    for (size_t w = 0; w < COUNT(wrong); w++)
        expect_words(rc_stage_register(&wrong[w]) != 0, words[w]);
}

static int square(rc_call *call) {
    for (size_t i = 0; i < call->output->rows->length * SAMPLES; i++)
        ((float *)call->out)[i] = (float)squared_magnitude(((const float complex *)call->input->data)[i]);
    return call->output->type == RC_FLOAT32 ? 0 : rc_stage_fail("%s must give power", call->stage);
}

// Passes a map's strongest cell alone: by a threshold in CPI 0, and after that by a mask.
static int pass_strongest(rc_call *call) {
    const float *power = call->input->data;
    float strongest = 0;
    for (size_t i = 0; i < CELLS; i++)
        strongest = fmaxf(strongest, power[i]);
    call->is_mask = call->cpi->number > 0;
    for (size_t i = 0; i < CELLS; i++)
        ((float *)call->out)[i] = call->is_mask ? (float)(power[i] == strongest) : 0.999f * strongest;
    return 0;
}

static void api_functions_stand_in_for_stages(void **state) {
    (void)state;
    const rc_function functions[] = {{sizeof(rc_function), "square", square},
                                     {sizeof(rc_function), "strongest", pass_strongest}};
    const char *options, *stages = "{'type': 'mtd'}, {'type': 'square_law', 'function': 'square'},"
                                   "{'type': 'function', 'function': 'strongest'}, {'type': 'plots'}";
    MUST(pool_printf(&pool, &options, &error, "{'device': '%zu', 'batch': 2, 'taps': ['all']}", device->info.number));
    for (size_t f = 0; f < COUNT(functions); f++)
        CHECK(rc_function_register(&functions[f]) == 0, "%s", rc_error());
    expect_words(rc_function_register(functions) != 0, "a function called \"square\" already");
    rc_chain *chain = try_stages(stages, options);
    rc_chain *misfit = try_stages("{'type': 'mti', 'function': 'square'}", "{'backend': 'cpu'}");
    for (size_t f = 0; f < COUNT(functions); f++)
        rc_function_unregister(functions[f].name);
    expect_words(!try_stages(stages, options), "no function is called \"square\"");
    expect_words(rc_chain_push(misfit, echoes(), 1, 0) != 0, "mti must give power");

    CHECK(chain && rc_chain_push(chain, echoes(), CPIS, 0) == 0, "%s", rc_error());
    assert_int_equal(rc_chain_column(chain, "detections", "cpi")->rows, CPIS);
    assert_int_equal(rc_chain_cube(chain, "function/threshold")->cpi_numbers[CPIS - 1], CPIS - 1);
    for (size_t c = 0; c < CPIS; c++) {
        assert_int_equal(rc_chain_plot(chain, c)->range_bin, TARGET);
        CHECK_NEAR(rc_chain_plot(chain, c)->doppler_hz, 300, 10);
    }
}

TESTS(TEST(api_functions_stand_in_for_stages), TEST(api_stage_runs_between_stages_on_a_device),
      TEST(api_stage_may_change_the_shape), TEST(api_stage_faults_are_named), TEST(api_stage_names_are_given_once))

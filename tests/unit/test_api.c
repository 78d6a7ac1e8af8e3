// The public API, from inside a process whose settings it must leave alone. tests/package holds it against the program.
#include "api/radarchain.h"
#include "pipeline/base/cache.h"
#include "tests/unit/support.h"

#include <gsl/gsl_errno.h>
#include <hdf5.h>
#include <pthread.h>
#include <stdlib.h>

enum { CPIS = 5, PULSES = 18, SAMPLES = 300, CELLS = PULSES * SAMPLES };

#define CONFIG(input, cfar)                                                                                            \
    "{\"radar\": {\"carrier_hz\": 1e10, \"sample_rate_hz\": 1e6, \"prf_hz\": 100.5, \"bandwidth_hz\": 1e6, "           \
    "\"pulse_width_s\": 5e-5}, \"input\": {" input "}, \"stages\": [{\"type\": \"pulse_compression\"}, "               \
    "{\"type\": \"mti\"}, {\"type\": \"mtd\"}, {\"type\": \"square_law\"}, {\"type\": \"cfar\", " cfar "}, "           \
    "{\"type\": \"plots\"}]}"
#define USUAL CONFIG("", "\"pfa\": 0.01")

static const float complex *noise(void) {
    float complex *samples = allocate(CPIS * CELLS, sizeof *samples);
    random_seed(8);
    for (size_t i = 0; i < CPIS * CELLS; i++)
        samples[i] = (float complex)random_gaussian();
    return samples;
}

static void destroy(void *chain) {
    rc_chain_destroy(chain);
}

static rc_chain *create(const char *config, const char *options) {
    rc_chain *chain = rc_chain_create(config, options, RC_COMPLEX_FLOAT32, 1, PULSES, SAMPLES);
    CHECK(chain, "%s", rc_error());
    MUST(pool_hold(&pool, chain, destroy, &error));
    return chain;
}

// Options for `copies` contexts on the device under test.
static const char *on_device(size_t copies, const char *more) {
    const char *options;
    size_t number = device->info.number;
    MUST(copies == 1 ? pool_printf(&pool, &options, &error, "{\"device\": \"%zu\" %s}", number, more)
                     : pool_printf(&pool, &options, &error, "{\"device\": \"%zu,%zu\" %s}", number, number, more));
    return options;
}

static CacheKey add_results(CacheKey digest, const rc_chain *chain) {
    const rc_plot *plot;
    for (size_t i = 0; (plot = rc_chain_plot(chain, i)); i++)
        digest = cache_key(digest, plot, sizeof *plot);
    return digest;
}

typedef struct {
    const char *options;
    const float complex *samples;
    size_t per_push;
    CacheKey digest; // of all plots; zero after a failure
} ThreadTask;

static void *run_errand(void *thing) {
    ThreadTask *task = thing;
    rc_chain *chain = rc_chain_create(USUAL, task->options, RC_COMPLEX_FLOAT32, 1, PULSES, SAMPLES);
    bool failed = !chain;
    task->digest = (CacheKey){0};
    for (size_t cpi = 0; cpi < CPIS && !failed; cpi += task->per_push) {
        failed = rc_chain_push(chain, task->samples + cpi * CELLS, min_size(task->per_push, CPIS - cpi), cpi) != 0;
        task->digest = failed ? (CacheKey){0} : add_results(task->digest, chain);
    }
    rc_chain_destroy(chain);
    return NULL;
}

static uint64_t digest_of(const char *options, const float complex *samples, size_t per_push) {
    ThreadTask task = {options, samples, per_push};
    run_errand(&task);
    CHECK(task.digest.hash, "no plots: %s", rc_error());
    return task.digest.hash;
}

static void api_results_do_not_depend_on_pushes_batches_or_devices(void **state) {
    (void)state;
    const float complex *samples = noise();
    uint64_t expected = digest_of(on_device(1, ""), samples, 1);
    assert_int_equal(digest_of(on_device(1, ", \"batch\": 2"), samples, CPIS), expected);
    assert_int_equal(digest_of(on_device(1, ", \"batch\": 100000, \"memory\": \"2M\""), samples, CPIS), expected);
    assert_int_equal(digest_of(on_device(2, ""), samples, 4), expected);
}

// Each thread makes, uses and destroys chains while the other is doing any of those.
static void race(const char *options) {
    const float complex *samples = noise();
    uint64_t expected = digest_of(options, samples, 1);
    for (int round = 0; round < 3; round++) {
        ThreadTask tasks[] = {{options, samples, 1}, {options, samples, 2}};
        pthread_t other;
        assert_int_equal(pthread_create(&other, NULL, run_errand, &tasks[0]), 0);
        run_errand(&tasks[1]);
        pthread_join(other, NULL);
        assert_int_equal(tasks[0].digest.hash, expected);
        assert_int_equal(tasks[1].digest.hash, expected);
    }
}

static void api_chains_run_in_two_threads_on_the_cpu(void **state) {
    (void)state;
    race("{\"backend\": \"cpu\"}");
}

static void api_chains_run_in_two_threads_on_a_device(void **state) {
    (void)state;
    race(on_device(1, ""));
    race(on_device(1, ", \"no_fuse\": true"));
}

static void ignore_gsl_error(const char *reason, const char *file, int line, int code) {
    (void)reason, (void)file, (void)line, (void)code;
}

static herr_t ignore_hdf5_error(hid_t stack, void *context) {
    (void)stack, (void)context;
    return 0;
}

static void api_keeps_the_callers_error_handlers(void **state) {
    (void)state;
    H5E_auto2_t handler;
    void *context;
    gsl_set_error_handler(ignore_gsl_error);
    H5Eset_auto2(H5E_DEFAULT, ignore_hdf5_error, NULL);
    create(USUAL, "{\"backend\": \"cpu\"}");
    assert_null(
        rc_chain_create("{\"stages\": [{\"type\": \"pulse_compression\", \"replica\": {\"file\": \"none.h5\"}}]}", NULL,
                        RC_COMPLEX_FLOAT32, 1, PULSES, SAMPLES));
    assert_non_null(strstr(rc_error(), "none.h5"));
    H5Eget_auto2(H5E_DEFAULT, &handler, &context);
    assert_true(handler == ignore_hdf5_error);
    assert_true(gsl_set_error_handler_off() == ignore_gsl_error);
}

static void api_goes_on_after_a_failed_push(void **state) {
    (void)state;
    const float complex *samples = noise();
    float complex *silence = allocate(CPIS * CELLS, sizeof *silence);
    rc_chain *chain = create(CONFIG("", "\"pfa\": 0.01, \"max_detections\": 5"), on_device(1, ""));
    assert_int_equal(rc_chain_push(chain, samples, CPIS, 40), -1);
    assert_non_null(strstr(rc_error(), "no CPI is left: cfar: CPI 40, CPI 41, CPI 42, CPI 43 and CPI 44 have more"));
    assert_null(rc_chain_plot(chain, 0));
    silence[CELLS + SAMPLES + 2] = NAN;
    assert_int_equal(rc_chain_push(chain, silence, CPIS, 45), 0);
    assert_int_equal(rc_chain_column(chain, "detections", "power")->rows, 0);
    assert_non_null(strstr(rc_chain_warnings(chain), "CPI 46, channel 0, pulse 1, sample 2"));
    assert_non_null(strstr(rc_chain_warnings(chain), "5 CPIs are all zeros; the first is CPI 45"));
    assert_int_equal(rc_chain_push(chain, NULL, 0, 0), 0);
    assert_null(strstr(rc_chain_warnings(chain), "finite"));
}

static void api_checks_the_health_of_each_push(void **state) {
    (void)state;
    const float *parts = (const float *)noise();
    int16_t *codes = allocate(2 * CPIS * CELLS, sizeof *codes);
    for (size_t i = 0; i < 2 * CPIS * CELLS; i++)
        codes[i] = (int16_t)(2048 + 100 * parts[i]);
    for (size_t i = 0; i < 2 * SAMPLES; i++)
        codes[2 * (CELLS + 3 * SAMPLES) + i] = 2048;
    rc_chain *chain =
        rc_chain_create(CONFIG("\"unsigned_codes\": \"offset_binary\", \"code_bits\": 12", "\"pfa\": 1e-6"),
                        "{\"backend\": \"cpu\"}", RC_COMPLEX_INT16, 1, PULSES, SAMPLES);
    CHECK(chain, "%s", rc_error());
    MUST(pool_hold(&pool, chain, destroy, &error));
    assert_int_equal(rc_chain_push(chain, codes, CPIS, 10), 0);
    assert_non_null(strstr(rc_chain_warnings(chain), "CPI 11, channel 0 has only zeros in pulse 3."));
    assert_null(strstr(rc_chain_warnings(chain), "unsigned"));
    assert_int_equal(rc_chain_push(chain, codes, 1, 20), 0);
    assert_null(strstr(rc_chain_warnings(chain), "zeros"));
}

static void api_gives_many_warnings_whole(void **state) {
    (void)state;
    enum { CHANNELS = 9 };
    float complex(*maps)[CHANNELS][CELLS] = allocate(CPIS, sizeof *maps);
    for (size_t cpi = 0; cpi < 3; cpi++)
        for (size_t channel = 0; channel < CHANNELS; channel++)
            for (size_t i = 0; i < CELLS; i++)
                maps[cpi][channel][i] = (float complex)random_gaussian() * (cpi == 0 ? 1 : cpi == 1 ? 1e20F : 1e-20F);
    for (size_t i = 0; i < CELLS; i++) {
        maps[0][0][i] = crealf(maps[0][0][i]);
        maps[0][1][i] = I * cimagf(maps[0][1][i]);
        maps[0][2][i] = 1;
        maps[0][3][i] = fmaxf(fminf(crealf(maps[0][3][i]), 0.9F), -0.9F) + I * cimagf(maps[0][3][i]);
    }
    for (size_t pulse = 0; pulse < PULSES; pulse += 3) {
        memset(&maps[0][4][pulse * SAMPLES], 0, SAMPLES * sizeof(float complex));
        memset(&maps[0][5][pulse * SAMPLES + 100], 0, 100 * sizeof(float complex));
        for (size_t n = 100; n < 200; n++)
            maps[0][6][pulse * SAMPLES + n] = 0.25F + 0.5F * I;
    }
    maps[0][7][9] = -9999;
    maps[3][8][9] = NAN;
    rc_chain *chain = rc_chain_create("{\"stages\": [{\"type\": \"square_law\"}]}", "{\"backend\": \"cpu\"}",
                                      RC_COMPLEX_FLOAT32, CHANNELS, PULSES, SAMPLES);
    CHECK(chain, "%s", rc_error());
    MUST(pool_hold(&pool, chain, destroy, &error));
    assert_int_equal(rc_chain_push(chain, maps, CPIS, 0), 0);
    const char *warnings = rc_chain_warnings(chain), *last = strstr(warnings, "1 sample is not finite");
    CHECK(last && (size_t)(last - warnings) > sizeof error.message, "%s", warnings);
    assert_non_null(strstr(last, "input.cpis\n"));
}

static void expect_refusal(const void *result, const char *words) {
    CHECK(!result && strstr(rc_error(), words), "\"%s\" lacks \"%s\"", rc_error(), words);
}

static void api_keeps_the_other_cpis_of_a_push_that_overflows(void **state) {
    (void)state;
    const char *options[] = {"{\"backend\": \"cpu\", \"batch\": 5}", on_device(1, ", \"batch\": 2"), on_device(2, "")};
    float complex *samples = memcpy(allocate(CPIS * CELLS, sizeof *samples), noise(), CPIS * CELLS * sizeof *samples);
    for (size_t n = 0; n < SAMPLES; n += 60) // whole echoes in one pulse, which fill every Doppler bin
        for (size_t t = 0; t < 50; t++)
            samples[2 * CELLS + 9 * SAMPLES + n + t] += 1e3F * cexpf(I * (float)(M_PI * pow((double)t - 24.5, 2) / 50));
    for (size_t o = 0; o < COUNT(options); o++) {
        rc_chain *chain = create(CONFIG("", "\"pfa\": 0.003, \"max_detections\": 45"), options[o]);
        assert_int_equal(rc_chain_push(chain, samples, 2, 10), 0);
        CacheKey expected = add_results((CacheKey){0}, chain);
        assert_int_equal(rc_chain_push(chain, samples + 3 * CELLS, 2, 13), 0);
        expected = add_results(expected, chain);
        assert_int_equal(rc_chain_column(chain, "overflows", "cpi")->rows, 0);
        assert_int_equal(rc_chain_push(chain, samples, CPIS, 10), 0);
        assert_true(expected.hash && add_results((CacheKey){0}, chain).hash == expected.hash);
        const rc_column *overflowed = rc_chain_column(chain, "overflows", "cpi");
        assert_true(overflowed->rows == 1 && *(const int *)overflowed->data == 12);
        assert_non_null(strstr(rc_chain_warnings(chain), "cfar: CPI 12 has more than 45 detections"));
    }
}

static void api_names_what_it_refuses(void **state) {
    (void)state;
    const struct {
        const char *config, *options, *words;
    } cases[] = {
        {NULL, NULL, "config: is NULL"},
        {"{\n\"stages\": [", NULL, "config: line 2"},
        {CONFIG("", "\"rank\": 400"), NULL, "config: stages[4].rank"},
        {CONFIG("\"axes\": [\"sample\", \"pulse\"]", "\"pfa\": 0.01"), NULL, "input.axes: pushed samples"},
        {"{\"stages\": [{\"type\": \"tdoa_locate\"}]}", NULL, "only samples can be pushed"},
        {CONFIG("\"pulses_per_cpi\": 9", "\"pfa\": 0.01"), NULL, "is 9, but a pushed CPI has 18"},
        {USUAL, "{\"tap\": []}", "did you mean \"taps\""},
        {USUAL, "{\"taps\": \"mtd\"}", "options.taps: expected a list"},
        {USUAL, "{\"taps\": [\"fft\"]}", "no stage is named \"fft\""},
        {USUAL, "{\"memory\": \"much\"}", "options.memory: \"much\" is not a size"},
        {USUAL, "{\"memory\": \"40K\"}", "but the cap is 40.0 KiB"},
        {USUAL, "{\"device\": \"99\"}", "no OpenCL device matches \"99\""},
    };
    for (size_t c = 0; c < COUNT(cases); c++)
        expect_refusal(rc_chain_create(cases[c].config, cases[c].options, RC_COMPLEX_FLOAT32, 1, PULSES, SAMPLES),
                       cases[c].words);
    expect_refusal(rc_chain_create(USUAL, NULL, RC_FLOAT32, 1, PULSES, SAMPLES), "the samples are real");
    expect_refusal(rc_chain_create(USUAL, NULL, RC_COMPLEX_INT8, 1, 0, SAMPLES), "empty");
    expect_refusal(rc_chain_create(USUAL, NULL, RC_COMPLEX_INT8, SIZE_MAX, SIZE_MAX, 2), "more than the limit");
    rc_chain *chain = create(USUAL, "{\"backend\": \"cpu\", \"taps\": [\"cfar\"]}");
    expect_refusal(rc_chain_cube(chain, "mtd"), "\"cfar/threshold\"");
    expect_refusal(rc_chain_column(chain, "plot", "cpi"), "did you mean \"plots\"");
    expect_refusal(rc_chain_column(chain, "plots", "range"), "range_m");
    assert_string_equal(rc_chain_column(chain, "plots", "range_m")->unit, "m");
    expect_refusal(rc_chain_mode_cube(chain, "cfar/noise", 1), "no mode 1");
    expect_refusal(rc_chain_feed(chain, chain, 1) == 0 ? chain : NULL, "made for rc_chain_push");
    expect_refusal(rc_chain_run(chain, 1) == 0 ? chain : NULL, "made for rc_chain_push");
    expect_refusal(rc_chain_open(USUAL, NULL, NULL, 0), "paths: expected at least one");
    expect_refusal(rc_chain_create_stream(USUAL, NULL, RC_COMPLEX_INT8, 1, &(size_t){9}, NULL, 0), "must be 0");
    assert_int_equal(rc_chain_push(chain, chain, 2, INT32_MAX - 1), -1);
}

// Over the rate asked for, with the noise of the first `measured` CPIs, one of whose samples is not finite.
static double false_alarms_of_unequal_channels(size_t measured) {
    enum { MAPS = 200 };
    float complex *samples = allocate(MAPS * CELLS, sizeof *samples);
    random_seed(9);
    for (size_t i = 0; i < MAPS * CELLS; i++)
        samples[i] = (float complex)(random_gaussian() * (i / CELLS % 2 ? 3 : 1));
    samples[CELLS / 2] = INFINITY;
    rc_chain *chain =
        rc_chain_create_measured("{\"stages\": [{\"type\": \"square_law\"}, {\"type\": \"integrate\"}, "
                                 "{\"type\": \"cfar\", \"method\": \"ca\", \"pfa\": 1e-3}]}",
                                 "{\"backend\": \"cpu\"}", RC_COMPLEX_FLOAT32, 2, PULSES, SAMPLES, samples, measured);
    CHECK(chain && rc_chain_push(chain, samples, MAPS / 2, 0) == 0, "%s", rc_error());
    double alarms = (double)rc_chain_column(chain, "detections", "power")->rows;
    rc_chain_destroy(chain);
    return alarms / (MAPS / 2.0 * CELLS * 1e-3);
}

static void api_measures_the_noise_when_asked(void **state) {
    (void)state;
    CHECK_NEAR(false_alarms_of_unequal_channels(10), 1, 0.2);
    assert_true(false_alarms_of_unequal_channels(0) > 3);
}

TESTS(TEST(api_measures_the_noise_when_asked), TEST(api_results_do_not_depend_on_pushes_batches_or_devices),
      TEST(api_chains_run_in_two_threads_on_the_cpu), TEST(api_chains_run_in_two_threads_on_a_device),
      TEST(api_keeps_the_callers_error_handlers), TEST(api_goes_on_after_a_failed_push),
      TEST(api_keeps_the_other_cpis_of_a_push_that_overflows), TEST(api_checks_the_health_of_each_push),
      TEST(api_gives_many_warnings_whole), TEST(api_names_what_it_refuses))

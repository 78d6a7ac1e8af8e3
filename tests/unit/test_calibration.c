// CFAR scales against theory, and false-alarm rates against what was asked for.
#include "stages/cfar/calibration.h"
#include "stages/cfar/row_noise.h"
#include "stages/registry.h"
#include "tests/unit/false_alarms.h"
#include "tests/unit/support.h"

static const char *const methods[] = {"os", "ca", "go", "so"};

// A detector on white noise, whose looks and pfa a test may change.
static Cfar detector(const char *settings) {
    const Plan *plan = plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){1, 1, 5000},
                                "{'stages': [{'type': 'square_law'}, {'type': 'cfar', %s}]}", settings);
    return *(const Cfar *)plan->stages[1].settings;
}

static void textbook_scales_have_their_known_values(void **state) {
    (void)state;
    CHECK_NEAR(detector("'train': 8, 'rank': 12").nominal_scale, 20.9542, 1e-4);
    CHECK_NEAR(detector("'train': 12, 'rank': 18").nominal_scale, 16.2933, 1e-4);
    CHECK_NEAR(detector("'train': 16, 'rank': 24").nominal_scale, 14.3985, 1e-4);
    CHECK_NEAR(detector("'train': 16, 'rank': 18").nominal_scale, 26.1269, 1e-4);
    CHECK_NEAR(detector("'train': 1, 'rank': 1, 'pfa': 1e-20").nominal_scale / 2e20, 1, 1e-9);
    CHECK_NEAR(detector("'method': 'ca'").nominal_scale, 32 * (pow(1e6, 1 / 32.0) - 1), 1e-6);
    CHECK_NEAR(detector("'method': 'ca', 'train': 1024, 'pfa': 1e-12").nominal_scale,
               2048 * (pow(1e12, 1 / 2048.0) - 1), 1e-6);
    // With one cell on each side, SO is the smaller and GO the greater.
    CHECK_NEAR(detector("'method': 'so', 'train': 1").nominal_scale / detector("'train': 1, 'rank': 1").nominal_scale,
               1, 1e-6);
    CHECK_NEAR(detector("'method': 'go', 'train': 1").nominal_scale / detector("'train': 1, 'rank': 2").nominal_scale,
               1, 1e-6);
    Cfar greatest = detector("'method': 'go', 'train': 1");
    CHECK_NEAR(cfar_noise_mean(&greatest), 1.5, 1e-6);
}

static WindowNoise window_of(const Cfar *cfar, const Noise *noise) {
    static double complex one = 1;
    WindowNoise window;
    RangeNoise range = {.whole = *noise};
    MUST(window_noise(cfar, (Background){{1, &one}, &range}, INTERIOR_COLUMN, &pool, &window, &error));
    return window;
}

// The three calibrations share no arithmetic. A scale 1% off moves a pfa of 1e-6 by about 10%.
static void on_white_noise_every_calibration_gives_the_textbook_scale(void **state) {
    (void)state;
    for (size_t m = 0; m < COUNT(methods); m++) {
        char settings[64];
        Calibration found;
        snprintf(settings, sizeof settings, "'method': '%s', 'train': 8", methods[m]);
        Cfar cfar = detector(settings);
        cfar.looks = m % 2 ? 1 : 3;
        WindowNoise window = window_of(&cfar, &(Noise){0});
        if (m == CFAR_SO) { // which is simulated only where the window is too long for this
            MUST(exact_scale(&window, &found, &error));
            CHECK_NEAR(found.scale / cfar_textbook_scale(&cfar), 1, 0.003);
            cfar = detector("'method': 'so', 'train': 129");
            window = window_of(&cfar, &(Noise){0});
        }
        MUST(simulated_scale(&window, 1, &found, &error));
        CHECK_NEAR(found.scale / cfar_textbook_scale(&cfar), 1, 0.02);
        for (cfar.looks = 1; m == CFAR_CA && cfar.looks <= 256; cfar.looks *= 16) {
            MUST(exact_scale(&window, &found, &error));
            CHECK_NEAR(found.scale / cfar_textbook_scale(&cfar), 1, 1e-6);
        }
    }
}

static void simulation_agrees_with_exact_ca_on_correlated_noise(void **state) {
    (void)state;
    const struct {
        int oversampling;
        const char *window;
        size_t looks;
    } cases[] = {{2, "hamming", 1}, {4, "hamming", 1}, {4, "none", 2}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        Trial trial = {"ca", .oversampling = cases[c].oversampling, cases[c].window, .pfa = 1e-6};
        const Stage *stage = trial_detector(trial_plan(trial));
        Cfar cfar = *(const Cfar *)stage->settings;
        Calibration simulated, low, high;
        cfar.looks = cases[c].looks;
        WindowNoise window = window_of(&cfar, &stage->in[0]->cube.noise);
        MUST(simulated_scale(&window, 1, &simulated, &error));
        cfar.pfa = 1.2e-6;
        MUST(exact_scale(&window, &low, &error));
        cfar.pfa = 1e-6 / 1.2;
        MUST(exact_scale(&window, &high, &error));
        CHECK(simulated.scale > low.scale && simulated.scale < high.scale, "case %zu: %g is not between %g and %g", c,
              simulated.scale, low.scale, high.scale);
    }
}

static const void *white_noise(size_t cpis) {
    return trial_noise(cpis * TRIAL_PULSES * TRIAL_SAMPLES);
}

static void expect_rate(double alarms, double cells, double pfa, const char *what, size_t number) {
    double ratio = alarms / cells / pfa;
    print_message("%s %zu: %.0f alarms, %.2f times the rate asked for\n", what, number, alarms, ratio);
    CHECK(ratio > 1 / 1.3 && ratio < 1.3, "%s %zu is out of bounds", what, number);
}

// Each value of each factor, and each method both ways. `make bench-pfa` runs the whole matrix.
static void noise_gives_the_false_alarm_rate_asked_for(void **state) {
    (void)state;
    const Trial trials[] = {
        {"os", false, 4, "hamming", .mti = true},
        {"ca", false, 2, "none", .padded = true},
        {"go", false, 1, "hamming"},
        {"so", false, 4, "none", .mti = true, .padded = true},
        {"os", true, 2, "hamming", .padded = true},
        {"ca", true, 4, "hamming", .mti = true},
        {"go", true, 2, "none"},
        {"so", true, 1, "hamming"},
    };
    const void *noise = white_noise(80);
    for (size_t t = 0; t < COUNT(trials); t++) {
        Trial trial = trials[t];
        trial.pfa = 1e-4;
        Tally tally = trial_run(trial, noise, trial.padded ? 40 : 80);
        expect_rate(tally.alarms, tally.cells, trial.pfa, "trial", t);
    }
}

static void the_rate_holds_in_every_doppler_row_after_mti(void **state) {
    (void)state;
    const void *noise = white_noise(120);
    for (int planar = 0; planar < 2; planar++) {
        Trial trial = {planar ? "ca" : "os", planar, 2, "hamming", .mti = true, .pfa = 1e-3};
        Tally tally = trial_run(trial, noise, 120);
        for (size_t row = 0; row < tally.rows; row++)
            expect_rate(tally.row_alarms[row], tally.cells / (double)tally.rows, trial.pfa, "row", row);
    }
}

// Most of the rows near the notch are interpolated. CA's scale can be found exactly for each.
static void every_row_of_a_long_cpi_has_its_exact_scale(void **state) {
    (void)state;
    const Plan *plan = plan_for(
        &stage_registry, ELEMENT_COMPLEX64, (size_t[]){1, 200, 64},
        "{'radar': {'prf_hz': 1e3}, 'stages': [{'type': 'mti', 'pulses': 4}, {'type': 'mtd', 'window': 'hamming'},"
        "{'type': 'square_law'}, {'type': 'cfar', %s}]}",
        "'method': 'ca', 'guard': [0, 1], 'train': [1, 3]");
    const Cfar *cfar = plan->stages[3].settings;
    RowNoise noise;
    double least = INFINITY, most = 0;
    MUST(row_noise_trace(plan->stages[3].in[0], true, &pool, &noise, &error));
    for (size_t row = 0; row < noise.cube->rows.length; row++) {
        Background background = {.range = &(RangeNoise){0}};
        WindowNoise window;
        Calibration exact;
        MUST(row_covariance(&noise, row, 4, &pool, &background.rows, &error));
        MUST(window_noise(cfar, background, INTERIOR_COLUMN, &pool, &window, &error));
        MUST(exact_scale(&window, &exact, &error));
        CHECK_NEAR(pow(exact.scale / cfar->rows[row].scale, exact.steepness), 1, 0.1); // the rate, over pfa
        least = fmin(least, exact.scale), most = fmax(most, exact.scale);
    }
    CHECK(most > 1.2 * least, "the scales only span %g to %g", least, most);
}

static void the_textbook_scale_gives_far_more(void **state) {
    (void)state;
    Tally tally = trial_run((Trial){"os", false, 2, "hamming", .pfa = 1e-4, .textbook = true}, white_noise(20), 20);
    assert_true(tally.alarms / tally.cells > 4e-4);
}

TESTS(TEST(textbook_scales_have_their_known_values), TEST(on_white_noise_every_calibration_gives_the_textbook_scale),
      TEST(simulation_agrees_with_exact_ca_on_correlated_noise), TEST(noise_gives_the_false_alarm_rate_asked_for),
      TEST(the_rate_holds_in_every_doppler_row_after_mti), TEST(every_row_of_a_long_cpi_has_its_exact_scale),
      TEST(the_textbook_scale_gives_far_more))

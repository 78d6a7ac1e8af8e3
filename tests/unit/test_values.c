// What values tell the stages that read them, and how inputs are wired. The stages made here are only planned.
#include "stages/beamform/beamform.h"
#include "stages/cfar/cfar.h"
#include "stages/integrate/integrate.h"
#include "stages/mtd/mtd.h"
#include "stages/plots/plot_table.h"
#include "stages/plots/plots.h"
#include "stages/pulse_compression/pulse_compression.h"
#include "stages/registry.h"
#include "stages/square_law/square_law.h"
#include "tests/unit/harness.h"

static const Param no_params[] = {{0}};
static const Implementation idle = {"idle"};

// Keeps every other sample and every other element.
static Status plan_thinning(Stage *stage, Pool *memory, Error *failure) {
    (void)memory, (void)failure;
    Cube *out = &stage->out[0]->cube;
    out->sample_rate_hz /= 2;
    out->whole_columns = out->columns.length /= 2;
    out->columns.step *= 2;
    stage_form_channels(stage, out->channels / 2, NULL);
    out->array.spacing_m *= 2;
    return OK;
}

static Status plan_opaque(Stage *stage, Pool *memory, Error *failure) {
    (void)memory, (void)failure;
    stage->out[0]->cube.noise.unknown_after = stage->name;
    return OK;
}

static Status plan_reader(Stage *stage, Pool *memory, Error *failure) {
    (void)memory, (void)failure;
    stage->out[0]->table = stage->in[0]->table;
    stage->out[0]->capacity = stage->in[0]->capacity;
    return OK;
}

static const StageType thin = {"thin", .params = no_params, .inputs = {{"iq", QUANTITY_IQ}}, .plan = plan_thinning};
static const StageType opaque = {"opaque", .params = no_params, .inputs = {{"iq", QUANTITY_IQ}}, .plan = plan_opaque};
static const StageType reader = {
    "reader", .params = no_params,
    .inputs = {{"plots", .table = &plot_table}, {"iq", QUANTITY_IQ}, {"map", QUANTITY_POWER}}, .plan = plan_reader,
    .on = {&idle, &idle}};

static const StageType *const types[] = {
    &thin,      &opaque,           &reader,          &beamform_stage, &pulse_compression_stage,
    &mtd_stage, &square_law_stage, &integrate_stage, &cfar_stage,     &plots_stage,
    NULL};

static Status try_plan(const char *stages, const Plan **plan) {
    static Registry registry;
    registry = (Registry){types, stage_registry.rules};
    const char *text;
    MUST(pool_printf(&pool, &text, &error,
                     "{'radar': {'carrier_hz': 3e9, 'prf_hz': 1000, 'sample_rate_hz': 2e6, 'bandwidth_hz': 5e5,"
                     " 'pulse_width_s': 2e-5, 'element_spacing_m': 0.025}, 'stages': [%s]}",
                     stages));
    return plan_or_fail(&registry, ELEMENT_COMPLEX64, (size_t[]){4, 16, 400}, text, plan);
}

static const Plan *planned(const char *stages) {
    const Plan *plan;
    MUST(try_plan(stages, &plan));
    return plan;
}

static void expect_refusal(const char *stages, const char *message) {
    const Plan *plan;
    CHECK(try_plan(stages, &plan) == FAILED, "%s is planned", stages);
    CHECK(strstr(error.message, message), "%s", error.message);
}

static void stages_take_the_sample_rate_and_spacing_of_their_input(void **state) {
    (void)state;
    const Plan *plan = planned("{'type': 'thin'}, {'type': 'beamform', 'angles_deg': 30}," COMPRESS("none"));
    const Beamform *beams = plan->stages[1].settings;
    const PulseCompression *compression = plan->stages[2].settings;
    assert_int_equal(compression->pulse.length, 20); // 20 us at 1 MHz
    // Half a wavelength apart, elements see an echo from 30 degrees a quarter of a turn apart.
    CHECK_NEAR(cargf(beams->coefficients[1] / beams->coefficients[0]), -M_PI / 2, 2e-3);
    assert_int_equal(plan->values[0].cube.array.receivers, 4);
    assert_int_equal(plan->stages[2].out[0]->cube.array.receivers, 1);
}

#define AFTER_OPAQUE(settings) "{'type': 'opaque', 'name': 'mine'}," POWER(16) "," CFAR(settings)

static void cfar_does_not_calibrate_for_noise_that_is_not_known(void **state) {
    (void)state;
    expect_refusal(AFTER_OPAQUE("'pfa': 1e-4"), "It is measured since the noise after \"mine\" is not known");
    const Cfar *given = planned(AFTER_OPAQUE("'scale': 9"))->stages[3].settings;
    CHECK_NEAR(given->nominal_scale, 9, 1e-9);
    const Cfar *textbook =
        planned(AFTER_OPAQUE("'method': 'ca', 'pfa': 1e-4, 'calibration': 'textbook'"))->stages[3].settings;
    CHECK_NEAR(textbook->nominal_scale, 32 * (pow(1e-4, -1.0 / 32) - 1), 1e-4);
}

#define DETECT POWER(16) ", {'type': 'integrate'}," CFAR("'scale': 9") ","
#define READ(wiring) DETECT "{'type': 'plots'}, {'type': 'reader'" wiring "}"

static void inputs_are_wired_by_name(void **state) {
    (void)state;
    const Plan *plan = planned(READ(", 'iq': 'input', 'map': 'cfar/noise'"));
    assert_ptr_equal(plan->stages[4].in[PLOTS_POWER], plan->stages[3].in[0]);
    assert_ptr_equal(plan->stages[5].in[1], &plan->values[0]);
    assert_ptr_equal(plan->stages[5].in[2], plan->stages[3].out[CFAR_NOISE]);
    expect_refusal(READ(", 'iq': 'mtd'"), "stages[5]: the key \"map\" is missing");
    expect_refusal(READ(", 'iq': 'mtd', 'map': 'cfar/nois'"), "stages[5].map: no earlier stage is named \"cfar/nois\"; "
                                                              "did you mean \"cfar/noise\"?");
    expect_refusal(DETECT PLOTS("'power': 'square_law'"),
                   "stages[4].power: \"square_law\" does not have the channels and cells that \"cfar\" searched");
}

static void what_a_later_stage_reads_is_made_and_kept(void **state) {
    (void)state;
    const Plan *plan = planned(READ(", 'iq': 'mtd', 'map': 'cfar/noise'"));
    Request request = {
        0,        plan->stage_count, plan_results(plan, plan->stage_count), SIDE_DEVICE, .limits = &device->info.limits,
        .cpis = 1};
    Schedule *schedule;
    MUST(schedule_create(plan, &request, &pool, &schedule, &error));
    assert_int_equal(schedule->inputs, 1); // so neither was fused away or left unmade
    int kept = schedule->block_of[SIDE_DEVICE][plan->stages[0].out[0]->index];
    for (size_t v = plan->stages[1].out[0]->index; v < plan->value_count; v++)
        assert_int_not_equal(schedule->block_of[SIDE_DEVICE][v], kept);
}

TESTS(TEST(stages_take_the_sample_rate_and_spacing_of_their_input),
      TEST(cfar_does_not_calibrate_for_noise_that_is_not_known), TEST(inputs_are_wired_by_name),
      TEST(what_a_later_stage_reads_is_made_and_kept))

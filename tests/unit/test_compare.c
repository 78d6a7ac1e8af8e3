// `compare` must blame the right stage. Faults are planted by doctoring the implementations that a plan uses.
#include "analysis/compare.h"
#include "sim/scene.h"
#include "stages/mtd/mtd.h"
#include "stages/plots/plot_table.h"
#include "stages/pulse_compression/pulse_compression.h"
#include "stages/range_fft/range_fft.h"
#include "stages/registry.h"
#include "stages/sar_focus/sar_focus.h"
#include "tests/unit/support.h"

#include <string.h>

#define CHAIN CHAIN_WITH("pulse_compression")
#define CHAIN_WITH(ranging)                                                                                            \
    "{'radar': {'carrier_hz': 1e10, 'sample_rate_hz': 1e6, 'prf_hz': 1000, 'bandwidth_hz': 1e6, 'pulse_width_s': "     \
    "5e-5},"                                                                                                           \
    " 'stages': [{'type': 'beamform', 'weights': [[0.6, 0.8], [0.8, -0.6], [1, 0]]}, {'type': '" ranging "'},"         \
    "            {'type': 'mti'}, {'type': 'mtd'}, {'type': 'square_law'}, {'type': 'integrate'},"                     \
    "            {'type': 'cfar', 'calibration': 'textbook'}, {'type': 'plots', 'blanking_db': 30}]}"
#define SAR_CHAIN                                                                                                      \
    "{'radar': {'carrier_hz': 1e10, 'sample_rate_hz': 1e6, 'prf_hz': 1000, 'bandwidth_hz': 1e6, 'pulse_width_s': "     \
    "5e-5, 'range_start_m': 3000, 'platform_speed_mps': 1000},"                                                        \
    " 'stages': [{'type': 'sar_focus', 'fft_size': 64}, {'type': 'square_law'}]}"

#define USUAL ((TableTolerance){DEFAULT_BORDERLINE_TOLERANCE})

typedef enum { FAULT_NONE, FAULT_GAIN, FAULT_NAN, FAULT_LOST_ROW, FAULT_WRONG_COLUMN } Fault;

static struct {
    const Implementation *honest;
    Fault fault;
    size_t only_if_stages; // fused into the step; 0 for any
} planted;

// The value to damage, if any, is kept after the honest implementation's own state.
static const Value **victim_of(void *state) {
    return (const Value **)((char *)state + planted.honest->state_size);
}

static Status prepare_faulty(void *state, const Setup *setup, Error *failure) {
    if (!planted.only_if_stages || setup->stage_count == planted.only_if_stages)
        *victim_of(state) = setup->stages[setup->stage_count - 1].out[0];
    return planted.honest->prepare(state, setup, failure);
}

static void damage(const Value *victim, void *data, size_t bytes) {
    float *parts = data;
    TableHeader *table = data;
    switch (planted.fault) {
    case FAULT_NONE: break;
    case FAULT_GAIN:
        for (size_t i = 0; i < bytes / sizeof *parts; i++)
            parts[i] *= 1.0001F;
        break;
    case FAULT_NAN: parts[bytes / sizeof *parts - 1] = NAN; break;
    case FAULT_LOST_ROW: table->found = --table->count; break;
    case FAULT_WRONG_COLUMN:
        if (victim->table == &plot_table_with_angles)
            ((Plot *)TABLE_ROWS(table))->arrival.u += 0.05F;
        else if (victim->table == &plot_table)
            ((Plot *)TABLE_ROWS(table))->range_offset += 0.05F;
        else
            ((Detection *)TABLE_ROWS(table))->noise *= 1.01F;
    }
}

static Status run_faulty(void *state, const Job *job, Error *failure) {
    TRY(planted.honest->run(state, job, failure));
    const Value *victim = *victim_of(state);
    if (!victim)
        return OK;
    size_t bytes = value_bytes(victim, job->cpis);
    void *data = allocate(bytes, 1);
    assert_int_equal(clEnqueueReadBuffer(job->queue->handle, job->out[0].device, true, 0, bytes, data, 0, NULL, NULL),
                     0);
    damage(victim, data, bytes);
    assert_int_equal(clEnqueueWriteBuffer(job->queue->handle, job->out[0].device, true, 0, bytes, data, 0, NULL, NULL),
                     0);
    return OK;
}

#define ARRAY_CHAIN(stages)                                                                                            \
    "{'radar': {'carrier_hz': 1e10, 'sample_rate_hz': 1e6, 'prf_hz': 1000, 'element_spacing_m': 0.015}, 'stages': "    \
    "[" stages "]}"

// A chain that has the stage of this implementation.
static const Plan *plan_with(const Registry *registry, const Implementation *wanted) {
    static const char *const chains[] = {
        CHAIN,
        CHAIN_WITH("range_fft"),
        SAR_CHAIN,
        ARRAY_CHAIN("{'type': 'ddc', 'frequency_hz': 1e5, 'decimation': 2}, {'type': 'square_law'}"),
        ARRAY_CHAIN("{'type': 'mtd', 'fft_size': 32}, {'type': 'stap', 'angles_deg': [10]}, {'type': 'square_law'}"),
        ARRAY_CHAIN("{'type': 'mtd', 'fft_size': 32}, {'type': 'square_law'}, {'type': 'integrate'},"
                    "{'type': 'cfar', 'scale': 4}, {'type': 'plots'}, {'type': 'angle'}")};
    const size_t shape[] = {2, 18, 300};
    for (size_t c = 0; c < COUNT(chains); c++) {
        const Plan *plan = plan_for(registry, ELEMENT_COMPLEX64, shape, "%s", chains[c]);
        for (const Stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++)
            if (stage->on[SIDE_DEVICE] == wanted)
                return plan;
    }
    return plan_for(registry, ELEMENT_COMPLEX64, shape, CHAIN); // for a fused kernel
}

// Plans the chain with `honest` doctored wherever a stage or a fusion rule uses it.
static const Plan *doctored_plan(const Implementation *honest, Fault fault, size_t only_if_stages) {
    Implementation *faulty = memcpy(allocate(1, sizeof *faulty), honest, sizeof *faulty);
    planted.honest = honest;
    planted.fault = fault;
    planted.only_if_stages = only_if_stages;
    faulty->state_size += sizeof(Value *);
    faulty->prepare = prepare_faulty;
    faulty->run = run_faulty;

    Registry *registry = allocate(1, sizeof *registry);
    FusionRule *rules = allocate(MAX_STAGES, sizeof *rules);
    for (size_t r = 0; stage_registry.rules[r].implementation; r++) {
        rules[r] = stage_registry.rules[r];
        rules[r].implementation = rules[r].implementation == honest ? faulty : rules[r].implementation;
    }
    *registry = (Registry){stage_registry.types, rules};
    Plan *plan = (Plan *)plan_with(registry, honest);
    for (Stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++)
        if (stage->on[SIDE_DEVICE] == honest)
            stage->on[SIDE_DEVICE] = faulty;
    return plan;
}

static Comparison compare(const Plan *plan, bool no_fuse, double tolerance) {
    static const Target targets[] = {{9000, -5, 0}, {30000, 6, 0}};
    Scene scene = {plan->radar, 3, 2, 18, 300, 1, 1, targets, COUNT(targets)};
    Source *source;
    Comparison comparison;
    MUST(scene_source(&scene, &pool, &source, &error));
    MUST(compare_chain(&(Mode){plan, source, plan->values}, 1, device, no_fuse, 0,
                       (Tolerances){tolerance, DEFAULT_BORDERLINE_TOLERANCE}, &pool, &comparison, &error));
    return comparison;
}

static void expect_blame(const Plan *plan, bool no_fuse, const char *name) {
    Comparison comparison = compare(plan, no_fuse, DEFAULT_RMS_TOLERANCE);
    const Check *culprit = comparison_culprit(&comparison);
    CHECK(culprit && !comparison_passed(&comparison), "the fault in %s went unseen", name);
    assert_string_equal(culprit->name, name);
    // Later stages see a wrong input, but must be cleared of any fault of their own.
    for (const Check *check = comparison.checks; check < comparison.checks + comparison.check_count; check++)
        CHECK(check == culprit || planted.fault == FAULT_NAN || !check->own->failed, "%s is blamed too", check->name);
}

// CPIs 0 and 2 have 70 pulses and an honest plan. CPIs 1 and 3 have 18, and `second`.
static Comparison compare_two_modes(const Plan *second) {
    static const Target targets[] = {{9000, -5, 0}, {30000, 6, 0}};
    static const int numbers[2][2] = {{0, 2}, {1, 3}};
    static const Cpi cpis[] = {
        {0, 0, 70, .prf_hz = 1000}, {1, 1, 18, .prf_hz = 1000}, {2, 0, 70, .prf_hz = 1000}, {3, 1, 18, .prf_hz = 1000}};
    Source whole = {.cpis = {COUNT(cpis)}, .listed = {cpis, COUNT(cpis)}};
    Mode modes[] = {{plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){2, 70, 300}, CHAIN)}, {second}};
    Scene scenes[COUNT(modes)];
    for (size_t m = 0; m < COUNT(modes); m++) {
        scenes[m] = (Scene){second->radar, 2, 2, (size_t)cpis[m].pulses, 300, 1, 1, targets, COUNT(targets)};
        MUST(scene_source(&scenes[m], &pool, &modes[m].source, &error));
        modes[m].source->cpis.numbers = numbers[m];
        modes[m].source->listed = whole.listed;
        modes[m].source->whole = &whole;
        modes[m].start = modes[m].plan->values;
    }
    Comparison comparison;
    MUST(compare_chain(modes, COUNT(modes), device, true, 0,
                       (Tolerances){DEFAULT_RMS_TOLERANCE, DEFAULT_BORDERLINE_TOLERANCE}, &pool, &comparison, &error));
    return comparison;
}

static void a_fault_in_the_second_mode_alone_is_found_and_placed_there(void **state) {
    (void)state;
    const Implementation *mtd = mtd_stage.on[SIDE_DEVICE];
    Comparison honest = compare_two_modes(doctored_plan(mtd, FAULT_NONE, 0));
    assert_true(comparison_passed(&honest));
    assert_int_equal(honest.cpis, 4);

    const Plan *second = doctored_plan(mtd, FAULT_NAN, 0);
    Comparison comparison = compare_two_modes(second);
    const Check *culprit = comparison_culprit(&comparison);
    assert_non_null(culprit);
    assert_string_equal(culprit->name, "mtd");
    assert_int_equal(comparison.check_count, honest.check_count);
    // The fault is in the batch's last cell, whose Doppler is a bin short of half the PRF.
    const Axis *rows = &second->values[culprit->value->index].cube.rows;
    Cell cell = culprit->own->worst;
    assert_int_equal(cell.cpi, 3);
    assert_int_equal(cell.doppler_bin, rows->length / 2 - 1);
    Error doppler;
    error_set(&doppler, ", %g Hz", 500 - 1000.0 / (double)rows->length);
    PositionText position = cell_position(&comparison_value(&comparison, culprit, cell.cpi)->cube, cell);
    CHECK(strstr(position.text, doppler.message), "%s is not at%s", position.text, doppler.message);
}

static void a_fault_in_each_stage_is_blamed_on_it(void **state) {
    (void)state;
    for (const StageType *const *type = stage_registry.types; *type; type++) {
        const Value *out;
        // test_tdoa.c plants theirs, and some stages have no kernel.
        if (strncmp((*type)->name, "tdoa_", 5) == 0 || !(*type)->on[SIDE_DEVICE])
            continue;
        MUST(plan_find(plan_with(&stage_registry, (*type)->on[SIDE_DEVICE]), (*type)->name, &out, &error));
        bool table = out->table;
        expect_blame(doctored_plan((*type)->on[SIDE_DEVICE], table ? FAULT_LOST_ROW : FAULT_GAIN, 0), true,
                     (*type)->name);
        expect_blame(doctored_plan((*type)->on[SIDE_DEVICE], table ? FAULT_WRONG_COLUMN : FAULT_NAN, 0), true,
                     (*type)->name);
    }
}

static void a_fault_in_a_fused_kernel_is_blamed_on_it(void **state) {
    (void)state;
    expect_blame(doctored_plan(&pulse_compression_fused, FAULT_GAIN, 0), false, "pulse_compression");
    expect_blame(doctored_plan(&mtd_fused, FAULT_GAIN, 1), false, "mtd");
    expect_blame(doctored_plan(&mtd_fused, FAULT_GAIN, 3), false, "mti + mtd + square_law");
}

static void tolerances_can_be_set_but_nan_never_passes(void **state) {
    (void)state;
    Comparison honest = compare(doctored_plan(&mtd_fused, FAULT_NONE, 0), false, DEFAULT_RMS_TOLERANCE);
    Comparison strict = compare(doctored_plan(&mtd_fused, FAULT_NONE, 0), false, 1e-9);
    Comparison lenient = compare(doctored_plan(&mtd_fused, FAULT_GAIN, 3), false, 1e-3);
    Comparison nan = compare(doctored_plan(&mtd_fused, FAULT_NAN, 3), false, 1e30);
    assert_true(comparison_passed(&honest));
    assert_false(comparison_passed(&strict));
    assert_true(comparison_passed(&lenient));
    assert_false(comparison_passed(&nan));
    Cell worst = comparison_culprit(&nan)->own->worst;
    assert_memory_equal(&worst, &((Cell){2, 2, 299, 7}), sizeof worst);
}

// Gives hand-written plots the columns that the host derives.
static Rows finished(const Plan *plan, Plot *plots, size_t count) {
    const Stage *stage = &plan->stages[plan->stage_count - 1];
    for (Plot *plot = plots; plot < plots + count; plot++) {
        Cpi cpi = cpi_describe((Cpis){0}, &plan->values[0].cube, &plan->radar, plot->cell.cpi);
        stage->type->finish(stage, (Cpis){&cpi, 1}, (Rows){0}, plot, 1);
    }
    return (Rows){plots, count};
}

// Three detections in a row, and the two plots that are left without the middle one.
static void only_a_borderline_cell_excuses_the_plots_that_it_changes(void **state) {
    (void)state;
    const Plan *plan = plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){2, 18, 300}, CHAIN);
    const Stage *stage = &plan->stages[plan->stage_count - 1];
    Detection joined[] = {{{0, 0, 10, 2}, 90, 1, 10}, {{0, 0, 11, 2}, 10.005F, 1, 10}, {{0, 0, 12, 2}, 50, 1, 10}};
    Detection split[] = {joined[0], joined[2]};
    Plot one[] = {{{0, 0, 10, 2}, 3, 10, 12, 2, 1}, {{0, 0, 200, 2}, 1, 200, 200, 2, 1}};
    Plot two[] = {{{0, 0, 10, 2}, 1, 10, 10, 2, 1}, {{0, 0, 12, 2}, 1, 12, 12, 2, 1}};
    for (int variation = 0; variation < 3; variation++) {
        bool far_plot = variation == 1, far_from_threshold = variation == 2;
        Difference cells = {0}, plots = {0};
        Rows detections[] = {{joined, 3}, {split, 2}};
        joined[1].power = far_from_threshold ? 10.02F : 10.005F;
        difference_add_table(&cells, stage->in[0], detections, NULL, USUAL);
        difference_add_table(&plots, stage->out[0], (Rows[]){{one, 1U + far_plot}, {two, 2}}, detections, USUAL);
        assert_int_equal(cells.borderline, !far_from_threshold);
        assert_int_equal(cells.failed, far_from_threshold);
        assert_int_equal(plots.borderline, far_from_threshold ? 0 : 2);
        assert_int_equal(plots.mismatched, far_from_threshold ? 2 : far_plot);
    }
}

static void a_tie_for_the_peak_is_borderline(void **state) {
    (void)state;
    const Plan *plan = plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){2, 18, 300}, CHAIN);
    Plot left = {{0, 0, 10, 2}, 2, 10, 11, 2, 1}, right = {{0, 0, 11, 2}, 2, 10, 11, 2, 1};
    for (int tie = 0; tie < 2; tie++) {
        Detection cells[] = {{{0, 0, 10, 2}, 90, 1, 10}, {{0, 0, 11, 2}, tie ? 90.001F : 80, 1, 10}};
        Difference plots = {0};
        difference_add_table(&plots, plan->stages[plan->stage_count - 1].out[0], (Rows[]){{&left, 1}, {&right, 1}},
                             (Rows[]){{cells, 2}, {cells, 2}}, USUAL);
        assert_int_equal(plots.failed, !tie);
    }
}

// Four detections in a row are split between two plots, and the third goes with the first plot if the peak moves.
static void a_tie_in_a_split_group_may_move_a_cell(void **state) {
    (void)state;
    const Plan *plan = plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){2, 18, 300}, CHAIN);
    for (int tie = 0; tie < 2; tie++) {
        Detection cells[] = {{{0, 0, 10, 2}, 90, 1, 10},
                             {{0, 0, 11, 2}, tie ? 90.001F : 80, 1, 10},
                             {{0, 0, 12, 2}, 20, 1, 10},
                             {{0, 0, 13, 2}, 200, 1, 10}};
        Plot one[] = {{cells[0].cell, 2, 10, 11, 2, 1}, {cells[3].cell, 2, 12, 13, 2, 1}};
        Plot other[] = {{cells[1].cell, 3, 10, 12, 2, 1}, {cells[3].cell, 1, 13, 13, 2, 1}};
        Difference plots = {0};
        difference_add_table(&plots, plan->stages[plan->stage_count - 1].out[0],
                             (Rows[]){finished(plan, one, 2), finished(plan, other, 2)},
                             (Rows[]){{cells, 4}, {cells, 4}}, USUAL);
        assert_int_equal(plots.mismatched, tie ? 0 : 2);
    }
}

// One version has a plot at a weak cell. The other takes that cell for a sidelobe of a rival, which is no plot itself.
static void only_rounding_excuses_a_plot_that_one_side_takes_for_a_sidelobe(void **state) {
    (void)state;
    const Plan *plan = plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){2, 18, 300}, CHAIN);
    const struct {
        Cell rival;
        float powers[2], threshold; // the rival's, in each version; the first does not detect a power of 0
        bool excused;
    } cases[] = {
        {{0, 0, 13, 2}, {19.999F, 20.001F}, 10, true},  // a tie in its row
        {{0, 0, 10, 6}, {19.999F, 20.001F}, 10, true},  // and in its column
        {{0, 0, 10, 6}, {0, 900.01F}, 900, true},       // barely detected
        {{0, 0, 10, 6}, {0, 950}, 900, false},          // well over its threshold
        {{0, 0, 10, 6}, {0, 10.001F}, 10, false},       // barely detected, but weaker
        {{0, 0, 13, 2}, {19, 21}, 10, false},           // no tie
        {{0, 0, 13, 2}, {20.001F, 20.002F}, 10, false}, // stronger in both
        {{0, 0, 13, 6}, {19.999F, 20.001F}, 10, false}, // on neither of its lines
        {{0, 0, 290, 2}, {0, 900.01F}, 900, false},     // out of reach
        {{0, 1, 10, 2}, {0, 900.01F}, 900, false},      // in a channel that is no beam
    };
    for (size_t c = 0; c < COUNT(cases); c++) {
        Detection weak = {{0, 0, 10, 2}, 20, 1, 10};
        Detection one[] = {weak, {cases[c].rival, cases[c].powers[0], 1, cases[c].threshold}};
        Detection other[] = {weak, {cases[c].rival, cases[c].powers[1], 1, cases[c].threshold}};
        Plot plot[] = {{weak.cell, 1, 10, 10, 2, 1}};
        Difference plots = {0};
        difference_add_table(&plots, plan->stages[plan->stage_count - 1].out[0], (Rows[]){finished(plan, plot, 1), {0}},
                             (Rows[]){{one, cases[c].powers[0] > 0 ? 2 : 1}, {other, 2}}, USUAL);
        CHECK(plots.mismatched == !cases[c].excused, "case %zu", c);
    }
}

// A plot that one version has and the other has blanked, 30 dB being the chain's limit.
static void only_rounding_excuses_a_plot_that_one_side_blanks(void **state) {
    (void)state;
    const Plan *plan = plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){2, 18, 300}, CHAIN);
    static const struct {
        int range_bin;
        float power;
        bool excused;
    } cases[] = {{20, 100.01F, true}, {20, 101, false}, {20, 99, false}, {200, 100.01F, false}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        int bin = cases[c].range_bin;
        Detection cells[] = {{{0, 0, 10, 2}, 1e5F, 1, 10}, {{0, 0, bin, 2}, cases[c].power, 1, 10}};
        Plot both[] = {{cells[0].cell, 1, 10, 10, 2, 1}, {cells[1].cell, 1, bin, bin, 2, 1}};
        Difference plots = {0};
        difference_add_table(&plots, plan->stages[plan->stage_count - 1].out[0],
                             (Rows[]){finished(plan, both, 2), {both, 1}}, (Rows[]){{cells, 2}, {cells, 2}}, USUAL);
        assert_int_equal(plots.borderline, cases[c].excused);
        assert_int_equal(plots.failed, !cases[c].excused);
    }
}

// Two cells tie for a peak, and only one of them has the other plot on its cross.
static void a_tie_for_either_peak_excuses_blanking(void **state) {
    (void)state;
    const Plan *plan = plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){2, 18, 300}, CHAIN);
    for (int tie_is_strong = 0; tie_is_strong < 2; tie_is_strong++) {
        float tied = tie_is_strong ? 1e6F : 100, lone = tie_is_strong ? 100 : 1e6F;
        Detection cells[] = {{{0, 0, 10, 2}, tied, 1, 10}, {{0, 0, 10, 3}, tied, 1, 10}, {{0, 0, 30, 4}, lone, 1, 10}};
        Plot apart[] = {{cells[0].cell, 2, 10, 10, 2, 2}, {cells[2].cell, 1, 30, 30, 4, 1}};
        Plot left = tie_is_strong ? (Plot){cells[1].cell, 2, 10, 10, 2, 2} : apart[1];
        Difference plots = {0};
        difference_add_table(&plots, plan->stages[plan->stage_count - 1].out[0],
                             (Rows[]){finished(plan, apart, 2), finished(plan, &left, 1)},
                             (Rows[]){{cells, 3}, {cells, 3}}, USUAL);
        assert_int_equal(plots.borderline, tie_is_strong ? 3 : 1);
        assert_false(plots.failed);
    }
}

// 70 dB of clutter leaves rounding of 1e-3 in amplitude, which is far from a tenth of the noise's power.
static void clutter_does_not_hide_a_wrong_power_cube(void **state) {
    (void)state;
    const Plan *plan = plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){2, 18, 300}, CHAIN);
    const Value *clutter, *power;
    MUST(plan_find(plan, "pulse_compression", &clutter, &error));
    MUST(plan_find(plan, "square_law", &power, &error));
    size_t cells = cube_cells(&power->cube);
    float *right = allocate(cells, sizeof *right), *tested = allocate(cells, sizeof *tested);
    double rms[MAX_VALUES] = {0};
    rms[clutter->index] = 3162;
    rms[power->index] = 6;
    for (int wrong = 0; wrong < 2; wrong++) {
        Difference difference = {0};
        for (size_t cell = 0; cell < cells; cell++) {
            right[cell] = 6;
            tested[cell] = wrong ? 6.6F : 6.005F;
        }
        difference_add_cube(&difference, power, (const void *[]){tested, right}, error_floor(power, plan->stages, rms),
                            0, cube_channels(&power->cube), DEFAULT_RMS_TOLERANCE);
        assert_int_equal(difference.failed, wrong);
    }
}

TESTS(TEST(a_fault_in_the_second_mode_alone_is_found_and_placed_there), TEST(clutter_does_not_hide_a_wrong_power_cube),
      TEST(only_rounding_excuses_a_plot_that_one_side_blanks), TEST(a_tie_for_either_peak_excuses_blanking),
      TEST(a_fault_in_each_stage_is_blamed_on_it), TEST(a_fault_in_a_fused_kernel_is_blamed_on_it),
      TEST(tolerances_can_be_set_but_nan_never_passes), TEST(only_a_borderline_cell_excuses_the_plots_that_it_changes),
      TEST(a_tie_for_the_peak_is_borderline), TEST(a_tie_in_a_split_group_may_move_a_cell),
      TEST(only_rounding_excuses_a_plot_that_one_side_takes_for_a_sidelobe))

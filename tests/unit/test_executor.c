// Schedules, memory and streaming.
#include "pipeline/engine/workers.h"
#include "sim/scene.h"
#include "stages/cfar/detection_table.h"
#include "stages/plots/plot_table.h"
#include "stages/registry.h"
#include "tests/unit/support.h"

#include <string.h>

static const Plan *standard_plan(size_t pulses, size_t samples, const char *cfar) {
    return plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){2, pulses, samples},
                    "{'radar': {'carrier_hz': 1e10, 'sample_rate_hz': 1e6, 'prf_hz': 100, 'bandwidth_hz': 1e6,"
                    " 'pulse_width_s': 5e-5}, 'stages': [{'type': 'pulse_compression'}, {'type': 'mti'},"
                    " {'type': 'mtd'}, {'type': 'square_law'}, {'type': 'cfar' %s}, {'type': 'plots'}]}",
                    cfar);
}

static Request whole_chain(const Plan *plan, const DeviceLimits *limits, size_t cpis) {
    return (Request){0,           plan->stage_count, plan_results(plan, plan->stage_count),
                     SIDE_DEVICE, .limits = limits,  .cpis = cpis};
}

static void expect_steps(const Plan *plan, Request request, const char *expected) {
    Schedule *schedule;
    Error steps = {""};
    MUST(schedule_create(plan, &request, &pool, &schedule, &error));
    for (const Step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++) {
        const char *name;
        MUST(step_name(step, &pool, &name, &error));
        error_append(&steps, "%s%s; ", (const char *[]){"", "up ", "down "}[step->kind], name);
    }
    assert_string_equal(steps.message, expected);
}

static void a_batch_crosses_the_bus_only_where_it_must(void **state) {
    (void)state;
    const Plan *plan = standard_plan(18, 300, "");
    Request request = whole_chain(plan, &device->info.limits, 1);
    expect_steps(plan, request,
                 "up input; pulse_compression; mti + mtd + square_law; cfar; plots; down cfar; down plots; ");
    request.wanted |= value_bit(plan->stages[1].out[0]);
    expect_steps(plan, request,
                 "up input; pulse_compression; mti; mtd + square_law; cfar; plots; down mti; down cfar; down plots; ");
    plan = standard_plan(18, 300, ", 'backend': 'cpu'");
    expect_steps(
        plan, whole_chain(plan, &device->info.limits, 1),
        "up input; pulse_compression; mti + mtd + square_law; down square_law; cfar; up cfar; plots; down plots; ");
}

static void buffers_are_reused_after_their_last_reader(void **state) {
    (void)state;
    const Plan *plan = standard_plan(18, 300, "");
    Request request = whole_chain(plan, NULL, 1);
    Schedule *schedule;
    request.side = SIDE_HOST;
    expect_steps(plan, request, "pulse_compression; mti + mtd + square_law; cfar; plots; ");
    request.no_fuse = true;
    MUST(schedule_create(plan, &request, &pool, &schedule, &error));
    assert_int_equal(schedule->block_count, 5); // the input, two that the four cubes share, and two tables
}

static void the_planned_memory_is_what_is_allocated(void **state) {
    (void)state;
    const Plan *plan = standard_plan(66, 1800, "");
    for (int no_fuse = 0; no_fuse < 2; no_fuse++) {
        Request request = whole_chain(plan, &device->info.limits, 100);
        Schedule *schedule;
        Executor *executor;
        size_t before = device->buffer_bytes;
        request.no_fuse = no_fuse;
        request.batch_cpis = 2;
        MUST(schedule_create(plan, &request, &pool, &schedule, &error));
        MUST(executor_create(schedule, device, UNTIMED, &pool, &executor, &error));
        CHECK_NEAR((double)(device->buffer_bytes - before) / (double)schedule->bytes[SIDE_DEVICE], 1, 0.02);
    }
}

static void batches_shrink_to_fit_the_device(void **state) {
    (void)state;
    const Plan *plan = standard_plan(66, 1800, "");
    DeviceLimits limits = device->info.limits;
    Request request = whole_chain(plan, &limits, 1000000);
    Schedule *schedule;
    size_t cpis[2];
    for (int is_gpu = 0; is_gpu < 2; is_gpu++) {
        limits.is_gpu = is_gpu;
        MUST(schedule_create(plan, &request, &pool, &schedule, &error));
        cpis[is_gpu] = schedule->batch_cpis;
    }
    assert_true(cpis[1] > 4 * cpis[0]);
    limits.memory_bytes = 100 * MIB;
    MUST(schedule_create(plan, &request, &pool, &schedule, &error));
    assert_in_range(schedule->bytes[SIDE_DEVICE], 50 * MIB, 80 * MIB);
    assert_int_equal(schedule->slots, 2);
    limits.memory_bytes = 25 * MIB;
    MUST(schedule_create(plan, &request, &pool, &schedule, &error));
    assert_int_equal(schedule->slots, 1);
    limits.memory_bytes = 10 * MIB;
    assert_int_equal(schedule_create(plan, &request, &pool, &schedule, &error), FAILED);
    assert_non_null(strstr(error.message, "one CPI needs"));
}

typedef struct {
    const Value *value;
    Vector rows;
    size_t overflows;
} Gathered;

static Status gather(void *context, size_t first, const Batch *batch, Error *failure) {
    (void)first;
    Gathered *gathered = context;
    gathered->overflows += batch->overflow_count;
    Rows rows = table_rows(batch->data[gathered->value->index]);
    return vector_append(&gathered->rows, rows.rows, rows.count, gathered->value->table->row_size, &pool, failure);
}

static Status stream(const Plan *plan, const TableType *table, Side side, size_t cpis, size_t batch_cpis,
                     Gathered *gathered) {
    const Cube *cube = &plan->values[0].cube;
    Scene scene = {plan->radar, cpis, cube->channels, cube->rows.length, cube->columns.length, 3, 1};
    Request request = whole_chain(plan, &device->info.limits, cpis);
    Source *source;
    Schedule *schedule;
    Executor *executor;
    request.side = side;
    request.batch_cpis = batch_cpis;
    *gathered = (Gathered){plan_newest_table(plan, table)};
    MUST(scene_source(&scene, &pool, &source, &error));
    MUST(schedule_create(plan, &request, &pool, &schedule, &error));
    MUST(executor_create(schedule, device, TIME_STEPS, &pool, &executor, &error));
    return workers_run(&(Workers){&executor, 1, {{schedule}, 1}}, &(Mode){plan, source, plan->values},
                       &(Sink){gather, NULL, gathered}, &error);
}

// With five CPIs in a batch, the detections outgrow the pinned memory that tables first land in.
static void long_tables_come_back_whole_in_any_batch(void **state) {
    (void)state;
    const Plan *plan = standard_plan(18, 2000, ", 'scale': 1e-20");
    Gathered one, five;
    MUST(stream(plan, &detection_table, SIDE_DEVICE, 7, 1, &one));
    MUST(stream(plan, &detection_table, SIDE_DEVICE, 7, 5, &five));
    assert_int_equal(one.rows.count, 7 * 2 * 16 * 2000);
    assert_int_equal(five.rows.count, one.rows.count);
    assert_memory_equal(one.rows.items, five.rows.items, one.rows.count * sizeof(Detection));
}

// Batches in flight take turns in one table on the host, and threads label a long one in pieces.
static void thousands_of_plots_each_get_their_own_time_and_doppler(void **state) {
    (void)state;
    const Plan *plan = standard_plan(18, 4000, ", 'scale': 2");
    Gathered one, three;
    MUST(stream(plan, &plot_table, SIDE_DEVICE, 7, 1, &one));
    MUST(stream(plan, &plot_table, SIDE_DEVICE, 7, 3, &three));
    const Plot *plots = one.rows.items;
    assert_true(one.rows.count > (size_t)7 * 2000 && plots[one.rows.count - 1].cell.cpi == 6);
    for (const Plot *plot = plots; plot < plots + one.rows.count; plot++) {
        assert_true(plot == plots || cell_compare(plot - 1, plot) < 0);
        assert_true(fabs(plot->time_s - (18 * plot->cell.cpi + 8.5) / 100) < 1e-12);
        // Half a bin is a quotient of floats, which OpenCL gives to 2.5 units in the last place.
        assert_true(fabs(remainder(plot->doppler_hz / 100 * 16 - plot->cell.doppler_bin, 16)) <= 0.5 + 1e-6);
    }
    assert_int_equal(three.rows.count, one.rows.count);
    assert_memory_equal(plots, three.rows.items, one.rows.count * sizeof(Plot));
}

static void the_detection_limit_is_exact_whatever_the_batch(void **state) {
    (void)state;
    for (Side side = 0; side < SIDES; side++) {
        Gathered all;
        size_t counts[6] = {0}, most = 0;
        MUST(stream(standard_plan(18, 300, ", 'scale': 3"), &detection_table, side, COUNT(counts), 0, &all));
        for (size_t d = 0; d < all.rows.count; d++)
            most = max_size(most, ++counts[((Detection *)all.rows.items)[d].cell.cpi]);
        for (size_t batch_cpis = 1; batch_cpis <= COUNT(counts); batch_cpis += 5) {
            for (size_t limit = most - 1; limit <= most; limit++) {
                char settings[64];
                snprintf(settings, sizeof settings, ", 'scale': 3, 'max_detections': %zu", limit);
                Gathered kept;
                MUST(
                    stream(standard_plan(18, 300, settings), &detection_table, side, COUNT(counts), batch_cpis, &kept));
                assert_int_equal(kept.overflows > 0, limit < most);
                assert_int_equal(kept.rows.count, all.rows.count - kept.overflows * most);
            }
        }
    }
}

// Without an event for each kernel, a step lasts until the next one starts.
static void steps_are_timed_whole_with_one_event_each(void **state) {
    (void)state;
    const Plan *plan = standard_plan(18, 300, "");
    Scene scene = {plan->radar, 1, plan->values[0].cube.channels, 18, 300, 3, 1};
    Source *source;
    Runner runner;
    MUST(scene_source(&scene, &pool, &source, &error));
    MUST(runner_create(plan, whole_chain(plan, NULL, 1), device, &pool, &runner, &error));
    MUST(runner_read(&runner, plan->values, source, 0, &error));
    const Span *spans = runner.batch.timeline->spans;
    assert_int_equal(runner.batch.timeline->count, runner.schedule->step_count + 1); // and one for labelling
    assert_string_equal(spans[3].name, "cfar_line");
    assert_true(spans[3].end_s == spans[4].start_s && spans[4].end_s == spans[5].start_s);
}

TESTS(TEST(steps_are_timed_whole_with_one_event_each), TEST(a_batch_crosses_the_bus_only_where_it_must),
      TEST(buffers_are_reused_after_their_last_reader), TEST(the_planned_memory_is_what_is_allocated),
      TEST(batches_shrink_to_fit_the_device), TEST(long_tables_come_back_whole_in_any_batch),
      TEST(thousands_of_plots_each_get_their_own_time_and_doppler),
      TEST(the_detection_limit_is_exact_whatever_the_batch))

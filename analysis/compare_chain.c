#include "analysis/compare_tables.h"

#include "analysis/runner.h"
#include "io/capture/health/health.h"
#include "pipeline/engine/label.h"

#include <stdlib.h>
#include <string.h>

// Several copies of every cube are held at once, so batches are smaller than a run's.
#define BATCH_CELLS ((size_t)1 << 20)

// One step of a run on the device, with the twins of the same stages.
typedef struct {
    const Runner *tested;
    const Step *step;
    Runner twin;                    // fed with the step's own input
    Check *checks[MAX_OUTPUTS + 1]; // one for each of its outputs, and any cube that it keeps
    size_t check_count;
} Trial;

// What compares one mode.
typedef struct {
    const Plan *plan;
    Source *source;
    Comparison *comparison;
    Pool *lasting; // the comparison's
    Runner reference, as_run;
    Runner split[MAX_STAGES]; // each fused group again, with every edge tapped
    size_t split_count;
    Trial trials[2 * MAX_STAGES];
    size_t trial_count;
} Harness;

static size_t stage_index(const Harness *harness, const Stage *stage) {
    return (size_t)(stage - harness->plan->stages);
}

// The same request for other stages, with all their outputs wanted.
static Request every_output(const Harness *harness, Request request, const Stage *stages, size_t count) {
    request.first = stage_index(harness, stages);
    request.end = request.first + count;
    request.wanted = 0;
    for (size_t s = 0; s < count; s++)
        request.wanted |= stage_outputs(&stages[s]);
    return request;
}

static Request on_twins(Request request) {
    request.side = SIDE_HOST;
    request.one_side = request.no_fuse = true;
    request.memory_cap = 0;
    return request;
}

// Modes share a check wherever they fuse the same stages, as they may not if their sizes differ.
static Status find_check(Comparison *comparison, const Step *step, const Value *value, Pool *pool, Check **found,
                         Error *error) {
    const char *method = step->side == SIDE_HOST ? "CPU twin" : step->implementation->method;
    Check *check = comparison->checks, *end = check + comparison->check_count;
    while (check < end && (check->value->index != value->index || check->stages != step->stage_count))
        check++;
    *found = check;
    if (check < end)
        return strstr(check->method, method)
                   ? OK
                   : pool_printf(pool, &check->method, error, "%s; %s", check->method, method);
    comparison->check_count++;
    *check = (Check){.method = method, .value = value, .stages = step->stage_count};
    TRY(value->part ? value_name(value, pool, &check->name, error) : step_name(step, pool, &check->name, error));
    if (value == step->kept)
        TRY(pool_printf(pool, &check->name, error, "%s, kept", value->name));
    return NEW(check->own, 1, pool, error);
}

static int in_chain_order(const void *one, const void *other) {
    const Check *a = one, *b = other;
    size_t first[] = {a->value->producer->out[0]->index, a->stages, a->value->index};
    size_t second[] = {b->value->producer->out[0]->index, b->stages, b->value->index};
    for (size_t k = 0; k < COUNT(first); k++)
        if (first[k] != second[k])
            return first[k] < second[k] ? -1 : 1;
    return 0;
}

static Status add_trial(Harness *harness, const Runner *tested, const Step *step, Request request, Pool *pool,
                        Error *error) {
    Trial *trial = &harness->trials[harness->trial_count++];
    *trial = (Trial){tested, step};
    request = on_twins(every_output(harness, request, step->stages, step->stage_count));
    TRY(runner_create(harness->plan, request, NULL, pool, &trial->twin, error));
    for (Value *const *out = step_last_stage(step)->out; trial->check_count < MAX_OUTPUTS && *out; out++)
        TRY(find_check(harness->comparison, step, *out, harness->lasting, &trial->checks[trial->check_count++], error));
    if (step->kept)
        TRY(find_check(harness->comparison, step, step->kept, harness->lasting, &trial->checks[trial->check_count++],
                       error));
    return OK;
}

static Status add_split_trials(Harness *harness, const Step *group, Request request, Device *device, Pool *pool,
                               Error *error) {
    Runner *split = &harness->split[harness->split_count++];
    TRY(runner_create(harness->plan, every_output(harness, request, group->stages, group->stage_count), device, pool,
                      split, error));
    for (const Step *step = split->schedule->steps; step < split->schedule->steps + split->schedule->step_count; step++)
        if (step->kind == STEP_RUN)
            TRY(add_trial(harness, split, step, request, pool, error));
    return OK;
}

// Tapping only the edges between a plain run's steps leaves its fused kernels as they are. Each fused group also runs
// split, and a batch of all these must fit the device at once.
static Status complete_request(const Harness *harness, Request *request, Error *error) {
    SCOPED Pool scratch = {0};
    Request together[1 + MAX_STAGES], unbounded = *request;
    size_t count = 1;
    Schedule *plain;
    unbounded.memory_cap = 0;
    TRY(schedule_create(harness->plan, &unbounded, &scratch, &plain, error));
    for (const Step *step = plain->steps; step < plain->steps + plain->step_count; step++) {
        request->wanted |= step->kind == STEP_RUN ? stage_outputs(step_last_stage(step)) : 0;
        request->wanted |= step->kept ? value_bit(step->kept) : 0;
        if (step->kind == STEP_RUN && step->stage_count > 1)
            together[count++] = every_output(harness, *request, step->stages, step->stage_count);
    }
    together[0] = *request;
    return schedule_batch_together(harness->plan, together, count, &request->batch_cpis, error);
}

static Status build_harness(Harness *harness, Request request, Device *device, Pool *pool, Error *error) {
    TRY(runner_create(harness->plan, request, device, pool, &harness->as_run, error));

    Request twins =
        on_twins(every_output(harness, request, &harness->plan->stages[request.first], request.end - request.first));
    TRY(runner_create(harness->plan, twins, NULL, pool, &harness->reference, error));
    const Schedule *schedule = harness->as_run.schedule;
    for (const Step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++) {
        if (step->kind == STEP_RUN && step->stage_count > 1)
            TRY(add_split_trials(harness, step, request, device, pool, error));
        if (step->kind == STEP_RUN)
            TRY(add_trial(harness, &harness->as_run, step, request, pool, error));
    }
    return OK;
}

static Status run_devices(Harness *harness, const Batch *input, Error *error) {
    TRY(runner_run(&harness->as_run, input, error));
    for (size_t s = 0; s < harness->split_count; s++)
        TRY(runner_run(&harness->split[s], &harness->as_run.batch, error));
    return OK;
}

static Status run_batch(Harness *harness, const Batch *input, size_t first, Error *error) {
    if (first == 0) // a kernel's first launch may compile it
        TRY(run_devices(harness, input, error));
    TRY(run_devices(harness, input, error));
    TRY(runner_run(&harness->reference, input, error));
    for (Trial *trial = harness->trials; trial < harness->trials + harness->trial_count; trial++) {
        TRY(runner_run(&trial->twin, &trial->tested->batch, error));
        batch_label(&trial->twin.batch);
    }
    batch_label(&harness->reference.batch);
    batch_label(&harness->as_run.batch);
    for (size_t s = 0; s < harness->split_count; s++)
        batch_label(&harness->split[s].batch);
    return OK;
}

static void judge_table(Difference *difference, const Value *value, const Batch *tested, const Batch *reference,
                        TableTolerance tolerance) {
    const Stage *maker = value_origin(value)->producer;
    const Value *source = maker ? maker->in[0] : NULL;
    Rows rows[] = {table_rows(tested->data[value->index]), table_rows(reference->data[value->index])};
    Rows inputs[VERSIONS] = {0};
    // The twin of a stage that only adds to rows has run on the tested rows, and so shares what they were made from.
    for (int v = 0; v < VERSIONS && source && source->table; v++)
        inputs[v] =
            table_rows((v == REFERENCE && reference->data[source->index] ? reference : tested)->data[source->index]);
    difference_add_table(difference, value, rows, inputs, tolerance);
}

static const void *cpi_of(const Batch *batch, const Value *value, size_t cpi) {
    return (const char *)batch->data[value->index] + value_bytes(value, cpi);
}

static void judge_cubes(const Harness *harness, size_t first, size_t cpi) {
    const Plan *plan = harness->plan;
    const Batch *reference = &harness->reference.batch;
    int number = numbering_number(harness->source->cpis, first + cpi);
    double rms[MAX_VALUES] = {0}, tolerance = harness->comparison->tolerances.rms;
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++)
        if (reference->data[value->index] && !value->table && cube_is_float(&value->cube))
            rms[value->index] = cube_rms(&value->cube, cpi_of(reference, value, cpi), value->cube.channels);

    for (const Trial *trial = harness->trials; trial < harness->trials + harness->trial_count; trial++) {
        for (size_t c = 0; c < trial->check_count; c++) {
            Check *check = trial->checks[c];
            const Value *value = &plan->values[check->value->index];
            if (value->table)
                continue;
            Numbering channels = cube_channels(&value->cube);
            const void *tested = cpi_of(&trial->tested->batch, value, cpi);
            difference_add_cube(&check->accumulated, value, (const void *[]){tested, cpi_of(reference, value, cpi)},
                                error_floor(value, plan->stages, rms), number, channels, tolerance);
            difference_add_cube(check->own, value, (const void *[]){tested, cpi_of(&trial->twin.batch, value, cpi)},
                                value->part ? 0 : error_floor(value, trial->step->stages, rms), number, channels,
                                tolerance);
        }
    }
}

static void judge_batch(const Harness *harness, size_t first) {
    Tolerances tolerances = harness->comparison->tolerances;
    for (size_t cpi = 0; cpi < harness->reference.batch.cpis; cpi++)
        judge_cubes(harness, first, cpi);
    for (const Trial *trial = harness->trials; trial < harness->trials + harness->trial_count; trial++) {
        const Batch *tested = &trial->tested->batch;
        Check *check = trial->checks[0];
        const Value *value = &harness->plan->values[check->value->index];
        check->seconds[TESTED] +=
            timeline_step_s(tested->timeline, (size_t)(trial->step - trial->tested->schedule->steps));
        for (size_t s = 0; s < trial->step->stage_count; s++)
            check->seconds[REFERENCE] += timeline_step_s(trial->twin.batch.timeline, s);
        if (value->table) {
            judge_table(&check->accumulated, value, tested, &harness->reference.batch,
                        (TableTolerance){tolerances.borderline, INFINITY});
            judge_table(check->own, value, tested, &trial->twin.batch,
                        (TableTolerance){fmin(tolerances.rms, tolerances.borderline)});
        }
    }
}

static int by_cpi(const void *one, const void *other) {
    const Overflow *a = one, *b = other;
    return (a->cpi > b->cpi) - (a->cpi < b->cpi);
}

static Status note_overflows(Comparison *comparison, Vector *overflows, Pool *pool, Error *error) {
    Error account;
    if (!overflows->count)
        return OK;
    qsort(overflows->items, overflows->count, sizeof(Overflow), by_cpi);
    overflow_describe(comparison->plans[0], (Rows){overflows->items, overflows->count}, &account);
    if (overflows->count == comparison->cpis)
        return FAIL(error, "no CPI is left: %s", account.message);
    return pool_printf(pool, &comparison->note, error, "%s", account.message);
}

static Status raise_objection(Comparison *comparison, const Source *source, Pool *pool, Error *error) {
    Error non_finite;
    if (source_non_finite(source, &non_finite))
        return pool_printf(pool, &comparison->objection, error, "%s", non_finite.message);
    for (size_t c = 0; c < comparison->check_count && !comparison_culprit(comparison); c++)
        if (comparison->checks[c].accumulated.failed)
            return pool_printf(pool, &comparison->objection, error,
                               "each stage is right on its own input, but their rounding adds up to a difference at "
                               "%s. Float32 is too short for this capture's dynamic range, or it has no noise",
                               comparison->checks[c].name);
    return OK;
}

// Adds to the comparison's checks, and to the `overflows` of the twins.
static Status compare_mode(const Mode *mode, Device *device, bool no_fuse, size_t memory_cap, Pool *pool,
                           Comparison *comparison, Vector *overflows, Error *error) {
    SCOPED Pool scratch = {0};
    const Plan *plan = mode->plan;
    const Value *start = mode->start;
    Source *source = mode->source;
    Harness *harness;
    Batch input = {0};
    Request request = {
        .first = plan_stages_before(plan, start),
        .end = plan->stage_count,
        .wanted = plan_results(plan, plan->stage_count),
        .side = SIDE_DEVICE,
        .no_fuse = no_fuse,
        .limits = &device->info.limits,
        .cpis = source->cpis.count,
        .batch_cpis = max_size(BATCH_CELLS / plan_largest_cube(plan), 1),
        .no_overlap = true,
        .memory_cap = memory_cap,
    };
    TRY(NEW(harness, 1, &scratch, error));
    *harness = (Harness){plan, source, comparison, pool};
    TRY(complete_request(harness, &request, error));
    TRY(build_harness(harness, request, device, &scratch, error));
    Cpi *described;
    TRY(NEW(described, request.batch_cpis, &scratch, error));
    input.cpi = described;
    if (!(input.data[start->index] = pool_alloc(&scratch, request.batch_cpis, value_bytes(start, 1), error)))
        return FAILED;

    for (size_t first = 0; first < source->cpis.count; first += input.cpis) {
        input.cpis = min_size(request.batch_cpis, source->cpis.count - first);
        TRY(source_read(source, first, input.cpis, input.data[start->index], error));
        for (size_t c = 0; c < input.cpis; c++)
            described[c] = source_cpi(source, plan, first + c);
        TRY(run_batch(harness, &input, first, error));
        judge_batch(harness, first);
        TRY(vector_append(overflows, harness->reference.batch.overflows, harness->reference.batch.overflow_count,
                          sizeof(Overflow), pool, error));
    }
    return OK;
}

Status compare_chain(const Mode *modes, size_t mode_count, Device *device, bool no_fuse, size_t memory_cap,
                     Tolerances tolerances, Pool *pool, Comparison *comparison, Error *error) {
    const Source *whole = source_whole(modes->source);
    Vector overflows = {0};
    *comparison =
        (Comparison){{device->info.name, "CPU twins"}, tolerances, whole->cpis.count, .listed = whole->listed};
    TRY(NEW(comparison->checks, MAX_FUSED * modes->plan->value_count, pool, error));
    for (size_t m = 0; m < mode_count; m++) {
        const Plan *plan = comparison->plans[m] = modes[m].plan;
        Error place = {""};
        if (mode_count > 1)
            error_set(&place, "CPIs of %zu pulses at %g Hz: ", plan->values[0].cube.cpi_pulses, plan->radar.prf_hz);
        if (modes[m].source->cpis.count)
            TRY_AT(compare_mode(&modes[m], device, no_fuse, memory_cap, pool, comparison, &overflows, error), error,
                   "%s", place.message);
    }
    qsort(comparison->checks, comparison->check_count, sizeof *comparison->checks, in_chain_order);
    TRY(note_overflows(comparison, &overflows, pool, error));
    TRY(raise_objection(comparison, whole, pool, error));
    return compare_ordered(modes, mode_count, device, no_fuse, memory_cap, pool, comparison, error);
}

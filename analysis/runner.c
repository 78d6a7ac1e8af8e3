#include "analysis/runner.h"

#include "pipeline/engine/workers.h"

#include <string.h>

Status runner_create(const Plan *plan, Request request, Device *device, Pool *pool, Runner *runner, Error *error) {
    request.limits = device ? &device->info.limits : NULL;
    request.no_overlap = true;
    TRY(schedule_create(plan, &request, pool, &runner->schedule, error));
    if (request.batch_cpis && runner->schedule->batch_cpis < min_size(request.batch_cpis, request.cpis))
        return FAIL(error, "a batch of %zu CPIs does not fit the device", request.batch_cpis);
    return executor_create(runner->schedule, device, TIME_STEPS, pool, &runner->executor, error);
}

Status runner_run(Runner *runner, const Batch *from, Error *error) {
    const Plan *plan = runner->schedule->plan;
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++)
        if (runner->schedule->inputs & value_bit(value))
            memcpy(executor_input(runner->executor, value), from->data[value->index],
                   value_used_bytes(value, from->data[value->index], from->cpis));
    if (from->cpi)
        memcpy(executor_next_cpis(runner->executor), from->cpi, from->cpis * sizeof *from->cpi);
    TRY(executor_submit(runner->executor, from->cpis, error));
    return executor_collect(runner->executor, &runner->batch, error);
}

Status runner_read(Runner *runner, const Value *input, Source *source, size_t index, Error *error) {
    TRY(executor_read(runner->executor, input, source, index, 1, error));
    TRY(executor_submit(runner->executor, 1, error));
    TRY(executor_collect_labelled(runner->executor, &runner->batch, error));
    if (!runner->batch.overflow_count)
        return OK;
    overflow_describe(runner->schedule->plan, batch_overflows(&runner->batch), error);
    return FAILED;
}

Status run_recording(const Mode *modes, size_t mode_count, Request request, Device *device, WatchedRow *watched,
                     const Sink *sink, Error *error) {
    SCOPED Pool scratch = {0};
    Executor *executors[MAX_MODES];
    Workers workers = {executors, 1, {.count = mode_count}};
    request.modes = mode_count;
    for (size_t m = 0; m < mode_count; m++) {
        Runner runner;
        request.cpis = max_size(modes[m].source->cpis.count, 1);
        TRY(runner_create(modes[m].plan, request, device, &scratch, &runner, error));
        executors[m] = runner.executor;
        workers.schedules.items[m] = runner.schedule;
    }
    TRY(ordered_create(&workers.schedules, &scratch, &workers.ordered, error));
    ordered_watch(workers.ordered, watched);
    TRY(workers_run(&workers, modes, sink, error));
    return workers_flush(&workers, sink, error);
}

static Status gather(void *context, size_t first, const Batch *batch, Error *error) {
    (void)first;
    GatheredTables *self = context;
    const Plan *plan = batch->schedule->plan;
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
        if (!value->table || !(batch->schedule->wanted & value_bit(value)))
            continue;
        Rows rows = table_rows(batch->data[value->index]);
        TRY(vector_append(&self->tables[value->index], rows.rows, rows.count, value->table->row_size, self->pool,
                          error));
    }
    return vector_append(&self->overflows, batch->overflows, batch->overflow_count, sizeof(Overflow), self->pool,
                         error);
}

Sink gathering_sink(GatheredTables *gathered) {
    return (Sink){gather, NULL, gathered};
}

#include "pipeline/engine/executor.h"

#include "pipeline/engine/label.h"
#include "pipeline/engine/overflow_retry.h"
#include "pipeline/engine/slot.h"

struct Executor {
    const Schedule *schedule;
    Slot slots[MAX_SLOTS];
    TableGuesses guesses;
    size_t submitted, collected;
};

Status executor_create(const Schedule *schedule, Device *device, Timing timing, Pool *pool, Executor **executor,
                       Error *error) {
    Executor *self;
    TRY(NEW(self, 1, pool, error));
    self->schedule = schedule;
    for (Slot *slot = self->slots; slot < self->slots + schedule->slots; slot++)
        TRY(slot_create(schedule, device, timing, self->slots, pool, slot, error));
    *executor = self;
    return OK;
}

// Submitting

static Slot *next_slot(Executor *executor) {
    return &executor->slots[executor->submitted % executor->schedule->slots];
}

static Status submit(Executor *executor, ValueSet resident, Error *error) {
    Slot *slot = next_slot(executor);
    timeline_reopen(slot->timeline);
    slot->guesses = executor->guesses;
    TRY(slot_run(slot, resident, error));
    executor->submitted++;
    return OK;
}

const Schedule *executor_schedule(const Executor *executor) {
    return executor->schedule;
}

size_t executor_in_flight(const Executor *executor) {
    return executor->submitted - executor->collected;
}

void *executor_input(const Executor *executor, const Value *value) {
    return executor->slots[executor->submitted % executor->schedule->slots].host[value->index];
}

Timeline *executor_next_timeline(Executor *executor) {
    return timeline_reopen(next_slot(executor)->timeline);
}

Cpi *executor_next_cpis(Executor *executor) {
    return next_slot(executor)->cpi;
}

Status executor_read(Executor *executor, const Value *input, Source *source, size_t first, size_t cpis, Error *error) {
    for (size_t c = 0; c < cpis; c++)
        executor_next_cpis(executor)[c] = source_cpi(source, executor->schedule->plan, first + c);
    return source_read(source, first, cpis, executor_input(executor, input), error);
}

Status executor_submit(Executor *executor, size_t cpis, Error *error) {
    next_slot(executor)->cpis = cpis;
    return submit(executor, 0, error);
}

Status executor_resubmit(Executor *executor, Error *error) {
    return submit(executor, executor->schedule->inputs, error);
}

// Collecting

// Exchanges a CPI's inputs with those of the first.
static void swap_with_first(const Slot *slot, size_t cpi) {
    const Schedule *schedule = slot->schedule;
    Cpi described = slot->cpi[cpi];
    slot->cpi[cpi] = slot->cpi[0];
    slot->cpi[0] = described;
    for (size_t v = 0; v < schedule->plan->value_count; v++) {
        size_t bytes = schedule->inputs >> v & 1 ? value_bytes(&schedule->plan->values[v], 1) : 0;
        char *input = slot->host[v];
        for (size_t b = 0; b < bytes; b++) {
            char first = input[b];
            input[b] = input[cpi * bytes + b];
            input[cpi * bytes + b] = first;
        }
    }
}

// Runs one CPI of a collected batch again, in the place of the first, and untimed.
static Status run_alone(Slot *slot, size_t cpi, Batch *alone, Error *error) {
    size_t cpis = slot->cpis;
    Timeline *timeline = slot->timeline;
    slot->cpis = 1;
    slot->timeline = NULL;
    swap_with_first(slot, cpi);
    Status status = slot_run(slot, 0, error) == OK ? slot_receive(slot, alone, error) : FAILED;
    swap_with_first(slot, cpi);
    slot->cpis = cpis;
    slot->timeline = timeline;
    return status;
}

// One CPI's overflow may have taken its neighbours' room, so each runs again alone, and their tables are joined. The
// first runs last, which leaves the batch's cubes as they were.
static Status run_each_alone(Slot *slot, Batch *batch, Error *error) {
    OverflowRetry *retry;
    double start_s = clock_s();
    pool_release(&slot->retried);
    TRY(overflow_retry_create(slot->schedule, batch->cpis, &slot->retried, &retry, error));
    for (size_t cpi = batch->cpis; cpi-- > 0;) {
        Batch alone = *batch;
        if (batch->cpis > 1)
            TRY(run_alone(slot, cpi, &alone, error));
        slot_widen(slot);
        TRY(overflow_retry_add(retry, cpi, &alone, error));
    }
    timeline_add(slot->timeline, "overflow", LANE_HOST, start_s);
    return overflow_retry_join(retry, batch, error);
}

// Every batch's tables are widened into the first slot's room, which the cache is likely to hold still.
static void label(const Executor *executor, const Slot *slot, Batch *batch) {
    double start_s = clock_s();
    for (size_t v = 0; v < MAX_VALUES; v++)
        if (slot->narrow[v])
            batch->data[v] = executor->slots[0].host[v];
    batch_label_from(batch, slot->narrow);
    timeline_add(slot->timeline, "finish", LANE_HOST, start_s);
}

static Status collect(Executor *executor, bool labelled, Batch *batch, Error *error) {
    const Schedule *schedule = executor->schedule;
    const Value *detections = plan_overflowing(schedule->plan);
    Slot *slot = &executor->slots[executor->collected++ % schedule->slots];
    TRY(slot_receive(slot, batch, error));
    executor->guesses = slot->guesses;
    if (detections && schedule->outputs & ~schedule->inputs & value_bit(detections) &&
        overflow_in(detections, batch->data[detections->index]))
        TRY(run_each_alone(slot, batch, error));
    if (labelled)
        label(executor, slot, batch);
    else
        slot_widen(slot);
    return timeline_settle(slot->timeline, error);
}

Status executor_collect(Executor *executor, Batch *batch, Error *error) {
    return collect(executor, false, batch, error);
}

Status executor_collect_labelled(Executor *executor, Batch *batch, Error *error) {
    return collect(executor, true, batch, error);
}

Status executor_poison(Executor *executor, Error *error) {
    for (size_t s = 0; s < executor->schedule->slots; s++)
        TRY(slot_poison(&executor->slots[s], error));
    return OK;
}

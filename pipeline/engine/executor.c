#include "pipeline/engine/executor.h"

#include "pipeline/engine/overflow_retry.h"

#include <string.h>

// A table's length is not known when its download is enqueued, and pinning room for the longest would be slow. So a
// guess at its length lands in pinned memory at once. A table that proves longer is fetched whole afterwards, into a
// larger staging buffer if need be.
#define FIRST_STAGING_BYTES MIB
#define LEAST_GUESS_BYTES ((size_t)16 << 10)

enum { GUESS_MARGIN = 16 }; // a guess is the last length, and this share more

enum { SPANS_PER_STEP = 24 };

// What one batch in flight has to itself. Slots share nothing on the device, so their queues never wait for each other,
// and one batch's transfers and short kernels run beside another's long ones.
typedef struct {
    Queue queue;
    void *states[MAX_STEPS];
    Buffer blocks[SIDES * MAX_VALUES];
    void *staging[MAX_VALUES];
    size_t staging_bytes[MAX_VALUES], staged_bytes[MAX_VALUES];
    void *host[MAX_VALUES];       // where each value is on the host: its block, or its staging buffer
    cl_event arrival[MAX_VALUES]; // of downloads under way
    size_t cpis;
    Cpi *cpi;
    Timeline *timeline;
    Pool retried; // the tables of the last batch that overflowed
} Slot;

struct Executor {
    const Schedule *schedule;
    Device *device;
    Pool staging_memory;
    Slot slots[MAX_SLOTS];
    size_t guessed_bytes[MAX_VALUES];
    size_t submitted, collected;
};

static Buffer buffer_of(const Executor *executor, const Slot *slot, const Value *value, Side side) {
    int block = value ? executor->schedule->block_of[side][value->index] : NO_BLOCK;
    return block == NO_BLOCK ? (Buffer){0} : slot->blocks[block];
}

// Setting up

static Status allocate_block(const Schedule *schedule, const Block *block, bool pinned, Device *device, Pool *pool,
                             Buffer *buffer, Error *error) {
    size_t bytes = block->bytes * schedule->batch_cpis;
    if (block->side == SIDE_DEVICE)
        return device_buffer(device, bytes, NULL, pool, &buffer->device, error);
    if (pinned)
        return device_pinned(device, bytes, pool, &buffer->host, error);
    return (buffer->host = pool_alloc(pool, bytes, 1, error)) ? OK : FAILED;
}

static Status make_staging(Executor *executor, Slot *slot, const Value *value, size_t bytes, Error *error) {
    size_t v = value->index;
    bytes = min_size(bytes, value_bytes(value, executor->schedule->batch_cpis));
    TRY(device_pinned(executor->device, bytes, &executor->staging_memory, &slot->staging[v], error));
    slot->staging_bytes[v] = bytes;
    return OK;
}

static Status allocate_slot(Executor *executor, Slot *slot, Device *device, Pool *pool, Error *error) {
    const Schedule *schedule = executor->schedule;
    bool pinned[SIDES * MAX_VALUES] = {0};
    for (size_t s = 0; s < schedule->step_count; s++) {
        const Value *value = schedule->steps[s].value;
        if (value && !value->table)
            pinned[schedule->block_of[SIDE_HOST][value->index]] = true;
        else if (value && schedule->steps[s].kind == STEP_DOWNLOAD)
            TRY(make_staging(executor, slot, value, FIRST_STAGING_BYTES, error));
    }
    for (size_t b = 0; b < schedule->block_count; b++) {
        if (slot == executor->slots || block_per_slot(&schedule->blocks[b]))
            TRY(allocate_block(schedule, &schedule->blocks[b], pinned[b], device, pool, &slot->blocks[b], error));
        else
            slot->blocks[b] = executor->slots[0].blocks[b];
    }
    for (size_t v = 0; v < schedule->plan->value_count; v++)
        slot->host[v] = buffer_of(executor, slot, &schedule->plan->values[v], SIDE_HOST).host;
    TRY(NEW(slot->cpi, schedule->batch_cpis, pool, error));
    for (size_t c = 0; c < schedule->batch_cpis; c++)
        slot->cpi[c] = cpi_describe((Cpis){0}, &schedule->plan->values[0].cube, &schedule->plan->radar, (int)c);
    return OK;
}

// Steps on the host run one at a time, so the first slot's states serve all.
static Status prepare_steps(Executor *executor, Slot *slot, Pool *pool, Error *error) {
    const Schedule *schedule = executor->schedule;
    for (size_t s = 0; s < schedule->step_count; s++) {
        const Step *step = &schedule->steps[s];
        const Implementation *implementation = step->implementation;
        Setup setup = {step->stages, step->stage_count, schedule->batch_cpis, executor->device, pool};
        slot->states[s] = executor->slots[0].states[s];
        if (step->kind != STEP_RUN || (step->side == SIDE_HOST && slot != executor->slots))
            continue;
        if (!(slot->states[s] = pool_alloc(pool, 1, implementation->state_size, error)))
            return FAILED;
        if (implementation->prepare)
            TRY_AT(implementation->prepare(slot->states[s], &setup, error), error, "%s: ", step->stages->name);
    }
    return OK;
}

// Runs after the queues have finished.
static void release_slots(void *thing) {
    Executor *executor = thing;
    for (size_t s = 0; s < MAX_SLOTS; s++) {
        for (size_t v = 0; v < MAX_VALUES; v++)
            if (executor->slots[s].arrival[v])
                clReleaseEvent(executor->slots[s].arrival[v]);
        pool_release(&executor->slots[s].retried);
    }
    pool_release(&executor->staging_memory);
}

Status executor_create(const Schedule *schedule, Device *device, Timing timing, Pool *pool, Executor **executor,
                       Error *error) {
    Executor *self;
    TRY(NEW(self, 1, pool, error));
    TRY(pool_hold(pool, self, release_slots, error));
    self->schedule = schedule;
    self->device = device;
    for (Slot *slot = self->slots; slot < self->slots + schedule->slots; slot++) {
        TRY(allocate_slot(self, slot, device, pool, error));
        TRY(prepare_steps(self, slot, pool, error));
        if (timing != UNTIMED)
            TRY(timeline_create(SPANS_PER_STEP * (schedule->step_count + 1), timing, pool, &slot->timeline, error));
        if (schedule->transferred)
            TRY(queue_create(device, timing != UNTIMED, pool, &slot->queue, error));
    }
    *executor = self;
    return OK;
}

// Transfers

static size_t device_row_size(const Value *value) {
    return value->table->device_row_size ? value->table->device_row_size : value->table->row_size;
}

static Status upload(const Executor *executor, Slot *slot, const Value *value, Error *error) {
    void *host = slot->host[value->index];
    cl_mem buffer = buffer_of(executor, slot, value, SIDE_DEVICE).device;
    size_t rows = value->table && value->table->device_row_size ? table_rows(host).count : 0;
    size_t bytes = rows ? sizeof(TableHeader) : value_used_bytes(value, host, slot->cpis);
    cl_event *event = timeline_event(slot->timeline, value->name, LANE_UPLOAD);
    cl_int code = clEnqueueWriteBuffer(slot->queue.handle, buffer, CL_FALSE, 0, bytes, host, 0, NULL, event);
    if (code == CL_SUCCESS && rows)
        code = clEnqueueWriteBufferRect(slot->queue.handle, buffer, CL_FALSE, (size_t[3]){bytes}, (size_t[3]){bytes},
                                        (size_t[3]){device_row_size(value), rows, 1}, device_row_size(value), 0,
                                        value->table->row_size, 0, host, 0, NULL, NULL);
    return opencl_check(code, "uploading", error);
}

static Status read_back(const Executor *executor, Slot *slot, const Value *value, void *host, size_t bytes,
                        Error *error) {
    size_t v = value->index;
    slot->host[v] = host;
    slot->staged_bytes[v] = bytes;
    cl_event *timed = timeline_event(slot->timeline, value->name, LANE_DOWNLOAD);
    TRY(opencl_check(clEnqueueReadBuffer(slot->queue.handle, buffer_of(executor, slot, value, SIDE_DEVICE).device,
                                         CL_FALSE, 0, bytes, host, 0, NULL, &slot->arrival[v]),
                     "downloading", error));
    if (timed)
        clRetainEvent(*timed = slot->arrival[v]);
    return OK;
}

static Status download(const Executor *executor, Slot *slot, const Value *value, Error *error) {
    size_t v = value->index, bytes = value_bytes(value, slot->cpis);
    if (value->table)
        bytes = min_size(min_size(bytes, slot->staging_bytes[v]), executor->guessed_bytes[v] + LEAST_GUESS_BYTES);
    return read_back(executor, slot, value, value->table ? slot->staging[v] : slot->host[v], bytes, error);
}

static Status await_arrival(Slot *slot, const Value *value, Error *error) {
    cl_event *arrival = &slot->arrival[value->index];
    cl_int code = clWaitForEvents(1, arrival);
    clReleaseEvent(*arrival);
    *arrival = NULL;
    return opencl_check(code, "running the chain", error);
}

// Copies a table out of its staging buffer, with room in each row for what the host derives.
static void widen_rows(const Value *value, const TableHeader *from, TableHeader *to) {
    size_t narrow = device_row_size(value), wide = value->table->row_size;
    *to = *from;
#pragma omp parallel for if (from->count > ROWS_WORTH_THREADS)
    for (size_t r = 0; r < from->count; r++) {
        char *row = memcpy((char *)TABLE_ROWS(to) + r * wide, (const char *)(from + 1) + r * narrow, narrow);
        memset(row + narrow, 0, wide - narrow);
    }
}

// Returns once the whole of a value is on the host.
static Status receive(Executor *executor, Slot *slot, const Value *value, Error *error) {
    size_t v = value->index;
    if (!slot->arrival[v])
        return OK;
    TRY(await_arrival(slot, value, error));
    if (!value->table)
        return OK;
    size_t bytes = sizeof(TableHeader) + table_rows(slot->host[v]).count * device_row_size(value);
    executor->guessed_bytes[v] = bytes + bytes / GUESS_MARGIN;
    if (bytes > slot->staging_bytes[v])
        TRY(make_staging(executor, slot, value, 2 * bytes, error));
    if (bytes > slot->staged_bytes[v]) {
        TRY(read_back(executor, slot, value, slot->staging[v], bytes, error));
        TRY(await_arrival(slot, value, error));
    }
    if (value->table->device_row_size) {
        slot->host[v] = buffer_of(executor, slot, value, SIDE_HOST).host;
        widen_rows(value, slot->staging[v], slot->host[v]);
    }
    return OK;
}

// Running

static Status run_step(Executor *executor, Slot *slot, const Step *step, void *state, Error *error) {
    Job job = {.stage = step->stages, .cpis = slot->cpis, .cpi = slot->cpi, .queue = &slot->queue};
    for (size_t i = 0; i < MAX_INPUTS && step->stages->in[i]; i++) {
        const Value *value = step->stages->in[i];
        job.in[i] = buffer_of(executor, slot, value, step->side);
        if (step->side == SIDE_HOST) {
            TRY(receive(executor, slot, value, error));
            job.in[i].host = slot->host[value->index];
        }
    }
    for (size_t o = 0; o < MAX_OUTPUTS; o++)
        job.out[o] = buffer_of(executor, slot, step_last_stage(step)->out[o], step->side);
    job.kept = buffer_of(executor, slot, step->kept, step->side);
    double start_s = clock_s();
    TRY_AT(step->implementation->run(state, &job, error), error, "%s: ", step->stages->name);
    if (step->side == SIDE_HOST)
        timeline_add(slot->timeline, step->stages->name, LANE_HOST, start_s);
    return OK;
}

static Slot *next_slot(Executor *executor) {
    return &executor->slots[executor->submitted % executor->schedule->slots];
}

static Status run_steps(Executor *executor, Slot *slot, ValueSet resident, Error *error) {
    const Schedule *schedule = executor->schedule;
    slot->queue.timeline = slot->timeline;
    for (size_t s = 0; s < schedule->step_count; s++) {
        const Step *step = &schedule->steps[s];
        if (slot->timeline)
            slot->timeline->step = s;
        if (step->kind == STEP_RUN)
            TRY(run_step(executor, slot, step, slot->states[s], error));
        else if (step->kind == STEP_DOWNLOAD)
            TRY(download(executor, slot, step->value, error));
        else if (step->kind == STEP_UPLOAD && !(resident & value_bit(step->value)))
            TRY(upload(executor, slot, step->value, error));
    }
    if (slot->timeline)
        slot->timeline->step = NO_STEP;
    return schedule->transferred ? opencl_check(clFlush(slot->queue.handle), "running the chain", error) : OK;
}

static Status submit(Executor *executor, ValueSet resident, Error *error) {
    executor_next_timeline(executor);
    TRY(run_steps(executor, next_slot(executor), resident, error));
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

static Status receive_batch(Executor *executor, Slot *slot, Batch *batch, Error *error) {
    const Schedule *schedule = executor->schedule;
    *batch = (Batch){.cpis = slot->cpis, .timeline = slot->timeline, .cpi = slot->cpi, .schedule = schedule};
    if (slot->timeline)
        slot->timeline->cpis = slot->cpis;
    for (size_t v = 0; v < schedule->plan->value_count; v++) {
        TRY(receive(executor, slot, &schedule->plan->values[v], error));
        batch->data[v] = (schedule->inputs | schedule->outputs) >> v & 1 ? slot->host[v] : NULL;
    }
    return OK;
}

// Exchanges a CPI's inputs with those of the first.
static void swap_with_first(const Schedule *schedule, const Slot *slot, size_t cpi) {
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
static Status run_alone(Executor *executor, Slot *slot, size_t cpi, Batch *alone, Error *error) {
    size_t cpis = slot->cpis;
    Timeline *timeline = slot->timeline;
    slot->cpis = 1;
    slot->timeline = NULL;
    swap_with_first(executor->schedule, slot, cpi);
    Status status = run_steps(executor, slot, 0, error) == OK ? receive_batch(executor, slot, alone, error) : FAILED;
    swap_with_first(executor->schedule, slot, cpi);
    slot->cpis = cpis;
    slot->timeline = timeline;
    return status;
}

// One CPI's overflow may have taken its neighbours' room, so each runs again alone, and their tables are joined. The
// first runs last, which leaves the batch's cubes as they were.
static Status run_each_alone(Executor *executor, Slot *slot, Batch *batch, Error *error) {
    OverflowRetry *retry;
    double start_s = clock_s();
    pool_release(&slot->retried);
    TRY(overflow_retry_create(executor->schedule, batch->cpis, &slot->retried, &retry, error));
    for (size_t cpi = batch->cpis; cpi-- > 0;) {
        Batch alone = *batch;
        if (batch->cpis > 1)
            TRY(run_alone(executor, slot, cpi, &alone, error));
        TRY(overflow_retry_add(retry, cpi, &alone, error));
    }
    timeline_add(slot->timeline, "overflow", LANE_HOST, start_s);
    return overflow_retry_join(retry, batch, error);
}

Status executor_collect(Executor *executor, Batch *batch, Error *error) {
    const Schedule *schedule = executor->schedule;
    const Value *detections = plan_overflowing(schedule->plan);
    Slot *slot = &executor->slots[executor->collected++ % schedule->slots];
    TRY(receive_batch(executor, slot, batch, error));
    if (detections && schedule->outputs & ~schedule->inputs & value_bit(detections) &&
        overflow_in(detections, batch->data[detections->index]))
        TRY(run_each_alone(executor, slot, batch, error));
    return timeline_settle(slot->timeline, error);
}

Status executor_poison(Executor *executor, Error *error) {
    const Schedule *schedule = executor->schedule;
    const cl_uchar poison = 0xFF; // NaN as a float, and a count that no table can hold
    for (size_t s = 0; s < schedule->slots; s++) {
        for (size_t v = 0; v < schedule->plan->value_count; v++) {
            const Value *value = &schedule->plan->values[v];
            size_t bytes = value_bytes(value, schedule->batch_cpis);
            void *host = buffer_of(executor, &executor->slots[s], value, SIDE_HOST).host;
            cl_mem device = buffer_of(executor, &executor->slots[s], value, SIDE_DEVICE).device;
            if (schedule->inputs & value_bit(value))
                continue;
            if (host)
                memset(host, poison, bytes);
            if (device)
                TRY(opencl_check(
                    clEnqueueFillBuffer(executor->slots[s].queue.handle, device, &poison, 1, 0, bytes, 0, NULL, NULL),
                    "filling a buffer", error));
        }
    }
    return OK;
}

#include "pipeline/engine/slot.h"

#include "pipeline/engine/label.h"

// A table's length is not known when its download is enqueued, and pinning room for the longest would be slow. So a
// guess at its length lands in pinned memory at once. A table that proves longer is fetched whole afterwards, into a
// larger staging buffer if need be.
#define FIRST_STAGING_BYTES MIB
#define LEAST_GUESS_BYTES ((size_t)16 << 10)

enum { GUESS_MARGIN = 16 }; // a guess is the last length, and this share more

enum { SPANS_PER_STEP = 24 };

static Buffer buffer_of(const Slot *slot, const Value *value, Side side) {
    int block = value ? slot->schedule->block_of[side][value->index] : NO_BLOCK;
    return block == NO_BLOCK ? (Buffer){0} : slot->blocks[block];
}

// Setting up

static Status allocate_block(const Slot *slot, const Block *block, bool pinned, Pool *pool, Buffer *buffer,
                             Error *error) {
    size_t bytes = block->bytes * slot->schedule->batch_cpis;
    if (block->side == SIDE_DEVICE)
        return device_buffer(slot->device, bytes, NULL, pool, &buffer->device, error);
    if (pinned)
        return device_pinned(slot->device, bytes, pool, &buffer->host, error);
    return (buffer->host = pool_alloc(pool, bytes, 1, error)) ? OK : FAILED;
}

static Status make_staging(Slot *slot, const Value *value, size_t bytes, Error *error) {
    void *rows;
    bytes = min_size(bytes, value_bytes(value, slot->schedule->batch_cpis));
    TRY(device_pinned(slot->device, bytes, &slot->staging_memory, &rows, error));
    slot->staging[value->index] = (Staging){rows, bytes};
    return OK;
}

static Status allocate(Slot *slot, const Slot *first, Pool *pool, Error *error) {
    const Schedule *schedule = slot->schedule;
    bool pinned[SIDES * MAX_VALUES] = {0};
    for (size_t s = 0; s < schedule->step_count; s++) {
        const Value *value = schedule->steps[s].value;
        if (value && !value->table)
            pinned[schedule->block_of[SIDE_HOST][value->index]] = true;
        else if (value && schedule->steps[s].kind == STEP_DOWNLOAD)
            TRY(make_staging(slot, value, FIRST_STAGING_BYTES, error));
    }
    for (size_t b = 0; b < schedule->block_count; b++) {
        if (slot == first || block_per_slot(&schedule->blocks[b]))
            TRY(allocate_block(slot, &schedule->blocks[b], pinned[b], pool, &slot->blocks[b], error));
        else
            slot->blocks[b] = first->blocks[b];
    }
    for (size_t v = 0; v < schedule->plan->value_count; v++)
        slot->host[v] = buffer_of(slot, &schedule->plan->values[v], SIDE_HOST).host;
    TRY(NEW(slot->cpi, schedule->batch_cpis, pool, error));
    for (size_t c = 0; c < schedule->batch_cpis; c++)
        slot->cpi[c] = cpi_describe((Cpis){0}, &schedule->plan->values[0].cube, &schedule->plan->radar, (int)c);
    return OK;
}

static Status prepare_steps(Slot *slot, const Slot *first, Pool *pool, Error *error) {
    const Schedule *schedule = slot->schedule;
    for (size_t s = 0; s < schedule->step_count; s++) {
        const Step *step = &schedule->steps[s];
        const Implementation *implementation = step->implementation;
        Setup setup = {step->stages, step->stage_count, schedule->batch_cpis, slot->device, pool};
        slot->states[s] = first->states[s];
        if (step->kind != STEP_RUN || (step->side == SIDE_HOST && slot != first))
            continue;
        if (!(slot->states[s] = pool_alloc(pool, 1, implementation->state_size, error)))
            return FAILED;
        if (implementation->prepare)
            TRY_AT(implementation->prepare(slot->states[s], &setup, error), error, "%s: ", step->stages->name);
    }
    return OK;
}

// Runs after the queue has finished.
static void release(void *thing) {
    Slot *slot = thing;
    for (size_t v = 0; v < MAX_VALUES; v++)
        if (slot->arrival[v])
            clReleaseEvent(slot->arrival[v]);
    pool_release(&slot->retried);
    pool_release(&slot->staging_memory);
}

Status slot_create(const Schedule *schedule, Device *device, Timing timing, const Slot *first, Pool *pool, Slot *slot,
                   Error *error) {
    *slot = (Slot){schedule, device};
    TRY(pool_hold(pool, slot, release, error));
    TRY(allocate(slot, first, pool, error));
    TRY(prepare_steps(slot, first, pool, error));
    if (timing != UNTIMED)
        TRY(timeline_create(SPANS_PER_STEP * (schedule->step_count + 1), timing, pool, &slot->timeline, error));
    return schedule->transferred ? queue_create(device, timing != UNTIMED, pool, &slot->queue, error) : OK;
}

// Transfers

static size_t device_row_size(const Value *value) {
    return value->table->device_row_size ? value->table->device_row_size : value->table->row_size;
}

static Status upload(Slot *slot, const Value *value, Error *error) {
    void *host = slot->host[value->index];
    cl_mem buffer = buffer_of(slot, value, SIDE_DEVICE).device;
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

static Status read_back(Slot *slot, const Value *value, void *host, size_t bytes, Error *error) {
    cl_event *arrival = &slot->arrival[value->index];
    cl_event *timed = timeline_event(slot->timeline, value->name, LANE_DOWNLOAD);
    TRY(opencl_check(clEnqueueReadBuffer(slot->queue.handle, buffer_of(slot, value, SIDE_DEVICE).device, CL_FALSE, 0,
                                         bytes, host, 0, NULL, arrival),
                     "downloading", error));
    if (timed)
        clRetainEvent(*timed = *arrival);
    return OK;
}

static Status download(Slot *slot, const Value *value, Error *error) {
    Staging *staging = &slot->staging[value->index];
    size_t bytes = value_bytes(value, slot->cpis), guess = slot->guesses.bytes[value->index] + LEAST_GUESS_BYTES;
    if (!value->table)
        return read_back(slot, value, slot->host[value->index], bytes, error);
    staging->fetched_bytes = min_size(min_size(bytes, staging->room_bytes), guess);
    return read_back(slot, value, staging->rows, staging->fetched_bytes, error);
}

static Status await_arrival(Slot *slot, const Value *value, Error *error) {
    cl_event *arrival = &slot->arrival[value->index];
    cl_int code = clWaitForEvents(1, arrival);
    clReleaseEvent(*arrival);
    *arrival = NULL;
    return opencl_check(code, "running the chain", error);
}

// Returns once the whole of a value is on the host.
static Status receive(Slot *slot, const Value *value, Error *error) {
    size_t v = value->index;
    Staging *staging = &slot->staging[v];
    if (!slot->arrival[v])
        return OK;
    TRY(await_arrival(slot, value, error));
    if (!value->table)
        return OK;
    size_t bytes = sizeof(TableHeader) + staging->rows->count * device_row_size(value);
    slot->guesses.bytes[v] = bytes + bytes / GUESS_MARGIN;
    if (bytes > staging->room_bytes)
        TRY(make_staging(slot, value, 2 * bytes, error));
    if (bytes > staging->fetched_bytes) {
        TRY(read_back(slot, value, staging->rows, bytes, error));
        TRY(await_arrival(slot, value, error));
    }
    if (value->table->device_row_size)
        slot->narrow[v] = staging->rows;
    else
        slot->host[v] = staging->rows;
    return OK;
}

Status slot_receive(Slot *slot, Batch *batch, Error *error) {
    const Schedule *schedule = slot->schedule;
    *batch = (Batch){.cpis = slot->cpis, .timeline = slot->timeline, .cpi = slot->cpi, .schedule = schedule};
    if (slot->timeline)
        slot->timeline->cpis = slot->cpis;
    for (size_t v = 0; v < schedule->plan->value_count; v++) {
        TRY(receive(slot, &schedule->plan->values[v], error));
        batch->data[v] = (schedule->inputs | schedule->outputs) >> v & 1 ? slot->host[v] : NULL;
    }
    return OK;
}

void slot_widen(Slot *slot) {
    const Plan *plan = slot->schedule->plan;
    for (size_t v = 0; v < plan->value_count; v++) {
        if (slot->narrow[v])
            table_widen(plan->values[v].table, slot->narrow[v], slot->host[v]);
        slot->narrow[v] = NULL;
    }
}

// Running

static Status run_step(Slot *slot, const Step *step, void *state, Error *error) {
    Job job = {.stage = step->stages, .cpis = slot->cpis, .cpi = slot->cpi, .queue = &slot->queue};
    for (size_t i = 0; i < MAX_INPUTS && step->stages->in[i]; i++) {
        const Value *value = step->stages->in[i];
        job.in[i] = buffer_of(slot, value, step->side);
        if (step->side == SIDE_HOST) {
            TRY(receive(slot, value, error));
            slot_widen(slot);
            job.in[i].host = slot->host[value->index];
        }
    }
    for (size_t o = 0; o < MAX_OUTPUTS; o++)
        job.out[o] = buffer_of(slot, step_last_stage(step)->out[o], step->side);
    job.kept = buffer_of(slot, step->kept, step->side);
    double start_s = clock_s();
    TRY_AT(step->implementation->run(state, &job, error), error, "%s: ", step->stages->name);
    if (step->side == SIDE_HOST)
        timeline_add(slot->timeline, step->stages->name, LANE_HOST, start_s);
    return OK;
}

Status slot_run(Slot *slot, ValueSet resident, Error *error) {
    const Schedule *schedule = slot->schedule;
    slot->queue.timeline = slot->timeline;
    memset(slot->narrow, 0, sizeof slot->narrow);
    for (size_t s = 0; s < schedule->step_count; s++) {
        const Step *step = &schedule->steps[s];
        if (slot->timeline)
            slot->timeline->step = s;
        if (step->kind == STEP_RUN)
            TRY(run_step(slot, step, slot->states[s], error));
        else if (step->kind == STEP_DOWNLOAD)
            TRY(download(slot, step->value, error));
        else if (step->kind == STEP_UPLOAD && !(resident & value_bit(step->value)))
            TRY(upload(slot, step->value, error));
    }
    if (slot->timeline)
        slot->timeline->step = NO_STEP;
    return schedule->transferred ? opencl_check(clFlush(slot->queue.handle), "running the chain", error) : OK;
}

Status slot_poison(const Slot *slot, Error *error) {
    const Schedule *schedule = slot->schedule;
    const Plan *plan = schedule->plan;
    const cl_uchar poison = 0xFF; // NaN as a float, and a count that no table can hold
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
        size_t bytes = value_bytes(value, schedule->batch_cpis);
        void *host = buffer_of(slot, value, SIDE_HOST).host;
        cl_mem device = buffer_of(slot, value, SIDE_DEVICE).device;
        if (schedule->inputs & value_bit(value))
            continue;
        if (host)
            memset(host, poison, bytes);
        if (device)
            TRY(opencl_check(clEnqueueFillBuffer(slot->queue.handle, device, &poison, 1, 0, bytes, 0, NULL, NULL),
                             "filling a buffer", error));
    }
    return OK;
}

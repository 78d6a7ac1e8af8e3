#include "pipeline/engine/worker.h"

#include <time.h>

enum { PAUSE_NS = 200000 };

// What a block of a strip finds in its margins, its neighbour reports.
static void keep_own_rows(const Batch *batch) {
    const Plan *plan = batch->schedule->plan;
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
        TableHeader *header = batch->data[value->index];
        if (!header || !value->table || !value->cube.strip.in_blocks)
            continue;
        size_t size = value->table->row_size;
        char *rows = TABLE_ROWS(header);
        unsigned kept = 0;
        for (size_t r = 0; r < header->count; r++)
            if (cube_owns(&value->cube, *(Cell *)(rows + r * size)))
                memmove(rows + kept++ * size, rows + r * size, size);
        header->found = header->count = kept;
    }
}

// The batches that are submitted and not collected, which are few enough for any one executor.
typedef struct {
    Task tasks[MAX_SLOTS];
    size_t submitted, collected, most;
} InFlight;

static Status read_batch(Worker *worker, Task task, Error *error) {
    Executor *executor = worker->executors[task.mode];
    double start_s = clock_s();
    TRY(executor_read(executor, worker->modes[task.mode].start, worker->modes[task.mode].source, task.first, task.cpis,
                      error));
    timeline_add(executor_next_timeline(executor), "read", LANE_READ, start_s);
    return OK;
}

// A batch is taken and read under one lock, so that a source that threads share is still read from start to end.
static Status feed(Worker *worker, Dispatcher *dispatcher, InFlight *flight, Task *task, Error *error) {
    pthread_mutex_lock(worker->reading);
    *task = dispatcher->take(dispatcher, worker->number);
    Status status = task->state == TASK_READY ? read_batch(worker, *task, error) : OK;
    pthread_mutex_unlock(worker->reading);
    if (status != OK || task->state != TASK_READY)
        return status;
    flight->tasks[flight->submitted++ % MAX_SLOTS] = *task;
    return executor_submit(worker->executors[task->mode], task->cpis, error);
}

static Status drain(Worker *worker, Dispatcher *dispatcher, InFlight *flight, Error *error) {
    Task task = flight->tasks[flight->collected++ % MAX_SLOTS];
    const Source *source = worker->modes[task.mode].source;
    Batch batch;
    TRY_AT(executor_collect_labelled(worker->executors[task.mode], &batch, error), error,
           "%s, CPIs %d to %d: ", source->path, numbering_number(source->cpis, task.first),
           numbering_number(source->cpis, task.first + task.cpis - 1));
    batch.worker = worker->number;
    keep_own_rows(&batch);
    return dispatcher->give(dispatcher, &batch, error);
}

static Status work(Worker *worker, Dispatcher *dispatcher, Error *error) {
    InFlight flight = {.most = MAX_SLOTS};
    Task task = {TASK_READY};
    for (size_t m = 0; m < worker->mode_count; m++)
        flight.most = min_size(flight.most, executor_schedule(worker->executors[m])->slots);
    while (task.state != TASK_NO_MORE || flight.submitted > flight.collected) {
        if (task.state != TASK_NO_MORE && flight.submitted - flight.collected < flight.most) {
            TRY(feed(worker, dispatcher, &flight, &task, error));
            if (task.state == TASK_READY)
                continue;
        }
        if (flight.submitted > flight.collected)
            TRY(drain(worker, dispatcher, &flight, error));
        else if (task.state == TASK_LATER)
            worker_pause();
    }
    return OK;
}

Status worker_run(Worker *worker, Dispatcher *dispatcher, Error *error) {
    Status status = work(worker, dispatcher, error);
    for (size_t m = 0; m < worker->mode_count; m++)
        while (executor_in_flight(worker->executors[m]))
            (void)executor_collect(worker->executors[m], &(Batch){0}, &(Error){0});
    return status;
}

void worker_pause(void) {
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
}

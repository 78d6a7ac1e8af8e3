// A worker runs batches on one device, reading the next while the last is processed. It takes them from a dispatcher
// and gives the results back, and does not know whether that is in this process or in another.
#pragma once

#include "pipeline/engine/executor.h"

#include <pthread.h>

typedef struct {
    enum { TASK_READY, TASK_LATER, TASK_NO_MORE } state;
    size_t mode, first, cpis; // `first` is an index in that mode's source
} Task;

typedef struct Dispatcher Dispatcher;
struct Dispatcher {
    // Never waits for another worker.
    Task (*take)(Dispatcher *dispatcher, size_t worker);
    // Tables are labelled, and hold only the rows that their CPIs own.
    Status (*give)(Dispatcher *dispatcher, const Batch *batch, Error *error);
};

typedef struct {
    size_t number;
    Executor *const *executors; // by mode
    const Mode *modes;          // the start of each must be its schedule's only input
    size_t mode_count;
    pthread_mutex_t *reading; // shared by all who share the sources
} Worker;

// Works until the dispatcher has no more. Nothing is left in flight, even after a failure.
Status worker_run(Worker *worker, Dispatcher *dispatcher, Error *error);

// The wait before asking again.
void worker_pause(void);

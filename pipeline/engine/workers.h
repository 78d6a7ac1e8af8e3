// The workers of one process: one for each device, each in a thread, with an executor for each mode.
#pragma once

#include "pipeline/engine/collator.h"
#include "pipeline/engine/placement.h"

// Workers in other processes, which are numbered after this one's own.
typedef struct {
    size_t count;
    // Carries their requests and results to the collator until they have all stopped.
    Status (*serve)(void *context, Collator *collator, Error *error);
    void *context;
} RemoteWorkers;

typedef struct {
    Executor **executors; // [worker][mode]
    size_t count;
    Schedules schedules;
    Status (*enter_thread)(Error *error); // what each new thread does first; may be NULL
    RemoteWorkers remote;
    OrderedStages *ordered; // NULL if the chain has none. Their state lasts from one run to the next.
} Workers;

// Opens the placement's devices. Without any, there is one worker on the host.
Status workers_create(const Placement *placement, const Schedules *schedules, Timing timing, Pool *pool,
                      Workers *workers, Error *error);

// Takes the CPIs of every mode to the sink. The calling thread serves the remote workers, or else is the first worker,
// so a single device needs no thread.
Status workers_run(const Workers *workers, const Mode *modes, const Sink *sink, Error *error);

// Ends the recording: writes a last batch of no CPIs, with the rows that ordered stages have held back, and gives their
// warnings. Without such stages it does nothing.
Status workers_flush(const Workers *workers, const Sink *sink, Error *error);

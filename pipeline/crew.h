// A crew is the workers of one process: an executor for each device, all of one schedule, each in a thread.
#pragma once

#include "pipeline/collator.h"
#include "pipeline/placement.h"

// Workers in other processes, which are numbered after the crew's own.
typedef struct {
    size_t count;
    // Carries their requests and parcels to the collator until they have all stopped.
    Status (*serve)(void *context, Collator *collator, Error *error);
    void *context;
} Guests;

typedef struct {
    Executor **executors;
    size_t count;
    Status (*enter_thread)(Error *error); // what each new thread does first; may be NULL
    Guests guests;
} Crew;

// Opens the placement's devices. Without any, the crew is one worker on the host.
Status crew_create(const Placement *placement, const Schedule *schedule, bool timed, Pool *pool, Crew *crew,
                   Error *error);

// Takes the whole source to the sink. The calling thread serves the guests, or else is the first worker, so a single
// device needs no thread.
Status crew_run(const Crew *crew, const Value *input, Source *source, const Sink *sink, Error *error);

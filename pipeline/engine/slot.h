// What one batch in flight has to itself. Slots share nothing on the device, so their queues never wait for each
// other. Only the executor uses this.
#pragma once

#include "pipeline/engine/batch.h"

// How a table comes back from the device.
typedef struct {
    TableHeader *rows; // pinned
    size_t room_bytes, fetched_bytes;
} Staging;

typedef struct {
    size_t bytes[MAX_VALUES];
} TableGuesses;

typedef struct {
    const Schedule *schedule;
    Device *device;
    Queue queue;
    Timeline *timeline;
    void *states[MAX_STEPS];
    Buffer blocks[SIDES * MAX_VALUES];
    Staging staging[MAX_VALUES];
    Pool staging_memory;
    Pool retried; // the tables of the last batch that overflowed
    // Of the present batch:
    size_t cpis;
    Cpi *cpi;
    TableGuesses guesses;                  // at its tables' lengths, and once they have come, at the next batch's
    cl_event arrival[MAX_VALUES];          // of downloads under way
    void *host[MAX_VALUES];                // where each value goes on the host: its block, or its staging buffer
    const TableHeader *narrow[MAX_VALUES]; // tables that have come, but whose rows are yet to be widened into those
} Slot;

// Later slots share the first one's host stages, which run one at a time.
Status slot_create(const Schedule *schedule, Device *device, Timing timing, const Slot *first, Pool *pool, Slot *slot,
                   Error *error);

// Enqueues the device's steps, and runs the host's. The inputs in `resident` are not uploaded.
Status slot_run(Slot *slot, ValueSet resident, Error *error);

// Waits for the batch's results. Those in `narrow` are not yet in the batch.
Status slot_receive(Slot *slot, Batch *batch, Error *error);
void slot_widen(Slot *slot);

Status slot_poison(const Slot *slot, Error *error);

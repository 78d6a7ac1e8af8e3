// A schedule says how a plan runs: on which side and by which implementation each stage does, what crosses the bus,
// where each value lives, and how many CPIs make a batch. Making one touches no device.
#pragma once

#include "pipeline/engine/plan.h"

enum { MAX_STEPS = MAX_STAGES + 2 * MAX_VALUES, MAX_SLOTS = 4 };

typedef struct {
    size_t first, end;          // the stages to run; what they read and do not make is input
    ValueSet wanted;            // the values to hand back
    Side side;                  // for stages that do not name their own
    bool one_side;              // even for those that do
    bool no_fuse;               // take the general path everywhere
    const DeviceLimits *limits; // needed if any stage runs on the device
    size_t cpis;                // that there are to process
    size_t batch_cpis;          // 0: choose
    bool no_overlap;            // one batch at a time, in less memory
    size_t memory_cap;          // bytes on the device, or on the host if no stage runs on one; 0: no cap
    size_t modes;               // whose schedules share that memory equally; 0 is 1
} Request;

// Ordered steps come last. An executor leaves them to ordered_stages.h.
typedef enum { STEP_RUN, STEP_UPLOAD, STEP_DOWNLOAD, STEP_ORDERED } StepKind;

typedef struct {
    StepKind kind;
    const Value *value; // that a transfer moves
    const Stage *stages;
    size_t stage_count;
    Side side;
    const Implementation *implementation;
    char note[200];    // why a better implementation was not taken
    const Value *kept; // NULL, or a cube from within a fused group that it writes too
} Step;

// Memory for one value, or for several whose lives do not overlap.
typedef struct {
    Side side;
    size_t bytes;    // for one CPI
    bool is_outward; // the caller or a transfer touches it, so no other value may use it
} Block;

// Whether each batch in flight has its own.
static inline bool block_per_slot(const Block *block) {
    return block->is_outward || block->side == SIDE_DEVICE;
}

enum { NO_BLOCK = -1 };

typedef struct {
    const Plan *plan;
    Step steps[MAX_STEPS];
    size_t step_count, ordered_count;
    ValueSet inputs, wanted, read;
    ValueSet outputs; // of the executor: those wanted that it can make, and those that ordered stages read
    ValueSet transferred;
    Block blocks[SIDES * MAX_VALUES];
    size_t block_count;
    int block_of[SIDES][MAX_VALUES];
    size_t batch_cpis, slots;
    size_t bytes[SIDES]; // for a whole run
} Schedule;

// One for each mode. They want the same values, but their steps and batches may differ.
typedef struct {
    const Schedule *items[MAX_MODES];
    size_t count;
} Schedules;

// Whether running these stages takes a device.
bool request_needs_device(const Plan *plan, const Request *request);

Status schedule_create(const Plan *plan, const Request *request, Pool *pool, Schedule **schedule, Error *error);

// The largest batch, up to the first request's own, for requests that hold their memory on one device at the same time.
Status schedule_batch_together(const Plan *plan, const Request *requests, size_t count, size_t *cpis, Error *error);

const Stage *step_last_stage(const Step *step);

Lane step_lane(const Step *step);

// The names of the step's stages, joined by " + ", or of the value that it moves.
Status step_name(const Step *step, Pool *pool, const char **name, Error *error);

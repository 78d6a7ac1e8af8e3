// The executor owns a schedule's buffers and queues. Callers fill its inputs, submit them as a batch, and collect
// batches in the same order; while one is on the device, the next can be filled and uploaded.
#pragma once

#include "pipeline/engine/batch.h"
#include "pipeline/engine/mode.h"

typedef struct Executor Executor;

// `device` may be NULL if no stage runs on one.
Status executor_create(const Schedule *schedule, Device *device, Timing timing, Pool *pool, Executor **executor,
                       Error *error);

const Schedule *executor_schedule(const Executor *executor);

// Batches that are submitted and not collected. With as many as the schedule has slots, collect before going on.
size_t executor_in_flight(const Executor *executor);

// Where the next batch's copy of an input goes, and the timeline that it will have.
void *executor_input(const Executor *executor, const Value *value);
Timeline *executor_next_timeline(Executor *executor);

// Where the next batch's CPIs are described. Until that is done, they are the first of a recording without gaps.
Cpi *executor_next_cpis(Executor *executor);

// Reads and describes the next batch, from a source that gives `input`.
Status executor_read(Executor *executor, const Value *input, Source *source, size_t first, size_t cpis, Error *error);

Status executor_submit(Executor *executor, size_t cpis, Error *error);

// Runs the next slot's last batch again, on the inputs that are still on the device.
Status executor_resubmit(Executor *executor, Error *error);

// A CPI that overflows is no failure: the batch lists it, and has the other CPIs' rows whole.
Status executor_collect(Executor *executor, Batch *batch, Error *error);

// The same and batch_label, in one pass over the tables.
Status executor_collect_labelled(Executor *executor, Batch *batch, Error *error);

// Overwrites every buffer but the inputs, so that a check can tell that its results were really written.
Status executor_poison(Executor *executor, Error *error);

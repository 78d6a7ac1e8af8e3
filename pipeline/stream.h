// Takes a source through an executor to a sink, reading the next batch while the last is processed.
#pragma once

#include "pipeline/executor.h"
#include "pipeline/source.h"

typedef struct {
    // `first` is the index in the source of the batch's first CPI. Tables have been through batch_label.
    Status (*write)(void *context, size_t first, const Batch *batch, Error *error);
    // Called once the batch's timeline is complete. May be NULL.
    Status (*done)(void *context, size_t first, const Batch *batch, Error *error);
    void *context;
} Sink;

// The source gives `input`, which must be the schedule's only one.
Status stream_run(Executor *executor, const Value *input, Source *source, const Sink *sink, Error *error);

// Gives the rows of a batch's tables their CPI and channel numbers in the source, and their physical columns.
void batch_label(const Batch *batch, const Schedule *schedule, const Source *source, size_t first);

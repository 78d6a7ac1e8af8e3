// Consecutive CPIs of one mode, and what has been made of them.
#pragma once

#include "pipeline/engine/overflow.h"
#include "pipeline/engine/schedule.h"

// A finished batch. It is valid until its executor is next given or asked for a batch.
typedef struct {
    size_t cpis;
    // The inputs and the wanted values. Until they are labelled, tables count CPIs and channels from the batch's first.
    void *data[MAX_VALUES];
    Timeline *timeline;  // NULL unless the executor is timed
    size_t worker;       // that made it, where several share a run
    Overflow *overflows; // the CPIs that its tables leave out, counted as in them
    size_t overflow_count;
    const Cpi *cpi;           // one for each, all of one mode
    const Schedule *schedule; // of that mode
} Batch;

static inline Cpis cpis_of_batch(const Batch *batch) {
    return (Cpis){batch->cpi, batch->cpis};
}

static inline Rows batch_overflows(const Batch *batch) {
    return (Rows){batch->overflows, batch->overflow_count};
}

// A stream of CPIs that are on the device already, for timing. Each slot of an executor has its own.
#pragma once

#include "pipeline/engine/executor.h"
#include "pipeline/engine/ordered_stages.h"

typedef struct {
    const Schedule *schedule;
    Executor *executor;
    OrderedStages *ordered;
    const Value *exported; // NULL, or a table whose rows are also given the columns that callers get
    Batch last;
} Resident;

// Fills the executor's next batch with the CPIs from `first` on.
typedef Status (*ResidentFill)(const void *context, Executor *executor, size_t first, Error *error);

// Fills and runs every slot once, and then poisons all but the inputs. It is an error if a CPI overflows.
Status resident_create(const Schedule *schedule, Device *device, Timing timing, ResidentFill fill, const void *context,
                       Pool *pool, Resident *resident, Error *error);

// Takes each slot's CPIs through the chain `rounds` times, as a worker would, until the last tables are on the host.
Status resident_run(Resident *resident, size_t rounds, double *seconds, Error *error);

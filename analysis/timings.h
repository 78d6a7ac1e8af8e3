// Where a run's time went.
#pragma once

#include "pipeline/executor.h"
#include "pipeline/json.h"

typedef struct {
    const Schedule *schedule;
    size_t cpis;
    double wall_s;
    double lane_s[LANES], step_s[MAX_STEPS];
} Timings;

void timings_add(Timings *timings, const Batch *batch);

// The lane that was busy longest. Lanes overlap, so this is what bounds the run.
Lane timings_bound(const Timings *timings);

double timings_samples_per_s(const Timings *timings);

// Recorded time over processing time; NAN if the PRF is not known.
double timings_real_time_multiple(const Timings *timings);

Status timings_json(const Timings *timings, Pool *pool, cJSON **json, Error *error);

// What both paths on a device need: the stage's tables, and which sweeps of a batch fall.
#pragma once

#include "kernels/range_fft_records.h"
#include "stages/range_fft/range_fft.h"

typedef struct {
    cl_mem window, leakage, alignment;
} SweepTables;

Status sweep_tables_upload(const Stage *stage, const Setup *setup, SweepTables *tables, Error *error);

static inline size_t sweeps_per_cpi(const Stage *stage) {
    return stage->in[0]->cube.channels * stage->in[0]->cube.rows.length;
}

// Moves on from `batch`, which starts as zeros, to the job's next sweeps that one launch can take. That is all of them,
// unless a triangle's CPIs start falling in no regular pattern. False once there are none.
bool sweep_batch_next(const Stage *stage, const Job *job, SweepBatch *batch);

// Trials of a scene through a chain, in memory, and a sweep of them over the SNR of the scene's first target.
#pragma once

#include "analysis/score.h"
#include "pipeline/engine/plan.h"
#include "run/caller.h"
#include "sim/scene.h"

// The scene has one mode. The plan is for its CPIs, and has plots. With no device, the CPU twins do all the work.
typedef struct {
    const Plan *plan;
    const Scene *scene;
    Device *device;
    size_t trials;        // CPIs, each of which starts the scene again
    const Caller *caller; // who is told of progress
    size_t all_trials;    // of every round
} Trials;

// What the chain adds to the first target's SNR, from one sample to its strongest cell of power.
Status trials_gain_db(const Trials *trials, double *gain_db, Error *error);

// Scores the trials with the first target at this SNR in one sample. Each `round` has its own noise and fluctuation.
Status trials_run(const Trials *trials, double snr_db, size_t round, Pool *pool, Score *score, Error *error);

// For the first target, at this SNR in its cell. NAN if there is no theory for it.
double trials_theory_pd(const Trials *trials, double cell_snr_db);

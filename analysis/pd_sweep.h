// Pd against SNR: a chain is tried on a scene whose first target is set to one level after another.
#pragma once

#include "analysis/sweep.h"

enum { USUAL_TRIALS = 200, MOST_TRIALS = 1000000000, MOST_LEVELS = 1000, MOST_LEVEL_DB = 200 };

// All of it must outlive the sweep.
typedef struct {
    const cJSON *chain, *scene;
    const char *chain_label, *scene_label; // for messages
    List levels_db;                        // in the target's peak cell
    size_t trials;                         // CPIs at each level, in each mode
} SweepRequest;

// Each mode has its own gain, threshold and blind speeds, so each is swept by itself.
typedef struct {
    Scene scene; // in which every CPI is of this mode
    Trials trials;
    double gain_db;
} ModeSweep;

// One level in one mode.
typedef struct {
    double cell_snr_db, sample_snr_db;
    double pd, theory_pd;
    size_t false_plots, trials; // the latter without those that overflowed
    double prf_hz;
    size_t pulses;
} SweepRow;

typedef struct {
    const Caller *caller;
    SweepRequest request;
    ModeSweep modes[MAX_MODES];
    size_t mode_count;
    SweepRow *rows; // [mode][level]
    size_t row_count;
} PdSweep;

Status sweep_plan(const Caller *caller, const SweepRequest *request, Pool *pool, PdSweep **sweep, Error *error);

// Call it once, before any row is measured. `device` is NULL for the twins.
Status sweep_measure_gains(PdSweep *sweep, Device *device, Error *error);

// A row's echoes and noise depend only on the scene and the index, so that chains can be compared on the same samples.
Status sweep_measure_row(PdSweep *sweep, size_t index, Error *error);

// Appends each row to a list, with the name of its curve.
void sweep_add_json(cJSON *list, const PdSweep *sweep, const char *name);

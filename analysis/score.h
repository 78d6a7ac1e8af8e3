// Plots against the truth. A map is one channel of one CPI, and a target has a trial in each map that should show it.
#pragma once

#include "pipeline/base/json.h"
#include "pipeline/model/source.h"
#include "pipeline/model/stage.h"
#include "pipeline/model/truth.h"

typedef struct {
    size_t count;
    double sum, squares;
} Errors;

// An error that is NAN is not counted.
void errors_add(Errors *errors, double error);

// Both are NAN if there are none.
double errors_bias(Errors errors);
double errors_rms(Errors errors);

void errors_add_json(cJSON *object, const char *key, Errors errors);

typedef struct {
    size_t trials, detected;
    Errors range_m, range_rate_mps;              // of the nearest plot, in each trial that has one
    Errors range_cells, range_rate_cells;        // the same, in resolution cells of that trial's mode
    Errors angle_deg, elevation_deg;             // where the plots have measured ones
    Errors angle_bound_deg, elevation_bound_deg; // the Cramer-Rao bounds on those, at each plot's SNR
} TargetScore;

typedef struct {
    Numbering channels;
    bool any_beam; // targets have trials even in beams that point away from them
    size_t target_count;
    TargetScore *targets, all, modes[MAX_MODES];
    size_t maps;
    size_t overflows;   // CPIs of a sweep that had too many detections to be scored
    size_t false_plots; // near no target
    size_t extra_plots; // near a target that has a nearer one, or that belongs to another beam
    // For the map in hand:
    const Value *plots;
    Cpi cpi;
    Truth *tried;
    const Plot **nearest;
} Score;

// An empty score of all channels.
Status score_create(const Value *plots, size_t target_count, Pool *pool, Score *score, Error *error);

// Adds one CPI. `truth` has the rows that cover it, of which a pass has a trial only between the beam's half-power
// points. `plots` may hold other CPIs as well, and `value` is theirs in the plan of the CPI's mode.
void score_cpi(Score *score, const Cpi *cpi, const Value *value, Rows plots, Rows truth);

// Checks that a table of truth is in order of CPI, and that unless it is of passes, each CPI has the same targets.
Status truth_count_targets(Rows truth, size_t *count, Error *error);

// Rows of such a table, among which are all that cover a CPI.
Rows truth_around(Rows truth, const Radar *radar, const Cpi *cpi);

double rate_resolution_mps(const Value *plots);

// NAN for a target that had no trial.
double score_pd(const TargetScore *target);

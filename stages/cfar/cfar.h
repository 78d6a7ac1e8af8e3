// CFAR: a cell is detected when its power exceeds a scale times the noise, as estimated from its training cells by an
// order statistic (OS), their mean (CA), or the greater or smaller of the means of their two halves (GO, SO).
#pragma once

#include "kernels/cfar_rule.h"
#include "pipeline/model/stage.h"

enum { CFAR_MAX_CELLS = 2048 };
enum { CALIBRATION_CORRELATED, CALIBRATION_TEXTBOOK, CALIBRATION_MEASURED };

// A measured background is Gaussian if it gives this rate at the scale that Gaussian noise would.
#define CFAR_REFERENCE_PFA 1e-2
// The cells that a measured scale rests on must be worth this many false alarms.
#define CFAR_LEAST_ALARMS 0.1

// What the tail of a recording's background has shown, in one mode.
typedef struct {
    size_t cells;   // that a scale rests on, on average
    double *scales; // one for each band; 0 where the background is Gaussian
} MeasuredScales;

typedef struct {
    int method, edge, calibration;
    List guard, train;
    size_t rank;
    double pfa, scale;
    List ignore_range_m;
    size_t ignore_doppler_bins, max_detections;
    const struct cJSON *measured;

    CfarRule rule;
    CfarOffset *offsets;
    CfarRow *rows;
    float *factors;   // on the scale, for each column; infinite in one that is ignored
    float *row_gains; // each row's noise power, as a share of the highest
    size_t looks;
    bool follows_stand_in;  // a function does an earlier stage's arithmetic, perhaps not as the plan has it
    List look_powers;       // of the independent looks that those amount to; empty if they are independent and equal
    double nominal_scale;   // of every row, unless calibration gives each its own; then their median
    double reference_scale; // for CFAR_REFERENCE_PFA in Gaussian noise, if the calibration may be measured
    MeasuredScales found;   // none until the recording has been surveyed
    size_t measured_rows;   // whose background is not Gaussian
    double most_rise_db;    // of their scales over those for Gaussian noise
    int main_lobe[2];       // cells that a target reaches to each side, in range and across rows
} Cfar;

enum { CFAR_DETECTIONS, CFAR_NOISE, CFAR_THRESHOLD };

extern const StageType cfar_stage;
extern const Implementation cfar_cpu, cfar_opencl;

// The window

static inline bool cfar_spans_doppler(const CfarRule *rule) {
    return rule->doppler_guard + rule->doppler_train > 0;
}

// The least guard of a planned stage that gives no warning: along range, or across rows for a 2-D window.
static inline int cfar_least_guard(const Cfar *cfar, bool across_rows) {
    return cfar->main_lobe[across_rows];
}

// Fills in the rule's `cells`, and lists them.
Status cfar_list_window(CfarRule *rule, Pool *pool, CfarOffset **offsets, Error *error);

int cfar_edge_column(const CfarRule *rule, int columns, int column, CfarOffset offset);

static inline int cfar_training_column(const CfarRule *rule, int columns, int column, CfarOffset offset) {
    int reach = rule->guard + rule->train;
    return column >= reach && column < columns - reach ? column + offset.columns
                                                       : cfar_edge_column(rule, columns, column, offset);
}

static inline int cfar_training_row(const CfarRule *rule, const Cube *cube, int row, CfarOffset offset) {
    int r = row + offset.rows, rows = (int)cube->rows.length;
    return r < 0 ? r + rule->row_period : r >= rows ? r - rule->row_period : r;
}

static inline float cfar_scale(const Cfar *cfar, int row, int column) {
    return cfar->rows[row].scale * cfar->factors[column];
}

static inline bool cfar_ignores_column(const CfarRule *rule, int column) {
    return column >= rule->ignored_first_column && column < rule->ignored_end_column;
}

static inline bool cfar_ignores(const Cfar *cfar, int row, int column) {
    return isinf(cfar_scale(cfar, row, column)) || cfar_ignores_column(&cfar->rule, column);
}

// The noise estimate of each cell in one row of a map.
void cfar_estimate_row(const Cfar *cfar, const Cube *cube, const float *map, int row, float *noise);

// The same of one cell.
float cfar_estimate_cell(const Cfar *cfar, const Cube *cube, const float *map, int row, int column);

static inline bool cfar_is_measured(const Cfar *cfar) {
    return !isnan(cfar->pfa) && cfar->calibration == CALIBRATION_MEASURED;
}

// Whether the calibration holds only if the functions before it do as the stages that they stand in for.
static inline bool cfar_is_in_doubt(const Cfar *cfar) {
    return cfar->follows_stand_in && !isnan(cfar->pfa) && cfar->calibration == CALIBRATION_CORRELATED;
}

static inline bool cfar_can_extrapolate(const Cfar *cfar) {
    return cfar->pfa * (double)cfar->found.cells >= CFAR_LEAST_ALARMS;
}

// Each Doppler row is a band, with a background of its own. Rows of any other kind are all one band.
static inline size_t cfar_bands(const Cube *cube) {
    return cube->rows.kind == AXIS_DOPPLER ? cube->rows.length : 1;
}

// Fills in `found` from the entry of the "measured" key for the stage's mode, if there is one.
Status cfar_read_measured(Stage *stage, Pool *pool, Error *error);

// Adds such an entry to a list of them.
void cfar_write_measured(const Stage *stage, MeasuredScales found, struct cJSON *modes);

// The thresholds: fills in `rows`, `factors` and `nominal_scale`, and adds to the stage's description.
Status cfar_plan_rows(Stage *stage, Pool *pool, Error *error);

// Textbook theory, for independent cells

// The probability that the noise estimate is below x, in units of a cell's mean noise power.
double cfar_noise_cdf(const Cfar *cfar, double x);

// The estimate's mean, in the same units.
double cfar_noise_mean(const Cfar *cfar);

double cfar_textbook_scale(const Cfar *cfar);

// The power of the scale that the false-alarm probability falls as, there.
double cfar_textbook_steepness(const Cfar *cfar);

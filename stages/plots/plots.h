// Plot extraction: each group of neighbouring detections becomes one report.
#pragma once

#include "kernels/blanking_rule.h"
#include "pipeline/stage.h"

typedef struct {
    size_t range_gap, doppler_gap, min_cells;
    double blanking_db;    // NAN for no blanking
    BlankingRule blanking; // which that gives
} Plots;

enum { PLOTS_DETECTIONS, PLOTS_POWER };

extern const StageType plots_stage;
extern const Implementation plots_cpu, plots_opencl;

BlankingRule blanking_rule(const Cube *cube, double blanking_db);

// Whether two cells are in one map, and near enough in range for one to be a sidelobe of the other.
bool blanking_reaches(const BlankingRule *rule, Cell a, Cell b);

// Whether the plot that peaks at `weak` is taken for a sidelobe of the one that peaks at `strong`.
bool blanks(const BlankingRule *rule, const Detection *strong, const Detection *weak);

// Plot extraction: each group of neighbouring detections becomes one report.
#pragma once

#include "pipeline/stage.h"

typedef struct {
    size_t range_gap, doppler_gap, min_cells;
} Plots;

enum { PLOTS_DETECTIONS, PLOTS_POWER };

extern const StageType plots_stage;
extern const Implementation plots_cpu, plots_opencl;

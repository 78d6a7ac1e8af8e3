// Ordered-statistic CFAR along range: a cell is detected when its power exceeds scale times the rank-th smallest of
// its training cells.
#pragma once

#include "kernels/cfar_rule.h"
#include "pipeline/stage.h"

typedef struct {
    int method, edge, calibration;
    size_t guard, train, rank;
    double pfa, scale;
    List ignore_range_m;
    size_t ignore_doppler_bins, max_detections;
    CfarRule rule;
} Cfar;

enum { CFAR_DETECTIONS, CFAR_NOISE, CFAR_THRESHOLD };

extern const StageType cfar_stage;
extern const Implementation cfar_cpu, cfar_opencl;

// The column of a cell's training cell number `slot`, from 0 to 2 train - 1.
int cfar_training_column(const CfarRule *rule, int columns, int column, int slot);

bool cfar_ignores(const CfarRule *rule, int row, int column);

// The scale that gives `pfa` when all cells are independent and exponentially distributed.
double os_scale(size_t cells, size_t rank, double pfa);

// The mean of the rank-th smallest of such cells, when their own mean is 1.
double os_mean(size_t cells, size_t rank);

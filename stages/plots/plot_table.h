// The table of plots.
#pragma once

#include "pipeline/model/antenna_array.h"
#include "pipeline/model/stage.h"

extern const TableType plot_table;

// Its other forms, for plots whose directions have been measured. Files and callers also get their x_m and y_m, and
// z_m with an elevation.
extern const TableType plot_table_with_angles, plot_table_with_elevations;

static inline bool plots_have_elevations(const Value *plots) {
    return plots->table == &plot_table_with_elevations;
}

static inline bool plots_have_angles(const Value *plots) {
    return plots->table == &plot_table_with_angles || plots_have_elevations(plots);
}

static inline Direction plot_direction(const Value *plots, const Plot *plot) {
    return direction_of(plot->angle_deg, plots_have_elevations(plots) ? plot->elevation_deg : 0);
}

// A plot whose `arrival` explains less of its cell than this, where noise cannot be why, is flagged.
#define GOOD_ANGLE_FIT 0.9

// Plots must be the same, but for those that borderline detections touch, for peaks that tie to within the tolerance,
// and for those that are as near to being dropped. Plots that border on each other may share their cells differently.
void plots_compare(const TablePair *pair, Difference *difference);

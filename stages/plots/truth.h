// Matching plots with a simulation's truth. `plots` is the value that the plots come from, in the plan of their mode.
#pragma once

#include "pipeline/model/antenna_array.h"
#include "pipeline/model/stage.h"
#include "pipeline/model/truth.h"

// Resolution cells, which windows and padding do not change: c / 2B (or a plain pulse's length), and PRF / pulses.
double range_resolution_m(const Value *plots);
double doppler_resolution_hz(const Value *plots);

typedef struct {
    double range_m, doppler_hz; // Doppler is NAN in a chain that does not measure it
} PlotError;

// From the target's true range, and from its Doppler as that folds.
PlotError plot_error(const Value *plots, const Plot *plot, const Truth *truth);

// How far a plot's peak is from the target's echo, in resolution cells, or in bins along an axis whose bins are
// coarser.
double plot_distance(const Value *plots, const Plot *plot, const Truth *truth);

// Whether a plot is of a CPI that the row covers, and at a distance of two at most.
bool plot_near_truth(const Value *plots, const Plot *plot, const Truth *truth);

// The nearest such target, or NULL.
const Truth *truth_for_plot(const Value *plots, const Plot *plot, Rows truth);

// Whether a target should show in this channel: it should, unless another beam points nearer to it.
bool truth_in_channel(const Cube *cube, int channel, const Truth *truth);

// A target's direction. An array that is not planar sees a raised one at the angle of its cone.
Direction truth_direction(const Truth *truth, bool planar);

// Matching plots with a simulation's truth.
#pragma once

#include "pipeline/cube.h"
#include "pipeline/table.h"

// Whether a plot lies within two bins of a target, in range and in folded Doppler.
bool plot_near_truth(const Cube *cube, const Plot *plot, const Truth *truth);

// The nearest such target of the plot's CPI, or NULL.
const Truth *truth_for_plot(const Cube *cube, const Plot *plot, Rows truth);

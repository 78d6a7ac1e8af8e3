// Direction finding: the maximum-likelihood direction of one echo in white noise is the one whose steering vector a
// takes the most of the cell y, so the stage maximises
//
//     fit(u, w) = |sum over channels of conj(a[c]) y[c]|^2 / (channels x sum of |y[c]|^2)
//
// first over a coarse grid, and then by Newton's method from each grid point that may be beside the highest peak.
#pragma once

#include "kernels/angle_records.h"
#include "pipeline/model/antenna_array.h"
#include "stages/plots/plot_table.h"

typedef struct {
    Matrix calibration;
    double max_angle_deg, max_elevation_deg;
    size_t doppler_span;

    AngleRule rule;
    AngleChannel *channels;
    float offsets[TILT_STEPS + 1]; // of a target from its Doppler bin, at each step of tilt from 0
    GridPoint *grid;
    Aperture aperture; // of the channels that take part
} Angle;

enum { ANGLE_PLOTS, ANGLE_IQ };
enum { MAX_DOPPLER_SPAN = 64 };

extern const StageType angle_stage;
extern const Implementation angle_cpu, angle_opencl;

// Fills in the rule's part about Doppler.
void angle_plan_doppler(Stage *stage, const AntennaArray *array);

// The bound on a plot's error in elevation, which is in proportion to that in angle. `plots` must have elevations.
double plot_sigma_elevation_deg(const Value *plots, const Plot *plot);

// Clutter is a scatterer in every range cell, which echoes the transmitted pulse. From pulse to pulse its reflectivity
// is a sum of spectral lines with Gaussian random amplitudes (the speckle), times a fixed amplitude (the texture).
#pragma once

#include "sim/geometry.h"

typedef struct {
    size_t first, end; // its cells
    float *amplitudes; // for each cell of the field
    size_t lines;
    float complex *tones; // [pulse][line]: each line's phasor, times the root of its share of the power
    bool diffuse;         // each channel has its own speckle
    double channel_turns;
} Patch;

// Cells start a pulse's length before the first sample, since echoes from there reach it: the leading edge of cell j is
// at sample j - (pulse_length - 1).
typedef struct {
    size_t cells, pulse_length;
    float complex *pulse;
    Patch *patches;
} ClutterField;

// All that both twins need and that does not change from CPI to CPI. Without clutter it has no cells.
Status clutter_design(const Scene *scene, Pool *pool, ClutterField *field, Error *error);

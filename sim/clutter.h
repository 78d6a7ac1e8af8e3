// Clutter is a scatterer in every range cell, which echoes the transmitted pulse. From pulse to pulse its reflectivity
// is a sum of spectral lines with Gaussian random amplitudes (the speckle), times an amplitude that lasts for the CPI:
// that of the ground's texture, as the beam weighs it.
#pragma once

#include "sim/beam.h"
#include "sim/geometry.h"

typedef struct {
    size_t first, end;  // its cells of the ground
    double *powers;     // the mean of each of those
    size_t run, runs;   // the cells that share a value of the texture, and how many values that makes
    size_t wedges;      // the equal parts of its sector that have a texture of their own
    double *texture;    // [wedge][run], of mean 1
    double *seen;       // room for a value for each run
    BeamIntegral *beam; // NULL if it is the same at every azimuth
    size_t lines;
    float complex *tones; // [slot][line]: each line's phasor, times the root of its share of the power
    bool diffuse;         // each channel has its own speckle
} Patch;

// Cells start a pulse's length before the first sample, since echoes from there reach it: the leading edge of cell j is
// at sample j - (pulse_length - 1). The ground has more cells than a row where its echoes come back after later pulses.
// Trip t is the echo of the pulse t before the row's own. Dechirped samples have no pulse: cell j is j steps of
// sim/dechirp.h away, and its beat fills the row.
typedef struct {
    size_t cells, pulse_length;
    size_t ground_cells, trips;
    float complex *pulse;
    Patch *patches;
} ClutterField;

// Whether the patch differs from one azimuth to another, so that it needs a beam.
bool clutter_has_azimuth(const Scene *scene, const Clutter *clutter);

// Gives the scene the point scatterers of all its patches.
Status clutter_place_points(Scene *scene, Pool *pool, Error *error);

// All that both twins need and that does not change from CPI to CPI. Without clutter it has no cells.
Status clutter_design(const Scene *scene, Pool *pool, ClutterField *field, Error *error);

// A patch's amplitude in each cell of the ground, in one CPI. The cells outside it are left as they are.
void clutter_amplitudes(const Scene *scene, const ClutterField *field, size_t index, const SceneCpi *cpi,
                        float *amplitudes);

// Cell j of a row holds the ground's cell j + shifts[pulse][trip]. The shift is `ground_cells` where there is none.
void clutter_shifts(const Scene *scene, const ClutterField *field, const SceneCpi *cpi, uint32_t *shifts);

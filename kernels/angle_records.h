// What the search for a plot's direction is given. This file is C and OpenCL C at once.
#pragma once

// A channel that takes part.
typedef struct {
    unsigned index;       // of its map in the cube
    float calibration[2]; // real and imaginary
    float x, z;           // in wavelengths from the array's centre, such that an echo's phase is 2 pi (x u + z w)
    float delay_s;        // of its transmitter's turn
} AngleChannel;

typedef struct {
    float u, w;
} GridPoint;

enum { TILT_STEPS = 32 };

typedef struct {
    unsigned channels, grid_points;
    unsigned dopplers; // that are tried for each plot, a PRF apart
    float sin_max_angle, sin_max_elevation;
    float step_u, step_w; // of the grid; the latter is 0 for a linear array
    float grid_share;     // of a peak's fit, that its nearest grid point has at least
    float bin_hz, prf_hz; // 0 where there is no motion to undo
    float lowest_bin;     // that of Doppler -PRF / 2
    float noise_scale;    // from the noise in the plots' map to that in a calibrated channel
    float noise_limit;    // that the noise left over from a fit seldom passes, in units of one channel's
    float good_fit;
    // A cell's tilt is (the row above - the row below) / its own, once `row_turn` has brought the first into phase and
    // its conjugate the second. It tells how far the target's Doppler is from the bin's.
    float row_turn[2], tilt_step; // the latter is 0 where the plot's own Doppler must do
} AngleRule;

// Directions that an array cannot tell apart fit equally well. A fit counts for this much less at 90 degrees than at
// broadside, so that it is not rounding that chooses between them.
#define BROADSIDE_PREFERENCE 0.005f

// A folded Doppler is believed only if it explains this much more of a cell: in units of one channel's noise, as a
// share of the cell, and as a share of what the plot's own Doppler leaves unexplained.
#define FOLD_GAIN_OVER_NOISE 8
#define FOLD_GAIN_OF_CELL 0.01f
#define FOLD_GAIN_OF_REST (2 / 3.0f)

// Newton's method stops after this many steps, or at one that is this small a share of the grid's.
#define MOST_NEWTON_STEPS 10
#define LEAST_NEWTON_STEP 1e-3f

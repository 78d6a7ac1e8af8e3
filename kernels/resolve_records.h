// What both twins of `plots` need to tell targets from sidelobes, and to measure the noise. This file is C and OpenCL C
// at once.
#pragma once

enum { ALONG_RANGE, ALONG_ROWS, MAP_AXES };

// An envelope bounds a target's amplitude along one axis, as a share of its peak cell's. It is a table for lags from
// -reach to reach. Where the response depends on the target's place, further tables follow the first.
typedef struct {
    int length, period;      // cells on the axis, and the lag at which the response repeats, or 0
    int reach;               // lags beyond this are clear
    int first_varied, share; // from this cell on, each `share` cells have a table of their own
    unsigned assumed;        // the chain has no filter along this axis, so the envelope is only a guess
} EnvelopeShape;

// A peak stands clear if, on every way to a stronger cell, its amplitude first falls to this share, and by this share
// of its threshold's.
#define VALLEY_SHARE 0.7f
#define VALLEY_DEPTH 0.5f
enum { LONGEST_WAY = 64 };

// Noise on top of a sidelobe is allowed this share of the threshold's amplitude.
#define NOISE_MARGIN 0.75f

// A sidelobe under this share of a peak's amplitude counts for nothing.
#define LEAST_SIDELOBE (1.0f / 32)

// Each row has its own threshold, so a masked target may be detected only on its flank, this many rows from its peak.
enum { LONGEST_FLANK = 4 };

// Power this far under a map's strongest cell is rounding error.
#define ROUNDING_SHARE 1e-12f

// The detections that a work-group takes at a time. Short tiles spread a short table over the device. Long ones share
// the search of their surroundings among more.
enum { SHORTEST_RESOLVE_TILE = 32, LONGEST_RESOLVE_TILE = 256 };

typedef struct {
    EnvelopeShape along[MAP_AXES];
    int gap[MAP_AXES];                            // within which a stronger cell always takes a peak into its plot
    int ignored_first_column, ignored_end_column; // where the detector does not look
    int ignored_doppler_bins;                     // likewise to each side of zero Doppler, or -1
    unsigned has_unwatched[MAP_AXES]; // cells that it ignores, or that lie across the ends of a row that wraps
    float least_noise_share;          // of a map's noisiest zone; less power is rounding error too
} ResolveRule;

// The clutter around a plot is the mean of a few cells to each side in range, in the row where that is highest. Cells
// are off the plot's main lobe on both axes, so its own sidelobes hardly count.
enum { CLUTTER_CELLS = 4, CLUTTER_ROWS = 32 };

typedef struct {
    int columns[CLUTTER_CELLS]; // from the peak's
    int own_rows;               // rows nearer than this to the peak's are left out
    int row_step;               // from zero Doppler, so that at most CLUTTER_ROWS are read; 0 to measure nothing
} ClutterRule;

// The noise floor is measured in zones of range, from a lattice of cells in each.
enum { MAX_ZONES = 8, FLOOR_SAMPLES = 512, FLOOR_PASSES = 4 };

typedef struct {
    unsigned offset; // from the zone's first cell
    float weight;    // 1 over its row's noise gain
} FloorSample;

typedef struct {
    unsigned zones, zone_columns;
    // Levels of noise whose mean is 1: that which a third of it lies under, that which 99% does, and the median of
    // those.
    float third, cut, median;
} FloorRule;

typedef struct {
    float noise;     // the mean in a row whose gain is 1, or 0 if no cell shows it
    float strongest; // of the lattice and the detections
} Zone;

// A CFAR detector as host and device both read it. This file is C and OpenCL C at once.
#pragma once

enum { CFAR_OS, CFAR_CA, CFAR_GO, CFAR_SO };
enum { EDGE_SHIFT, EDGE_MIRROR, EDGE_COPY, EDGE_WRAP };

// A work-item screens a few blocks of neighbouring cells. A block's length is odd, so that neighbouring items read
// different banks of local memory.
enum { CFAR_BLOCK = 5, CFAR_ITEM_BLOCKS = 4, CFAR_ITEM_MARKS = 128 };

// Blocks that start in the same stretch of a row are screened at the same scale.
enum { CFAR_STRETCH = 16 };

typedef struct {
    int method, edge;
    int guard, train, doppler_guard, doppler_train; // on each side
    int cells, rank;
    float share;                                  // of each cell in a mean
    int ignored_first_column, ignored_end_column; // nothing is detected from the first up to, but not at, the end
    // A training row beyond the map is taken this many rows back: Doppler wraps, and in azimuth the window shifts.
    int row_period;
} CfarRule;

// From a cell to one of its training cells. A window lists them by range and then Doppler, so that its first half is
// the nearer one.
typedef struct __attribute__((aligned(8))) {
    int rows, columns;
} CfarOffset;

// A window has a form for each column within its reach of a row's start, one for the middle, and likewise for the end.
// A device has each slot's offsets in all of them, side by side.
#define CFAR_WINDOW_FORMS(rule) (2 * ((rule).guard + (rule).train) + 1)

// A training cell counts as its power times its own row's `weight`. The estimate from those, times the tested row's
// `gain`, is the noise.
typedef struct {
    float weight, gain;
    float scale; // infinite in a row that is ignored; each column has a factor on it, which is 1 but near the ends
} CfarRow;

// The cells that a work-group searches, and the halo that it loads with them.
typedef struct {
    unsigned rows, row_blocks; // a power of two each
    unsigned pitch;            // floats in a row, with the halo
    int samples[2];            // training cells that screen a block, of the nearer half and of the farther
    unsigned end_shift;        // one group in 1 << end_shift also tests cells at the ends of rows
} CfarTile;

// A cell's training window, and the noise estimates that need no sort. Sums run in the window's order and are never
// contracted, so that every kernel, and the CPU twin, gets the same bits.
#pragma once
#include "kernels/cfar_rule.h"
#include "kernels/map.cl"

#pragma OPENCL FP_CONTRACT OFF

// The arguments that every kernel with a window starts with. Helpers take them plain, since Oclgrind cannot run what
// an inlined `restrict` leaves behind.
#define DETECTOR_OF(qualifier)                                                                                         \
    global const float *qualifier power, MapShape shape, CfarRule rule, global const CfarOffset *qualifier offsets,    \
        global const CfarRow *qualifier rows, global const float *qualifier factors
#define DETECTOR_ARGUMENTS DETECTOR_OF(restrict)
#define DETECTOR power, shape, rule, offsets, rows, factors

typedef struct {
    global const float *map;
    global const CfarOffset *offsets;
    global const CfarRow *rows;
    global const float *factors;
    CfarRule rule;
    int row_count, column_count, row, column;
    bool in_tile; // its weighted cells are read from local memory, at `tile_offsets` from `centre`
    local const float *centre;
    constant int *tile_offsets;
} Window;

#define WINDOW_AT(offset) window_at(DETECTOR, offset)

INLINE Window window_at(DETECTOR_OF(), uint offset) {
    uint line = offset / shape.columns, row = line % shape.rows, column = offset % shape.columns;
    uint reach = rule.guard + rule.train, form = min(column, reach) + sub_sat(column + reach + 1, shape.columns);
    return (Window){power + (line - row) * shape.columns,
                    offsets + form,
                    rows,
                    factors,
                    rule,
                    shape.rows,
                    shape.columns,
                    row,
                    column};
}

INLINE bool near_an_end(CfarRule rule, uint columns, uint column) {
    uint reach = rule.guard + rule.train;
    return column < reach || column >= columns - reach;
}

// Of a cell `down` rows from the window's own. A NaN counts as infinite.
INLINE float weighted_power(const Window *w, int down, int column) {
    int row = w->row + down;
    row += row < 0 ? w->rule.row_period : row >= w->row_count ? -w->rule.row_period : 0;
    return fmin(w->rows[row].weight * w->map[row * w->column_count + column], INFINITY);
}

// Training cells are fetched a few at a time, so that a work-item waits for memory once for them all.
#define AT_ONCE 8
#define EACH_SLOT(k) UNROLL for (int k = 0; k < AT_ONCE; k++)

// Those of slots `first`, `first + stride` and so on. Slots past the last repeat it.
INLINE void training_values(const Window *w, int first, int stride, float *values) {
    EACH_SLOT(k) {
        int slot = min(first + k * stride, w->rule.cells - 1);
        if (w->in_tile) {
            values[k] = fmin(w->centre[w->tile_offsets[slot]], INFINITY);
        } else {
            CfarOffset at = w->offsets[slot * CFAR_WINDOW_FORMS(w->rule)];
            values[k] = weighted_power(w, at.rows, w->column + at.columns);
        }
    }
}

INLINE float mean_of_halves(CfarRule rule, float nearer, float farther) {
    return rule.share * (rule.method == CFAR_CA   ? nearer + farther
                         : rule.method == CFAR_GO ? fmax(nearer, farther)
                                                  : fmin(nearer, farther));
}

// Each cell sums its own window. A running sum would be cheaper, but keeps the rounding of every strong target that it
// has passed.
INLINE float mean_estimate(const Window *w) {
    float nearer = 0, farther = 0, values[AT_ONCE];
    for (int first = 0; first < w->rule.cells; first += AT_ONCE) {
        training_values(w, first, 1, values);
        EACH_SLOT(k) {
            nearer += first + k < w->rule.cells / 2 ? values[k] : 0;
            farther += first + k >= w->rule.cells / 2 && first + k < w->rule.cells ? values[k] : 0;
        }
    }
    return mean_of_halves(w->rule, nearer, farther);
}

INLINE float noise_from(const Window *w, float estimate) {
    return w->rows[w->row].gain * estimate;
}

INLINE float scale_of(const Window *w) {
    return w->rows[w->row].scale * w->factors[w->column];
}

INLINE bool ignored(const Window *w) {
    return isinf(scale_of(w)) || (w->column >= w->rule.ignored_first_column && w->column < w->rule.ignored_end_column);
}

INLINE float threshold_from(const Window *w, float estimate) {
    return scale_of(w) * noise_from(w, estimate);
}

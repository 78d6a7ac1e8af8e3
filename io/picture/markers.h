// Detections, plots and truth, placed on a map and drawn over it.
#pragma once

#include "io/picture/canvas.h"

// In the order that they are drawn.
typedef enum { MARKER_DETECTION, MARKER_TRUTH, MARKER_PLOT, MARKER_KINDS } MarkerKind;

// Cell centres lie at whole numbers. `row` is NAN on a map that has no axis for it, as for a plot before the MTD.
typedef struct {
    double column, row;
    double strength;
    int peak_row; // of a detection or a plot, where `row` is known
} Marker;

// A Vector of Marker for each kind.
typedef struct {
    Vector of[MARKER_KINDS];
} Markers;

// What lies on one map of `value`. Detections are marked only where they are the value.
Status markers_find(const Result *result, const Value *value, int cpi, int channel, Pool *pool, Markers *markers,
                    Error *error);

// An index on an axis that wraps, brought into the span of its cells.
double wrap_row(const Axis *rows, double row);

// Plots and truth are hollow, so that they leave their cell in view.
void marker_draw(const Canvas *canvas, MarkerKind kind, double x, double y);

// A pointer from the top of the frame, for a marker of which only the range is known.
void marker_draw_range(const Canvas *canvas, MarkerKind kind, double x);

// How many markers of a kind were drawn, and in which of the two ways.
typedef struct {
    size_t count;
    bool by_range;
} Tally;

// These add an entry at `x` on the line below the frame, and move `x` on.
void legend_markers(const Canvas *canvas, double *x, const Tally tallies[MARKER_KINDS]);
void legend_swatch(const Canvas *canvas, double *x, Colour colour, double height, const char *label);

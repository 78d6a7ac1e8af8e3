// The picture of one map of a cube: the whole map, or a cut along range.
#pragma once

#include "view/picture/kind.h"
#include "view/picture/symbols.h"

extern const PictureKind figure_picture;

// A request with its defaults settled and its map read.
typedef struct {
    const PictureRequest *request; // whose results are those of the CPI's mode
    const Value *named;            // what the user asked for
    const Value *shown;            // the cube that shows it
    int cpi, channel;
    Cube cube;            // of `shown`, as it is in this CPI
    Extent rows, columns; // in view
    Levels levels;
    Markers markers;
    const char *title, *caption;
    const char *timing; // ends the title, where it is the first to be cut short
} Figure;

Status figure_draw_map(const Figure *figure, Pool *pool, Canvas *canvas, Error *error);
Status figure_draw_cut(const Figure *figure, Pool *pool, Canvas *canvas, Error *error);

static inline bool figure_shows(const Figure *figure, double column) {
    return column >= (double)figure->columns.first - 0.5 && column <= (double)figure->columns.end - 0.5;
}

static inline double figure_x(const Figure *figure, Box frame, double column) {
    return frame.left +
           (column + 0.5 - (double)figure->columns.first) * frame.width / (double)extent_length(figure->columns);
}

static inline const char *figure_quantity(const Figure *figure) {
    return figure->request->minus ? "Difference (dB)" : "Power (dB)";
}

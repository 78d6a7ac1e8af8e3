// A map in decibels, which is all that pictures and pages show of a cube.
#pragma once

#include "io/result/result.h"

#include <math.h>

// A zero is -inf dB. NaN and +inf stay as they are.
typedef struct {
    size_t rows, columns;
    float *db;
} Levels;

// Indices from `first` up to, but not including, `end`.
typedef struct {
    size_t first, end;
} Extent;

// The ends of an axis. Both are NAN where the picture is to choose.
typedef struct {
    double from, to;
} Limits;

static inline Limits limits_or(Limits asked, Limits usual) {
    return isnan(asked.from) ? usual : asked;
}

// How far along a value lies, from 0 to 1.
static inline double limits_share(Limits limits, double value) {
    return (value - limits.from) / (limits.to - limits.from);
}

static inline bool limits_include(Limits limits, double value) {
    return value >= limits.from && value <= limits.to;
}

// Narrows or widens a view to the limits that are given, and keeps its shape. So one axis may show more than was asked.
void limits_zoom(Limits asked_x, Limits asked_y, Limits *x, Limits *y);

typedef struct ColourMap ColourMap;

typedef struct {
    double bottom_db, top_db;
    const ColourMap *colours; // NULL for the usual ones
} Scale;

Status levels_read(const Result *result, const Value *value, int cpi, int channel, Pool *pool, Levels *levels,
                   Error *error);

// |first - second|, for values of one shape. I/Q is subtracted as complex numbers, so an error of phase shows.
Status levels_read_difference(const Result *const results[2], const Value *const values[2], int cpi, int channel,
                              Pool *pool, Levels *levels, Error *error);

// The index of a block's strongest cell. NaN beats any number, so that shrinking cannot hide a fault either.
size_t levels_peak(const Levels *levels, Extent rows, Extent columns);

// The greatest finite level, or -inf.
double levels_top_db(const Levels *levels);

// This leaves noise in the darkest colours, with some texture.
#define MAP_MARGIN_DB 6.0

// From the greatest finite level down by `dynamic_range_db` or, if that is NAN, to `margin_db` below the median.
Scale levels_scale(const Levels *levels, double dynamic_range_db, double margin_db);

// The cells that one of `pixels` shows. Every cell is in some pixel, and every pixel has a cell.
Extent pixel_cells(Extent cells, size_t pixel, size_t pixels);

static inline size_t extent_length(Extent extent) {
    return extent.end - extent.first;
}

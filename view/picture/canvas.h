// A cairo drawing, which can be written in any format, with a framed area for data, and rulers around that.
#pragma once

#include "pipeline/base/file.h"
#include "pipeline/model/stations.h"
#include "view/picture/colours.h"

#include <cairo.h>

// In pixels.
typedef struct {
    int left, top, width, height;
} Box;

typedef struct {
    cairo_t *cairo;
    int width, height;
    Box frame;
    int right_margin;
    const char *title; // the user's, in place of the picture's own; or NULL
} Canvas;

// Values at the left and right ends of an edge, or at its bottom and top.
typedef struct {
    double from, to;
    char label[48];
    bool whole; // it counts things, so ticks fall on whole numbers
} Ruler;

typedef enum { BORDER_BOTTOM, BORDER_LEFT, BORDER_RIGHT } Border;

// The share of a text's width that lies before its anchor.
#define ALIGN_LEFT 0.0
#define ALIGN_CENTRE 0.5
#define ALIGN_RIGHT 1.0

// The right margin that a colour bar needs.
enum { COLOUR_BAR_MARGIN = 104 };

Status canvas_create(int width, int height, int right_margin, Pool *pool, Canvas *canvas, Error *error);

// Before anything is drawn: shrinks the frame to this ratio of width to height, and with `trim` the canvas too.
void canvas_shape_frame(Canvas *canvas, double ratio, bool trim);

// As PNG.
Status canvas_encode(const Canvas *canvas, cairo_write_func_t write, void *context, Error *error);

// As PNG, SVG or PDF, by the file's name. canvas_check_name says beforehand whether that will do.
Status canvas_check_name(const char *path, Error *error);
Status canvas_write(const Canvas *canvas, OutputFile *file, Error *error);

void canvas_colour(const Canvas *canvas, Colour colour);
void canvas_tint(const Canvas *canvas, Colour colour, double opacity);
void canvas_line(const Canvas *canvas, double x0, double y0, double x1, double y1);
void canvas_outline(const Canvas *canvas, Box box);

// Brings a point that is far off the canvas within the range of cairo's fixed-point coordinates.
MapPoint canvas_drawable(MapPoint pixel);

// Confines drawing to a box, until cairo_restore.
void canvas_clip(const Canvas *canvas, Box box);

// Strokes the path with a narrow line on a wide one.
void canvas_stroke_twice(const Canvas *canvas, Colour outer, double outer_width, Colour inner, double inner_width);

// Strokes the path. A dark edge keeps a light line visible on any ground.
void canvas_stroke_with_edge(const Canvas *canvas, Colour colour);

// Fills the frame with a level for each pixel, from the top left.
void canvas_paint(const Canvas *canvas, const Levels *pixels, Scale scale);
void canvas_colour_bar(const Canvas *canvas, Scale scale, const char *label);

// Writes any bytes, centred on `y` and cut short to fit `room`. Returns their width.
double canvas_text(const Canvas *canvas, double x, double y, double align, double room, const char *text);

// Light text with a dark edge, to be read over a map.
void canvas_label(const Canvas *canvas, double x, double y, Colour colour, const char *text);

void canvas_heading(const Canvas *canvas, const char *title, const char *caption);

// The first of 1, 2 or 5 times a power of ten that is at least this.
double round_step(double least);

// Draws ticks, numbers and the label along a border of `box`; with `grid`, also lines across it.
void canvas_ruler(const Canvas *canvas, Box box, Border border, const Ruler *ruler, bool grid);

// In a multiple of the unit, such as km, that suits the limits.
Ruler unit_ruler(const char *name, const char *unit, Limits limits);

// Times since 1970 have no room beside the ticks, so those count from a time that the label gives.
Ruler time_ruler(Limits limits_s);

// Doppler up the frame's left side and, if the carrier is known, range rate up its right, which takes RATE_MARGIN.
enum { RATE_MARGIN = 62 };
void canvas_doppler_rulers(const Canvas *canvas, const Radar *radar, Limits limits_hz, bool grid);

// These span whole cells, from the outer edge of the first to that of the last.
Limits axis_limits(const Axis *axis, Extent cells);
Ruler axis_ruler(const Axis *axis, Extent cells);

// The frame of a plan-position picture: north up and true to scale, or for a staring radar, range against time.
#pragma once

#include "pipeline/model/stations.h"
#include "view/picture/canvas.h"
#include "view/picture/clutter.h"
#include "view/picture/traffic.h"

typedef struct {
    const Canvas *canvas;
    bool staring;
    double near_m, far_m; // the ranges in view
    // What lies at the frame's bottom left and top right: metres east and north, or metres of range and seconds.
    MapPoint low, high;
} Scope;

Scope scope_plan(const Canvas *canvas, double near_m, double far_m);
Scope scope_history(const Canvas *canvas, double near_m, double far_m, double from_s, double to_s);

// Shows these limits of the frame's axes, where they are given. A plan stays true to scale, so one of its axes shows
// more.
void scope_zoom(Scope *self, Limits x, Limits y);

bool scope_shows(const Scope *self, MapPoint pixel);

// Where it is, or where its velocity takes it in `ahead_s`. Not finite if that is not known.
MapPoint scope_pixel(const Scope *self, const Position *position, double ahead_s);

// A level for each pixel of the frame: the greatest of the cells in it, or -inf if it has none.
Status scope_resample(const Scope *self, const Clutter *clutter, Pool *pool, Levels *pixels, Error *error);

// Rulers, range rings and azimuth marks. Whatever was painted outside the ranges in view is wiped.
void scope_draw_graticule(const Scope *self);

// Confines drawing to the ranges in view, until cairo_restore.
void scope_clip(const Scope *self);

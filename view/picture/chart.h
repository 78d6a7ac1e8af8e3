// A panel that shows part of a passive network's map, with north up and shapes true at its middle.
#pragma once

#include "pipeline/model/stations.h"
#include "pipeline/model/truth.h"
#include "stages/tdoa_locate/fix_table.h"
#include "view/picture/canvas.h"

typedef struct {
    const Canvas *canvas;
    Box box;
    const Stations *network;
    bool in_degrees; // its axes are longitude and latitude, and not the map's x and y
    MapPoint origin; // what the rulers read at the map's centre
    MapPoint middle; // in the axes' units, from that centre
    MapPoint per_pixel;
    MapPoint low, high; // of what it has been asked to include
} Chart;

Chart chart_create(const Canvas *canvas, Box box, const Stations *network, bool in_degrees, MapPoint origin);

// Call the first for every place that must be in view, and then the second. Places that are not finite are ignored.
void chart_include(Chart *chart, const double place[2]);
void chart_fit(Chart *chart, double least_span_m);

// After that, shows these limits of its rulers, in metres or degrees, where they are given. One axis may show more.
void chart_zoom(Chart *chart, Limits x, Limits y);

// False if the place is out of view.
bool chart_pixel(const Chart *chart, const double place[2], MapPoint *pixel);

// `from` ends the rulers' labels.
void chart_rulers(const Chart *chart, const char *from);

// Each of these adds to the canvas's path.
Status chart_trace_hyperbolas(const Chart *chart, Rows delays, Error *error);
void chart_trace_ellipse(const Chart *chart, const Fix *fix);

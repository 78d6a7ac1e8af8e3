// The stations of a passive network, on a map. Local metres are their own map. The Earth is a sphere, and its map is
// stereographic about a centre, so that neither the date line nor a pole is a special place, angles are true, and
// float32 spends no digits on the Earth's radius.
#pragma once

#include "pipeline/radar.h"

#define EARTH_RADIUS_M 6371008.8

// In metres from the centre, at which x is east and y north.
typedef struct {
    double x, y;
} MapPoint;

// A `place` is what users give and get: x and y, or latitude and longitude.
typedef struct {
    bool geographic;
    double centre[2]; // a place
    double curvature; // 1 / the Earth's diameter, or 0
    size_t count;
    MapPoint points[MAX_STATIONS];
} Stations;

static inline size_t station_pairs(size_t stations) {
    return stations * (stations - 1) / 2;
}

// Where the pair a < b comes in the order 0-1, 0-2, ... 1-2, ...
static inline size_t station_pair_index(size_t stations, size_t a, size_t b) {
    return station_pairs(stations) - station_pairs(stations - a) + (b - a - 1);
}

// From the radar's stations. With no `centre`, the map is centred among them.
Status stations_create(const Radar *radar, const double *centre, Stations *network, Error *error);

MapPoint stations_point(const Stations *network, const double place[2]);
void stations_place(const Stations *network, MapPoint point, double place[2]);

// Metres on the ground for each metre on the map.
static inline double stations_scale(const Stations *network, MapPoint at) {
    return 1 / (1 + network->curvature * network->curvature * (at.x * at.x + at.y * at.y));
}

// The angle on the map from its y axis to north, clockwise, in radians.
double stations_north(const Stations *network, MapPoint at);

// Along the ground. `slope`, unless NULL, gets the gradient as `from` moves on the map.
double stations_distance_m(const Stations *network, MapPoint from, MapPoint to, MapPoint *slope);

double stations_baseline_m(const Stations *network, size_t a, size_t b);

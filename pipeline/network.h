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
    MapPoint stations[MAX_STATIONS];
} Network;

static inline size_t station_pairs(size_t stations) {
    return stations * (stations - 1) / 2;
}

// Where the pair a < b comes in the order 0-1, 0-2, ... 1-2, ...
static inline size_t station_pair_index(size_t stations, size_t a, size_t b) {
    return station_pairs(stations) - station_pairs(stations - a) + (b - a - 1);
}

// From the radar's stations. With no `centre`, the map is centred among them.
Status network_create(const Radar *radar, const double *centre, Network *network, Error *error);

MapPoint network_point(const Network *network, const double place[2]);
void network_place(const Network *network, MapPoint point, double place[2]);

// Metres on the ground for each metre on the map.
static inline double network_scale(const Network *network, MapPoint at) {
    return 1 / (1 + network->curvature * network->curvature * (at.x * at.x + at.y * at.y));
}

// The angle on the map from its y axis to north, clockwise, in radians.
double network_north(const Network *network, MapPoint at);

// Along the ground. `slope`, unless NULL, gets the gradient as `from` moves on the map.
double network_distance_m(const Network *network, MapPoint from, MapPoint to, MapPoint *slope);

double network_baseline_m(const Network *network, size_t a, size_t b);

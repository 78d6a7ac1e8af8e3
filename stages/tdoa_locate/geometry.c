#include "stages/tdoa_locate/fit.h"

#define SAME_PLACE_M 1e-3
// A station is in line if the way through it lengthens the longest baseline by less than this share. Midway, it is
// then off the line by a thousandth of that baseline.
#define IN_LINE 2e-6

bool stations_coincide(const Stations *network, size_t a, size_t b) {
    MapPoint p = network->points[a], q = network->points[b];
    return fabs(p.x - q.x) < SAME_PLACE_M && fabs(p.y - q.y) < SAME_PLACE_M;
}

Geometry geometry_of(const Stations *network, uint32_t stations) {
    Geometry geometry = {.collinear = true};
    size_t ends[2] = {0};
    for (size_t b = 0; b < network->count; b++) {
        bool new_place = stations >> b & 1;
        for (size_t a = 0; a < b && new_place; a++) {
            double baseline_m = stations >> a & 1 ? stations_baseline_m(network, a, b) : 0;
            new_place = !(stations >> a & 1 && stations_coincide(network, a, b));
            if (baseline_m > geometry.span_m)
                geometry.span_m = baseline_m, ends[0] = a, ends[1] = b;
        }
        geometry.places += new_place;
    }
    for (size_t s = 0; s < network->count && geometry.collinear; s++) {
        double through_m = stations_baseline_m(network, ends[0], s) + stations_baseline_m(network, s, ends[1]);
        geometry.collinear = !(stations >> s & 1) || through_m <= geometry.span_m * (1 + IN_LINE);
    }
    return geometry;
}

#include "pipeline/stations.h"

#include "pipeline/numeric.h"

// The unit vectors of a place on the sphere, in axes fixed to the Earth.
typedef struct {
    double east[3], north[3], up[3];
} Horizon;

static Horizon horizon_at(const double place[2]) {
    double sin_lat = sin(place[0] * RADIANS_PER_DEGREE), cos_lat = cos(place[0] * RADIANS_PER_DEGREE);
    double sin_lon = sin(place[1] * RADIANS_PER_DEGREE), cos_lon = cos(place[1] * RADIANS_PER_DEGREE);
    return (Horizon){{-sin_lon, cos_lon, 0},
                     {-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat},
                     {cos_lat * cos_lon, cos_lat * sin_lon, sin_lat}};
}

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void place_under(const double up[3], double place[2]) {
    place[0] = atan2(up[2], hypot(up[0], up[1])) / RADIANS_PER_DEGREE;
    place[1] = atan2(up[1], up[0]) / RADIANS_PER_DEGREE;
}

static void find_middle(const List *places, bool geographic, double middle[2]) {
    double sum[3] = {0}, low[] = {INFINITY, INFINITY}, high[] = {-INFINITY, -INFINITY};
    for (const double *place = places->items; place < places->items + places->count; place += 2) {
        Horizon horizon = horizon_at(place);
        for (int d = 0; d < 3; d++)
            sum[d] += horizon.up[d];
        for (int d = 0; d < 2; d++) {
            low[d] = fmin(low[d], place[d]);
            high[d] = fmax(high[d], place[d]);
            middle[d] = (low[d] + high[d]) / 2;
        }
    }
    if (geographic)
        place_under(sum, middle);
}

Status stations_create(const Radar *radar, const double *centre, Stations *network, Error *error) {
    bool geographic = radar->stations_deg.count > 0;
    const List *places = geographic ? &radar->stations_deg : &radar->stations_m;
    if (geographic && radar->stations_m.count)
        return FAIL(error, "give either radar.stations_m or radar.stations_deg, not both");
    if (!places->count)
        return FAIL(error, "needs the stations: radar.stations_m or radar.stations_deg, or a dataset of either name "
                           "in the input");
    *network = (Stations){geographic, .curvature = geographic ? 0.5 / EARTH_RADIUS_M : 0, .count = places->count / 2};
    find_middle(places, geographic, network->centre);
    for (int d = 0; centre && d < 2; d++)
        network->centre[d] = centre[d];
    for (size_t s = 0; s < network->count; s++) {
        const double *place = &places->items[2 * s];
        if (geographic && fabs(place[0]) > 90)
            return FAIL(error, "radar.stations_deg[%zu]: %g is no latitude, which comes first", s, place[0]);
        network->points[s] = stations_point(network, place);
        if (!(stations_scale(network, network->points[s]) > 1e-6))
            return FAIL(error, "radar.stations_deg[%zu] is opposite the centre of the search, across the Earth", s);
    }
    return OK;
}

MapPoint stations_point(const Stations *network, const double place[2]) {
    if (!network->geographic)
        return (MapPoint){place[0] - network->centre[0], place[1] - network->centre[1]};
    Horizon centre = horizon_at(network->centre), there = horizon_at(place);
    double reach = 2 * EARTH_RADIUS_M / (1 + dot(there.up, centre.up));
    return (MapPoint){reach * dot(there.up, centre.east), reach * dot(there.up, centre.north)};
}

void stations_place(const Stations *network, MapPoint point, double place[2]) {
    if (!network->geographic) {
        place[0] = network->centre[0] + point.x;
        place[1] = network->centre[1] + point.y;
        return;
    }
    Horizon centre = horizon_at(network->centre);
    double scale = stations_scale(network, point), up[3];
    for (int d = 0; d < 3; d++)
        up[d] = scale * (point.x * centre.east[d] + point.y * centre.north[d]) / EARTH_RADIUS_M +
                (2 * scale - 1) * centre.up[d];
    place_under(up, place);
}

// The derivative of stations_point along the meridian.
double stations_north(const Stations *network, MapPoint at) {
    double place[2];
    if (!network->geographic)
        return 0;
    stations_place(network, at, place);
    Horizon centre = horizon_at(network->centre), there = horizon_at(place);
    double tilt = network->curvature * dot(there.north, centre.up);
    return atan2(dot(there.north, centre.east) - tilt * at.x, dot(there.north, centre.north) - tilt * at.y);
}

// The chord between two points is their distance on the map, times the geometric mean of the scales at its ends.
double stations_distance_m(const Stations *network, MapPoint from, MapPoint to, MapPoint *slope) {
    double dx = from.x - to.x, dy = from.y - to.y, squared = dx * dx + dy * dy, k = network->curvature;
    if (k == 0) {
        double length = sqrt(squared);
        if (slope)
            *slope = length > 0 ? (MapPoint){dx / length, dy / length} : (MapPoint){0};
        return length;
    }
    double scale = stations_scale(network, from), chord = sqrt(squared * scale * stations_scale(network, to));
    double sine = fmin(k * chord, 1); // of half the angle at the Earth's centre
    if (slope) {
        double stretch = chord / sqrt(1 - sine * sine), bend = k * k * scale;
        *slope = squared > 0 && sine < 1
                     ? (MapPoint){stretch * (dx / squared - bend * from.x), stretch * (dy / squared - bend * from.y)}
                     : (MapPoint){0};
    }
    return asin(sine) / k;
}

double stations_baseline_m(const Stations *network, size_t a, size_t b) {
    return stations_distance_m(network, network->points[a], network->points[b], NULL);
}

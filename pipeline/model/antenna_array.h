// Where an array's elements are, and what each of them hears from a direction.
//
// The array lies in the plane y = 0 and looks along y. Seen from behind it, x is to the right and z is up. An angle is
// from y towards x, and an elevation is from the plane z = 0 towards z.
#pragma once

#include "pipeline/base/numeric.h"
#include "pipeline/base/pool.h"
#include "pipeline/model/cube.h"

// The element that a channel stands for. With several transmitters it is virtual, at the sum of two places.
typedef struct {
    double x, z;    // in wavelengths
    double delay_s; // of its transmitter's turn, after the first's
} ArrayElement;

typedef struct {
    size_t count;
    ArrayElement *elements; // by channel number
    bool mirrored;          // the echoes have been conjugated, to invert their Doppler
} AntennaArray;

// The x and z of a unit vector.
typedef struct {
    double u, w;
} Direction;

static inline Direction direction_of(double angle_deg, double elevation_deg) {
    double angle = angle_deg * RADIANS_PER_DEGREE, elevation = elevation_deg * RADIANS_PER_DEGREE;
    return (Direction){cos(elevation) * sin(angle), sin(elevation)};
}

// Whether the radar says where its elements are, by a spacing or by positions.
static inline bool radar_has_array(const Radar *radar) {
    return !isnan(radar->element_spacing_m) || radar->element_positions_m.count;
}

// The array of a radar whose channel t x receivers + r is receiver r's echo of transmitter t. Without
// `transmitter_step_s`, the transmitters' turns are evenly spaced; without a PRF either, the delays are NAN.
Status array_of_radar(const Radar *radar, size_t transmitters, size_t receivers, Pool *pool, AntennaArray *array,
                      Error *error);

// The same for a cube's channels. Those that a stage has formed are `element_spacing_m` apart, as subarrays may be.
Status array_of_cube(const Cube *cube, const Radar *radar, Pool *pool, AntennaArray *array, Error *error);

// An element of the steering vector: what a channel holds of a unit echo from `direction` at `doppler_hz`.
static inline double complex array_steering(const AntennaArray *array, size_t channel, Direction direction,
                                            double doppler_hz) {
    const ArrayElement *element = &array->elements[channel];
    double path_turns = element->x * direction.u + element->z * direction.w;
    return phasor((array->mirrored ? -path_turns : path_turns) + (doppler_hz ? doppler_hz * element->delay_s : 0));
}

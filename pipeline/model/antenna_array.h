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

typedef struct {
    double x_m, y_m, z_m;
} ArrayPlace;

// Beyond the unit circle, as by rounding, a direction is in the array's plane.
static inline ArrayPlace direction_place(Direction direction, double range_m) {
    double y_squared = 1 - direction.u * direction.u - direction.w * direction.w;
    return (ArrayPlace){range_m * direction.u, range_m * sqrt(y_squared < 0 ? 0 : y_squared), range_m * direction.w};
}

static inline double direction_angle_deg(Direction direction) {
    return atan2(direction.u, direction_place(direction, 1).y_m) / RADIANS_PER_DEGREE;
}

static inline double direction_elevation_deg(Direction direction) {
    return asin(fabs(direction.w) > 1 ? copysign(1, direction.w) : direction.w) / RADIANS_PER_DEGREE;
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

// Only the elements of the channels that the cube holds, in the order of its maps.
Status array_of_held_channels(const Cube *cube, const Radar *radar, Pool *pool, AntennaArray *array, Error *error);

// Fails unless the cube has at least two channels.
Status array_require_channels(const Cube *cube, Error *error);

// An element of the steering vector: what a channel holds of a unit echo from `direction` at `doppler_hz`.
static inline double complex array_steering(const AntennaArray *array, size_t channel, Direction direction,
                                            double doppler_hz) {
    const ArrayElement *element = &array->elements[channel];
    double path_turns = element->x * direction.u + element->z * direction.w;
    return phasor((array->mirrored ? -path_turns : path_turns) + (doppler_hz ? doppler_hz * element->delay_s : 0));
}

// Whether some channels are sampled later than others.
bool array_takes_turns(const AntennaArray *array);

// Adds to `warning` if a stage that steers this cube must guess when its transmitters send, or cannot allow for that.
void array_warn_of_turns(const AntennaArray *array, const Cube *cube, const Radar *radar, Error *warning);

// A grating lobe this near the edge of the view, in the sine of its angle, may be there only by a rounded spacing.
#define GRATING_ROUNDING 0.005

// Finds a direction that the array cannot tell from `beam`, whose u and w are within `reach` of 0 and whose length is
// within `radius`. Of several, it is the nearest to the beam.
bool array_grating_lobe(const AntennaArray *array, Direction beam, Direction reach, double radius, Direction *lobe);

// Adds to `warning` if a beam at any of these angles has a grating lobe, or there is only one element to steer.
void array_warn_of_beams(const AntennaArray *array, List angles_deg, Error *warning);

// How widely the elements are spread, which sets how well they can measure a direction.
typedef struct {
    enum { APERTURE_LINEAR, APERTURE_PLANAR, APERTURE_OTHER } shape; // the first is along x
    double centre_x, centre_z;                                       // in wavelengths
    double xx, xz, zz;                                               // the covariance of 2 pi x and 2 pi z
} Aperture;

Aperture array_aperture(const AntennaArray *array);

typedef struct {
    double angle_deg, elevation_deg;
} DirectionError;

// The Cramer-Rao bound on the RMS errors, for one echo whose SNR in a beam is `snr`: the sum of its SNRs in the
// channels.
DirectionError aperture_bound(const Aperture *aperture, Direction direction, double snr);

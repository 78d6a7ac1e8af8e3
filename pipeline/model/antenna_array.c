#include "pipeline/model/antenna_array.h"

// Elements that are nearer than this to a point or a line, in wavelengths, are on it.
#define LEAST_OFFSET 0.01
// A lobe with this share of the main lobe's power cannot be told from it.
#define GRATING_POWER 0.98

enum { MOST_GRATING_TURNS = 64 };

// Receivers are listed, or evenly spaced. So are transmitters, each of which then carries on the line of receivers.
static Status check_positions(const Radar *radar, size_t transmitters, size_t receivers, Error *error) {
    size_t listed = radar->element_positions_m.count / 2,
           listed_transmitters = radar->transmitter_positions_m.count / 2;
    if (!radar_has_array(radar))
        return FAIL(error, "needs radar.element_spacing_m or radar.element_positions_m, and neither is given");
    if (listed_transmitters && listed_transmitters != transmitters)
        return FAIL(error, "radar.transmitter_positions_m has %zu position%s, but the input has %zu transmitter%s%s",
                    listed_transmitters, plural(listed_transmitters), transmitters, plural(transmitters),
                    transmitters == 1 ? "; name their axis \"transmitter\" in input.axes" : "");
    if (listed && listed_transmitters && listed != receivers)
        return FAIL(error, "radar.element_positions_m has %zu position%s, but the input has %zu receiver%s", listed,
                    plural(listed), receivers, plural(receivers));
    if (listed && !listed_transmitters && listed != transmitters * receivers)
        return FAIL(error, "radar.element_positions_m has %zu position%s, but the input has %zu channel%s%s", listed,
                    plural(listed), transmitters * receivers, plural(transmitters * receivers),
                    listed == receivers ? "; if those are the receivers', give radar.transmitter_positions_m too" : "");
    return OK;
}

static ArrayElement place_element(const Radar *radar, size_t transmitter, size_t receiver, size_t receivers) {
    const double *elements_m = radar->element_positions_m.items, *transmitters_m = radar->transmitter_positions_m.items;
    size_t n = transmitters_m ? receiver : transmitter * receivers + receiver;
    double x_m = elements_m ? elements_m[2 * n] : (double)n * radar->element_spacing_m;
    double z_m = elements_m ? elements_m[2 * n + 1] : 0, wavelength_m = SPEED_OF_LIGHT_MPS / radar->carrier_hz;
    if (transmitters_m) {
        x_m += transmitters_m[2 * transmitter];
        z_m += transmitters_m[2 * transmitter + 1];
    }
    return (ArrayElement){x_m / wavelength_m, z_m / wavelength_m};
}

Status array_of_radar(const Radar *radar, size_t transmitters, size_t receivers, Pool *pool, AntennaArray *array,
                      Error *error) {
    TRY(check_positions(radar, transmitters, receivers, error));
    TRY(RADAR_REQUIRE(radar, carrier_hz, error));
    double step_s =
        isnan(radar->transmitter_step_s) ? 1 / (radar->prf_hz * (double)transmitters) : radar->transmitter_step_s;
    *array = (AntennaArray){.count = transmitters * receivers};
    TRY(NEW(array->elements, array->count, pool, error));
    for (size_t c = 0; c < array->count; c++) {
        size_t transmitter = c / receivers;
        array->elements[c] = place_element(radar, transmitter, c % receivers, receivers);
        array->elements[c].delay_s = transmitter ? (double)transmitter * step_s : 0;
    }
    return OK;
}

Status array_of_cube(const Cube *cube, const Radar *radar, Pool *pool, AntennaArray *array, Error *error) {
    Radar seen = cube_radar(cube, radar);
    if (cube->channel_set.maker) {
        if (isnan(seen.element_spacing_m) && seen.element_positions_m.count)
            return FAIL(error, "radar.element_positions_m places the recorded channels, not those that \"%s\" forms",
                        cube->channel_set.maker);
        seen.element_positions_m = seen.transmitter_positions_m = (List){0};
    }
    TRY(array_of_radar(&seen, cube->array.transmitters, cube->array.receivers, pool, array, error));
    array->mirrored = cube->pulse_mirrored;
    return OK;
}

Status array_of_held_channels(const Cube *cube, const Radar *radar, Pool *pool, AntennaArray *array, Error *error) {
    TRY(array_of_cube(cube, radar, pool, array, error));
    array->count = cube->channels;
    for (size_t c = 0; cube->channel_set.held && c < cube->channels; c++)
        array->elements[c] = array->elements[cube->channel_set.held[c]];
    return OK;
}

// The usual cause is an array of channels x pulses x samples, which by default is read as CPIs.
Status array_require_channels(const Cube *cube, Error *error) {
    if (cube->channels > 1)
        return OK;
    return FAIL(error, "needs at least 2 channels, but is given 1%s",
                cube->channel_set.maker || cube->channel_set.held
                    ? ""
                    : "; if the input has an axis of them, name it \"channel\" in input.axes");
}

bool array_takes_turns(const AntennaArray *array) {
    return array->elements[array->count - 1].delay_s != array->elements->delay_s;
}

void array_warn_of_turns(const AntennaArray *array, const Cube *cube, const Radar *radar, Error *warning) {
    if (!array_takes_turns(array))
        return;
    if (cube->rows.kind != AXIS_DOPPLER)
        WARN(warning,
             "the phase that a mover gains between transmitters shifts its angle; only after mtd is that undone");
    else if (isnan(radar->transmitter_step_s))
        WARN(warning, "radar.transmitter_step_s is not given, so the transmitters are taken to send at even steps");
}

// Grating lobes

static ArrayElement baseline(const AntennaArray *array, size_t channel) {
    return (ArrayElement){array->elements[channel].x - array->elements->x,
                          array->elements[channel].z - array->elements->z};
}

// The shortest from the first element that is not along `other`, a unit vector or zero. With none, it is zero.
static ArrayElement shortest_baseline(const AntennaArray *array, ArrayElement other) {
    ArrayElement shortest = {0};
    double least = INFINITY;
    for (size_t c = 1; c < array->count; c++) {
        ArrayElement b = baseline(array, c);
        double along = b.x * other.x + b.z * other.z, length = hypot(b.x, b.z);
        if (length < least && hypot(b.x - along * other.x, b.z - along * other.z) > 10 * LEAST_OFFSET)
            least = length, shortest = b;
    }
    return shortest;
}

static bool repeats_after(const AntennaArray *array, Direction shift) {
    double complex sum = 0;
    for (size_t c = 0; c < array->count; c++)
        sum += phasor(array->elements[c].x * shift.u + array->elements[c].z * shift.w);
    return squared_magnitude(sum / (double)array->count) >= GRATING_POWER;
}

// From a beam to its grating lobe, the phase across every baseline changes by whole turns. So only the shifts that do
// that for two short baselines need be tried. A linear array's second is any across it, which does not turn.
bool array_grating_lobe(const AntennaArray *array, Direction beam, Direction reach, double radius, Direction *lobe) {
    ArrayElement a = shortest_baseline(array, (ArrayElement){0});
    double length = hypot(a.x, a.z), nearest = INFINITY;
    if (length == 0)
        return false;
    ArrayElement b = shortest_baseline(array, (ArrayElement){a.x / length, a.z / length});
    int a_turns = (int)fmin(ceil(2 * length), MOST_GRATING_TURNS),
        b_turns = (int)fmin(ceil(2 * hypot(b.x, b.z)), MOST_GRATING_TURNS);
    b = b_turns ? b : (ArrayElement){-a.z, a.x};
    double area = a.x * b.z - a.z * b.x;
    for (int m = -a_turns; m <= a_turns; m++) {
        for (int n = -b_turns; n <= b_turns; n++) {
            Direction shift = {(m * b.z - n * a.z) / area, (n * a.x - m * b.x) / area};
            Direction other = {beam.u + shift.u, beam.w + shift.w};
            bool in_view =
                fabs(other.u) <= reach.u && (!b_turns || fabs(other.w) <= reach.w) && hypot(other.u, other.w) <= radius;
            if ((m || n) && in_view && hypot(shift.u, shift.w) < nearest && repeats_after(array, shift))
                nearest = hypot(shift.u, shift.w), *lobe = other;
        }
    }
    return isfinite(nearest);
}

void array_warn_of_beams(const AntennaArray *array, List angles_deg, Error *warning) {
    double edge = 1 + GRATING_ROUNDING;
    Direction lobe = {0};
    if (array->count == 1)
        WARN(warning, "a single channel cannot be steered, so the angles are only labels; see input.axes");
    for (const double *angle_deg = angles_deg.items; angle_deg < angles_deg.items + angles_deg.count; angle_deg++) {
        if (!array_grating_lobe(array, direction_of(*angle_deg, 0), (Direction){edge, edge}, edge, &lobe))
            continue;
        WARN(warning,
             "the spacing of the elements makes angles ambiguous: the beam at %g degrees has a grating lobe at %.1f",
             *angle_deg, direction_angle_deg(lobe));
        if (fabs(lobe.w) > GRATING_ROUNDING)
            error_append(warning, ", at an elevation of %.1f", direction_elevation_deg(lobe));
        return;
    }
}

// Accuracy

Aperture array_aperture(const AntennaArray *array) {
    Aperture self = {0};
    double count = (double)array->count, least = pow(2 * M_PI * LEAST_OFFSET, 2);
    for (const ArrayElement *element = array->elements; element < array->elements + array->count; element++)
        self.centre_x += element->x / count, self.centre_z += element->z / count;
    for (const ArrayElement *element = array->elements; element < array->elements + array->count; element++) {
        double x = 2 * M_PI * (element->x - self.centre_x), z = 2 * M_PI * (element->z - self.centre_z);
        self.xx += x * x / count, self.xz += x * z / count, self.zz += z * z / count;
    }
    if (self.xx > least && self.zz <= least)
        self.shape = APERTURE_LINEAR, self.xz = self.zz = 0;
    else
        self.shape =
            self.xx * self.zz - self.xz * self.xz > least * (self.xx + self.zz) ? APERTURE_PLANAR : APERTURE_OTHER;
    return self;
}

// The covariance of u and w is the inverse of the aperture's, over 2 SNR.
DirectionError aperture_bound(const Aperture *aperture, Direction direction, double snr) {
    bool planar = aperture->shape == APERTURE_PLANAR;
    double zz = planar ? aperture->zz : 1, scale = 1 / (2 * snr * (aperture->xx * zz - aperture->xz * aperture->xz));
    double uu = scale * zz, uw = -scale * aperture->xz, ww = planar ? scale * aperture->xx : 0;
    double cos_squared = 1 - direction.w * direction.w, y_squared = cos_squared - direction.u * direction.u;
    double u_per_w = direction.u * direction.w / cos_squared;
    double angle = sqrt((uu + 2 * u_per_w * uw + u_per_w * u_per_w * ww) / (y_squared < 0 ? 0 : y_squared));
    return (DirectionError){angle / RADIANS_PER_DEGREE, planar ? sqrt(ww / cos_squared) / RADIANS_PER_DEGREE : NAN};
}

// The geometry of chirp scaling (Raney, Runge, Bamler, Cumming and Wong, 1994). In the Doppler row that looks at an
// angle from broadside, a target of closest range r is a chirp at r / cos(angle), with a phase of
// -carrier r cos(angle).
#include "stages/sar_focus/sar_focus.h"

Swath swath_of(const Radar *radar, const Cube *cube) {
    double fs = radar->sample_rate_hz, bin_m = cube->columns.step;
    bool rising = (radar->sweep == SWEEP_UP) != cube->pulse_mirrored;
    Swath swath = {
        .carrier = radar->carrier_hz / fs,
        .chirp_rate = (rising ? 1 : -1) * radar->bandwidth_hz / radar->pulse_width_s / (fs * fs),
        .pulse_middle = (floor(radar->pulse_width_s * fs + 0.5) - 1) / 2,
        .pulses_per_bin = bin_m * radar->prf_hz / radar->platform_speed_mps,
        .centroid = isnan(radar->doppler_centroid_hz) ? 0 : radar->doppler_centroid_hz / radar->prf_hz,
        .first_bin = cube->columns.origin / bin_m,
        .bins = (double)cube->columns.length,
    };
    double sine = swath_sine(&swath, swath.centroid, 0), middle = swath.first_bin + (swath.bins - 1) / 2;
    swath.squint_cos = sqrt(1 - sine * sine);
    swath.reference = middle * swath.squint_cos;
    swath.image_ahead = round(middle * sine * swath.pulses_per_bin);
    return swath;
}

double swath_sine(const Swath *swath, double doppler, double range_frequency) {
    return doppler * swath->pulses_per_bin / (swath->carrier + range_frequency);
}

typedef struct {
    double sine, cosine;
    double coupling; // what range-Doppler coupling takes from 1 / chirp rate, at mid-swath
    double rate;     // of the chirps in the row
    double scale;    // the share by which scaling raises it
} Look;

static Look look_at(const Swath *swath, double doppler) {
    Look look = {swath_sine(swath, doppler, 0)};
    look.cosine = sqrt(1 - look.sine * look.sine);
    look.coupling = swath->reference * pow(look.sine, 2) / (swath->carrier * pow(look.cosine, 3));
    look.rate = 1 / (1 / swath->chirp_rate - look.coupling);
    look.scale = swath->squint_cos / look.cosine - 1;
    return look;
}

static double aperture_at(const Swath *swath, double doppler, double bandwidth) {
    double farthest = 0;
    for (int corner = 0; corner < 4; corner++) {
        double closest = (swath->first_bin + (corner & 1 ? swath->bins : 0)) * swath->squint_cos;
        double sine = swath_sine(swath, doppler, (corner & 2 ? 0.5 : -0.5) * bandwidth);
        farthest = fmax(farthest, fabs(closest * tan(asin(sine)) * swath->pulses_per_bin - swath->image_ahead));
    }
    return farthest;
}

Demands swath_demands(const Swath *swath, double doppler_reach, double bandwidth) {
    double low = swath->centroid - doppler_reach, high = swath->centroid + doppler_reach, half = swath->bins / 2;
    const double extremes[] = {low, high, fmin(fmax(0, low), high)};
    Demands most = {0};
    for (size_t e = 0; e < COUNT(extremes); e++) {
        Look look = look_at(swath, extremes[e]);
        // Left out are the change of coupling across the swath, and the cubic term of the range spectrum.
        double quadratic = look.coupling * half * swath->squint_cos / swath->reference * pow(bandwidth / 2, 2) / 2;
        double cubic = look.coupling / (swath->carrier * pow(look.cosine, 2)) * pow(bandwidth / 2, 3) / 2;
        most.aperture = fmax(most.aperture, aperture_at(swath, extremes[e], bandwidth));
        most.migration = fmax(most.migration, look.scale * (swath->first_bin + swath->bins));
        most.coupling = fmax(most.coupling, look.coupling * swath->chirp_rate);
        most.stretch = fmax(most.stretch, fabs(swath->chirp_rate / (look.rate * (1 + look.scale))));
        most.spread = fmax(most.spread, fabs(look.scale) * (fabs(look.rate) * half * (1 + look.scale) + bandwidth / 2));
        most.error_rad = fmax(most.error_rad, 2 * M_PI * (quadratic + cubic));
    }
    return most;
}

// rate (n - middle)^2 / 2
static Quadratic chirp_about(double middle, double rate) {
    return (Quadratic){rate * middle * middle / 2, -rate * middle, rate / 2};
}

DopplerRow swath_row(const Swath *swath, double doppler, size_t block_size) {
    Look look = look_at(swath, doppler);
    double size = (double)block_size, middle = (swath->bins - 1) / 2;
    double shift = swath->pulse_middle + swath->reference * (1 / look.cosine - 1 / swath->squint_cos);
    DopplerRow row = {.scaling = chirp_about(middle + shift, look.rate * look.scale), .shift = lround(shift)};

    // The eighths of a turn undo those that a chirp's transform has, in range and in azimuth.
    row.compression = (Quadratic){look.rate > 0 ? 0 : 0.25, (shift - (double)row.shift) / size,
                                  1 / (2 * look.rate * (1 + look.scale) * size * size)};

    // Scaling has left a phase that grows with the square of the distance from mid-swath. The carrier's phase at the
    // beam's centre stays, which keeps the image's range spectrum about zero.
    double turns_per_bin = swath->carrier * swath->squint_cos * (look.cosine - swath->squint_cos);
    row.focusing = chirp_about(middle, -look.rate * look.scale * (1 + look.scale));
    row.focusing.a += turns_per_bin * swath->first_bin + doppler * swath->image_ahead;
    row.focusing.b += turns_per_bin;
    return row;
}

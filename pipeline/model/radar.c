#include "pipeline/model/radar.h"

#include "pipeline/base/numeric.h"

#define MAX_PULSE_SAMPLES 1048576.0
#define LEAST_TIME_BANDWIDTH 0.01
#define SLOPE_ROUNDING 0.002 // by which a data sheet's three figures may disagree
#define IN_HERTZ "; frequencies are in hertz, so 2 MHz is 2e6"
#define POSITIVE .min = 0, .max = 1e15, .exclusive = true
#define POSITIONS .list_max = MAX_POSITIONS, .pairs = true, .or_first = true, .min = -1e9, .max = 1e9, .unit = "m"

const Param radar_params[] = {
    {FIELD(Radar, carrier_hz, REAL), POSITIVE, .unit = "Hz",
     .help = "Carrier frequency. For FMCW, the frequency at the middle of a row's samples."},
    {FIELD(Radar, sample_rate_hz, REAL), POSITIVE, .unit = "Hz",
     .help = "Rate of complex samples, or of real ones with `input.real`."},
    {FIELD(Radar, prf_hz, REAL), POSITIVE, .cycle_offset = offsetof(Radar, prf_cycle_hz), .unit = "Hz",
     .help = "Pulse repetition frequency. A list is a cycle, with one for each CPI."},
    {FIELD(Radar, range_start_m, REAL), .fallback = "0", .min = -1e15, .max = 1e15, .unit = "m",
     .help = "Range of the first sample."},
    {FIELD(Radar, bandwidth_hz, REAL), .min = 0, .max = 1e15, .unit = "Hz",
     .help = "Width of the LFM sweep; 0 is a plain pulse."},
    {FIELD(Radar, pulse_width_s, REAL), POSITIVE, .unit = "s", .help = "Length of the pulse."},
    {FIELD(Radar, sweep, CHOICE), .fallback = "\"up\"", CHOICES("up", "down", "triangle"),
     .help = "Direction of the LFM sweep. The rows of an FMCW `triangle` sweep up and down in turn, starting upwards."},
    {FIELD(Radar, slope_hz_per_s, REAL), .min = -1e21, .max = 1e21, .unit = "Hz/s",
     .help = "FMCW: rate of the sweep, in place of bandwidth and pulse width; 1 MHz/us is 1e12. It is negative if the "
             "sweep, or a triangle's first, falls."},
    {FIELD(Radar, adc_start_s, REAL), .min = -1e15, .max = 1e15, .unit = "s",
     .help =
         "For a `triangle`: from a ramp's start to its row's first sample, less the receiver's delay. By default 0."},
    {FIELD(Radar, transmitter_step_s, REAL), .min = 0, .max = 1e15, .unit = "s",
     .help = "From one transmitter's pulse to the next one's, where they take turns. `prf_hz` is that of one of them."},
    {FIELD(Radar, element_positions_m, REAL), POSITIONS,
     .help = "For a sparse or planar array: x, or [x, z] with z up, of each channel. With `transmitter_positions_m`, "
             "of each receiver."},
    {FIELD(Radar, transmitter_positions_m, REAL), POSITIONS,
     .help = "Likewise of each transmitter. A virtual element is at its transmitter's position plus its receiver's."},
    {FIELD(Radar, element_spacing_m, REAL), POSITIVE, .unit = "m",
     .help = "From one channel to the next, in a linear array."},
    {FIELD(Radar, cpi_period_s, REAL), POSITIVE, .unit = "s",
     .help = "From one CPI's start to the next, where there are gaps between them."},
    {FIELD(Radar, scan_s, REAL), .min = -1e15, .max = 1e15, .unit = "s",
     .help = "The time of one turn of the antenna; negative if it turns anticlockwise."},
    {FIELD(Radar, start_azimuth_deg, REAL), .min = 0, .max = 360, .unit = "deg",
     .help = "Where the antenna points at the first pulse, clockwise from north. With `scan_s`, by default 0."},
    {FIELD(Radar, beamwidth_deg, REAL), .min = 0, .max = 360, .exclusive = true, .unit = "deg",
     .help = "In azimuth: one-way, between the half-power points."},
    {FIELD(Radar, platform_speed_mps, REAL), POSITIVE, .unit = "m/s",
     .help = "SAR: speed along a straight track. For a satellite, the effective speed."},
    {FIELD(Radar, doppler_centroid_hz, REAL), .min = -1e15, .max = 1e15, .unit = "Hz",
     .help = "SAR: Doppler at the beam's centre, not folded by the PRF; positive looks ahead. By default 0."},
    {FIELD(Radar, doppler_bandwidth_hz, REAL), POSITIVE, .unit = "Hz",
     .help = "SAR: width of the beam in Doppler, which is the band that is focused. By default, and at most, the PRF."},
    {FIELD(Radar, stations_m, REAL), .list_max = MAX_STATIONS, .pairs = true, .min = -1e9, .max = 1e9, .unit = "m",
     .help = "x (east) and y (north) of each station of a passive network. By default the input's `/stations_m`."},
    {FIELD(Radar, stations_deg, REAL), .list_max = MAX_STATIONS, .pairs = true, .min = -360, .max = 360, .unit = "deg",
     .help = "Or their latitudes and longitudes. By default the input's `/stations_deg`."},
    {0},
};

Status radar_require(double value, const char *name, Error *error) {
    return isnan(value) ? FAIL(error, "needs radar.%s, which is not given", name) : OK;
}

static double value_of(const Radar *radar, const Param *param) {
    const void *field = (const char *)radar + param->offset;
    return param->type == PARAM_CHOICE ? *(const int *)field : *(const double *)field;
}

static bool same_list(const Radar *a, const Radar *b, size_t offset) {
    const List *x = (const List *)((const char *)a + offset), *y = (const List *)((const char *)b + offset);
    bool same = x->count == y->count;
    for (size_t i = 0; same && i < x->count; i++)
        same = x->items[i] == y->items[i];
    return same;
}

static bool same_value(const Radar *a, const Radar *b, const Param *param) {
    if (param->list_max)
        return same_list(a, b, param->offset);
    double x = value_of(a, param), y = value_of(b, param);
    return (x == y || (isnan(x) && isnan(y))) && (!param->cycle_offset || same_list(a, b, param->cycle_offset));
}

const Param *radar_difference(const Radar *a, const Radar *b) {
    for (const Param *param = radar_params; param->name; param++)
        if (!same_value(a, b, param))
            return param;
    return NULL;
}

void radar_complete_sweep(Radar *radar, double sampled_s) {
    double slope_hz_per_s = fabs(radar->slope_hz_per_s);
    if (!(slope_hz_per_s > 0))
        return;
    if (isnan(radar->pulse_width_s))
        radar->pulse_width_s = isnan(radar->bandwidth_hz) ? sampled_s : radar->bandwidth_hz / slope_hz_per_s;
    if (isnan(radar->bandwidth_hz))
        radar->bandwidth_hz = slope_hz_per_s * radar->pulse_width_s;
}

double radar_slope_hz_per_s(const Radar *radar) {
    double slope = fabs(radar->slope_hz_per_s) > 0 ? radar->slope_hz_per_s : radar->bandwidth_hz / radar->pulse_width_s;
    return radar->sweep == SWEEP_DOWN ? -fabs(slope) : slope;
}

static Status check_slope(const Radar *radar, Error *error) {
    double slope_hz_per_s = fabs(radar->slope_hz_per_s), implied = radar->bandwidth_hz / radar->pulse_width_s;
    if (slope_hz_per_s > 0 && fabs(implied / slope_hz_per_s - 1) > SLOPE_ROUNDING)
        return FAIL(error,
                    "radar.slope_hz_per_s (%g) contradicts radar.bandwidth_hz (%g) in radar.pulse_width_s (%g), which "
                    "is %g Hz/s; the slope alone is enough",
                    radar->slope_hz_per_s, radar->bandwidth_hz, radar->pulse_width_s, implied);
    if (slope_hz_per_s > 0 && slope_hz_per_s * pow(radar->pulse_width_s, 2) < LEAST_TIME_BANDWIDTH)
        return FAIL(error, "radar.slope_hz_per_s (%g) is no sweep in %g s; it is in Hz/s, so 60 MHz/us is 60e12",
                    radar->slope_hz_per_s, radar->pulse_width_s);
    if (slope_hz_per_s * radar->pulse_width_s > 2 * radar->carrier_hz)
        return FAIL(error,
                    "radar.slope_hz_per_s (%g) sweeps over twice radar.carrier_hz (%g) in a ramp of %g s, at a "
                    "radar.sample_rate_hz of %g" IN_HERTZ,
                    radar->slope_hz_per_s, radar->carrier_hz, radar->pulse_width_s, radar->sample_rate_hz);
    return OK;
}

Status radar_check(const Radar *radar, Error *error) {
    TRY(check_slope(radar, error));
    if (radar->transmitter_step_s * radar->prf_hz >= 1)
        return FAIL(error,
                    "radar.transmitter_step_s (%g) is not less than the %g s between pulses; radar.prf_hz counts the "
                    "pulses of one transmitter",
                    radar->transmitter_step_s, 1 / radar->prf_hz);
    if (radar->scan_s == 0)
        return FAIL(error, "radar.scan_s is 0; leave it out for an antenna that stands still");
    if (radar->sample_rate_hz < radar->prf_hz)
        return FAIL(error, "radar.sample_rate_hz (%g) is below radar.prf_hz (%g)" IN_HERTZ, radar->sample_rate_hz,
                    radar->prf_hz);
    if (radar->carrier_hz < radar->prf_hz)
        return FAIL(error, "radar.carrier_hz (%g) is below radar.prf_hz (%g)" IN_HERTZ, radar->carrier_hz,
                    radar->prf_hz);
    if (radar->carrier_hz < radar->bandwidth_hz / 2)
        return FAIL(error, "radar.carrier_hz (%g) is below half of radar.bandwidth_hz (%g)" IN_HERTZ, radar->carrier_hz,
                    radar->bandwidth_hz);
    if (radar->carrier_hz * radar->pulse_width_s < 1)
        return FAIL(error, "radar.carrier_hz (%g) has less than a cycle in radar.pulse_width_s (%g)" IN_HERTZ,
                    radar->carrier_hz, radar->pulse_width_s);
    if (radar->bandwidth_hz > 0 && radar->bandwidth_hz * radar->pulse_width_s < LEAST_TIME_BANDWIDTH)
        return FAIL(error,
                    "radar.bandwidth_hz (%g) is no sweep in a pulse of %g s" IN_HERTZ ", and a plain pulse has 0",
                    radar->bandwidth_hz, radar->pulse_width_s);
    return OK;
}

Status radar_check_sweep(const Radar *radar, Error *error) {
    TRY(RADAR_REQUIRE(radar, sample_rate_hz, error));
    TRY(RADAR_REQUIRE(radar, bandwidth_hz, error));
    TRY(RADAR_REQUIRE(radar, pulse_width_s, error));
    if (radar->pulse_width_s * radar->prf_hz > 1)
        return FAIL(error, "radar.pulse_width_s (%g) is longer than the %g s between pulses", radar->pulse_width_s,
                    1 / radar->prf_hz);
    return OK;
}

Status radar_check_beats(const Radar *radar, Error *error) {
    TRY(RADAR_REQUIRE(radar, sample_rate_hz, error));
    if (radar->slope_hz_per_s == 0 && !(radar->bandwidth_hz > 0))
        return FAIL(error, "needs a sweep, but radar.slope_hz_per_s is 0");
    if (isnan(radar->bandwidth_hz) && isnan(radar->pulse_width_s))
        return FAIL(error, "needs radar.slope_hz_per_s, or else radar.bandwidth_hz and radar.pulse_width_s");
    TRY(radar_check_sweep(radar, error));
    if (!isnormal(radar_slope_hz_per_s(radar)))
        return FAIL(error, "needs a sweep, but radar.bandwidth_hz is %g", radar->bandwidth_hz);
    return OK;
}

Status radar_check_pulse(const Radar *radar, Error *error) {
    TRY(radar_check_sweep(radar, error));
    if (radar->sweep == SWEEP_TRIANGLE)
        return FAIL(error, "radar.sweep is \"triangle\", which is for dechirped FMCW and range_fft");
    if (radar->slope_hz_per_s < 0 && radar->sweep == SWEEP_UP)
        return FAIL(error, "radar.slope_hz_per_s is negative; for a pulse that falls, set radar.sweep to \"down\"");
    if (radar->bandwidth_hz > radar->sample_rate_hz)
        return FAIL(error, "radar.bandwidth_hz (%g) is above radar.sample_rate_hz (%g)", radar->bandwidth_hz,
                    radar->sample_rate_hz);
    double samples = radar->pulse_width_s * radar->sample_rate_hz;
    if (samples < 0.5 || samples > MAX_PULSE_SAMPLES)
        return FAIL(error, "radar.pulse_width_s (%g) is %g samples at %g Hz; a pulse has 1 to %.0f",
                    radar->pulse_width_s, samples, radar->sample_rate_hz, MAX_PULSE_SAMPLES);
    return OK;
}

double radar_pulse_offset_samples(const Radar *radar) {
    double width = radar->pulse_width_s * radar->sample_rate_hz;
    return (floor(width + 0.5) - 1 - width) / 2;
}

// Subtracting from 0 keeps a negative zero out of tables.
double radar_range_rate_mps(const Radar *radar, double doppler_hz) {
    return 0 - doppler_hz * SPEED_OF_LIGHT_MPS / (2 * radar->carrier_hz);
}

double radar_doppler_hz(const Radar *radar, double range_rate_mps) {
    return 0 - range_rate_mps * 2 * radar->carrier_hz / SPEED_OF_LIGHT_MPS;
}

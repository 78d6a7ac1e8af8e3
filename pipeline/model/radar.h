// The radar that made a capture.
#pragma once

#include "pipeline/base/error.h"
#include "pipeline/base/param.h"

#include <math.h>

// The rows of a triangle sweep up and down in turn.
typedef enum { SWEEP_UP, SWEEP_DOWN, SWEEP_TRIANGLE } Sweep;

enum { MAX_STATIONS = 32, MAX_POSITIONS = 1024 };

// Values that are not known are NAN.
typedef struct {
    double carrier_hz, sample_rate_hz, prf_hz, range_start_m, bandwidth_hz, pulse_width_s;
    Sweep sweep;
    double element_spacing_m;
    double platform_speed_mps, doppler_centroid_hz, doppler_bandwidth_hz; // of a SAR
    List stations_m, stations_deg;                                        // of a passive network, two items each
    List prf_cycle_hz; // of successive CPIs, if they differ. A plan's radar has none: `prf_hz` is then its mode's.
    double cpi_period_s, scan_s, start_azimuth_deg, beamwidth_deg;
    double slope_hz_per_s, adc_start_s, transmitter_step_s; // of FMCW
    List element_positions_m, transmitter_positions_m;      // x and z of each: see antenna_array.h
} Radar;

extern const Param radar_params[];

static inline size_t radar_stations(const Radar *radar) {
    return (radar->stations_deg.count ? radar->stations_deg.count : radar->stations_m.count) / 2;
}

Status radar_require(double value, const char *name, Error *error);
#define RADAR_REQUIRE(radar, field, error) radar_require((radar)->field, #field, error)

// The radar as a plan for one PRF sees it.
static inline Radar radar_in_mode(const Radar *radar, double prf_hz) {
    Radar in_mode = *radar;
    in_mode.prf_hz = prf_hz;
    in_mode.prf_cycle_hz = (List){0};
    return in_mode;
}

// The first value in which two radars differ, or NULL.
const Param *radar_difference(const Radar *a, const Radar *b);

// Refuses values that no radar can have together, as when megahertz are typed as hertz. Any may be unknown.
Status radar_check(const Radar *radar, Error *error);

// Fills in what the slope implies of the bandwidth and the pulse width. If both are unknown, they become those of the
// `sampled_s` of the ramp that a row holds.
void radar_complete_sweep(Radar *radar, double sampled_s);

// How fast the frequency rises in the first row. It is negative for a sweep that falls, and NAN if not known.
double radar_slope_hz_per_s(const Radar *radar);

// From a row's first sample to the middle of its ramp, where a triangle's rising and falling sweeps cross.
static inline double radar_crossing_s(const Radar *radar) {
    return radar->pulse_width_s / 2 - (isnan(radar->adc_start_s) ? 0 : radar->adc_start_s);
}

// Checks that the sweep is known, and that this radar could send it.
Status radar_check_sweep(const Radar *radar, Error *error);

// The same for FMCW, which needs a slope.
Status radar_check_beats(const Radar *radar, Error *error);

// The same for a pulse, whose whole band must also be sampled.
Status radar_check_pulse(const Radar *radar, Error *error);

// A replica is sampled symmetrically about the pulse's middle, so its first sample is not quite the leading edge. An
// echo that it matches at sample m began at m plus this, which is about -1/2.
double radar_pulse_offset_samples(const Radar *radar);

// Positive Doppler approaches, so the two have opposite signs.
double radar_range_rate_mps(const Radar *radar, double doppler_hz);
double radar_doppler_hz(const Radar *radar, double range_rate_mps);

// A scene: point targets, patches of clutter and jammers, in white Gaussian noise.
#pragma once

#include "pipeline/model/source.h"
#include "pipeline/model/table.h"
#include "pipeline/model/truth.h"
#include "pipeline/opencl/device.h"

typedef struct {
    double range_m; // at the first pulse
    double range_rate_mps, snr_db;
    size_t swerling;
    double rcs_m2; // if above 0, the radar equation takes the place of snr_db
    double angle_deg;
    bool has_azimuth; // without one it is always on the beam's axis, and the rest is not used
    double azimuth_deg, east_m, north_m, east_mps, north_mps; // at the first pulse
    List turns; // pairs of a time, and the degrees a second by which it turns from then on
    double elevation_deg;
    size_t patch; // of which it is a point, if it is clutter
} Target;

typedef struct {
    double range_from_m, range_to_m, cnr_db, range_rate_mps, spread_mps;
    double shape; // NAN: Rayleigh
    double texture_m;
    double angle_deg; // NAN: independent in each channel
    double range_exponent, reference_m;
    double azimuth_from_deg, azimuth_to_deg; // the same for the whole circle
    double texture_deg;
    size_t points;
    double point_db;
} Clutter;

typedef struct {
    double jnr_db, angle_deg, elevation_deg;
} Jammer;

typedef enum { BEAM_GAUSSIAN, BEAM_SINC } BeamPattern;

typedef struct {
    Radar radar;
    size_t cpis, channels, pulses, samples, seed;
    double noise_power;
    const Target *targets;
    size_t target_count;
    const Clutter *clutter;
    size_t clutter_count;
    size_t adc_bits;
    bool restart;
    double peak_power_w, antenna_gain_db, noise_figure_db, losses_db;
    List pulse_cycle;   // of successive CPIs, if they differ
    const int *numbers; // of the CPIs, in a scene that scene_modes has made; NULL for 0 to cpis - 1
    double scans;       // NAN, or what `cpis` was worked out from
    BeamPattern beam_pattern;
    bool second_time_around;
    const Target *points; // the clutter's point scatterers, which echo as targets do but are not in the truth
    size_t point_count;
    const Jammer *jammers;
    size_t jammer_count;
    size_t transmitters; // that take turns, each of which all the `channels` hear
    bool dechirped, real;
    double if_hz;
} Scene;

extern const Param scene_params[], target_params[], clutter_params[], jammer_params[];

static inline size_t scene_transmitters(const Scene *scene) {
    return scene->transmitters ? scene->transmitters : 1;
}

// Of the virtual array: channel t x `channels` + r is receiver r's echo of transmitter t.
static inline size_t scene_channels(const Scene *scene) {
    return scene_transmitters(scene) * scene->channels;
}

// The numbers in a sample.
static inline size_t scene_parts(const Scene *scene) {
    return scene->real ? 1 : 2;
}

Cube scene_cube(const Scene *scene);

static inline Numbering scene_numbering(const Scene *scene) {
    return (Numbering){scene->cpis, scene->numbers};
}

// The echoes of a scene of one mode. A sample depends on the scene and its own place alone, not on threads or the order
// of reading.
Status scene_source(const Scene *scene, Pool *pool, Source **source, Error *error);

// The same echoes, to rounding, made on a device at most `batch_cpis` at a time (0: choose). With no device, the above.
Status scene_source_on(const Scene *scene, Device *device, size_t batch_cpis, Pool *pool, Source **source,
                       Error *error);

#include "sim/scene.h"

#include "sim/random.h"

#define AZIMUTH .min = 0, .max = 360, .unit = "deg"
#define PLACE .min = -1e12, .max = 1e12, .unit = "m"
#define VELOCITY .fallback = "0", .min = -1e6, .max = 1e6, .unit = "m/s"
#define ANGLE .min = -90, .max = 90, .unit = "deg"

const Param scene_params[] = {
    {FIELD(Scene, cpis, COUNT), .fallback = "1", .min = 1, .max = 1e9,
     .help = "CPIs, one straight after another unless `radar.cpi_period_s` is given."},
    {FIELD(Scene, scans, REAL), .min = 0, .max = 1e9, .exclusive = true,
     .help = "In place of `cpis`: as many as fill this many turns of the antenna."},
    {FIELD(Scene, channels, COUNT), .fallback = "1", .min = 1, .max = 65536,
     .help = "Receivers, `radar.element_spacing_m` apart or at `radar.element_positions_m`. Each has its own noise."},
    {FIELD(Scene, transmitters, COUNT), .fallback = "1", .min = 1, .max = 1024,
     .help = "They take turns, `radar.transmitter_step_s` apart or else evenly, and every receiver hears each."},
    {FIELD(Scene, dechirped, FLAG), .fallback = "false",
     .help = "FMCW: a row holds the beats of one sweep with its echoes, and not the echoes of a pulse."},
    {FIELD(Scene, real, FLAG), .fallback = "false",
     .help = "The receiver has one real ADC for each channel, in place of I and Q. Pulses then need an `if_hz`."},
    {FIELD(Scene, if_hz, REAL), .fallback = "0", .min = -1e15, .max = 1e15, .unit = "Hz",
     .help = "The intermediate frequency at which pulses are sampled. Its oscillator runs on from pulse to pulse."},
    {FIELD(Scene, pulses, COUNT), .required = true, .min = 1, .max = 1e9, .cycle_offset = offsetof(Scene, pulse_cycle),
     .help = "Pulses in a CPI. A list is a cycle of bursts."},
    {FIELD(Scene, samples, COUNT), .required = true, .min = 1, .max = 1e9, .help = "Samples for each pulse."},
    {FIELD(Scene, seed, COUNT), .fallback = "0", .max = LARGEST_SEED, .help = "Seed of all that is random."},
    {FIELD(Scene, noise_power, REAL), .fallback = "1", .min = 0, .max = 1e18,
     .help =
         "Mean of I^2 + Q^2, or of a real sample's square. With 0 there is no noise, and `snr_db` is relative to 1."},
    {FIELD(Scene, adc_bits, COUNT), .fallback = "0", .max = 16,
     .help = "Rounds I and Q to whole numbers, saturates them at this many bits, and stores int16. 0 keeps floats."},
    {FIELD(Scene, restart, FLAG), .fallback = "false",
     .help = "Targets go back to `range_m` at the start of each CPI, so that CPIs are trials of one experiment."},
    {FIELD(Scene, beam_pattern, CHOICE), .fallback = "\"gaussian\"", CHOICES("gaussian", "sinc"),
     .help = "The shape of a beam of `radar.beamwidth_deg`. `sinc` is a uniform aperture's, with its sidelobes."},
    {FIELD(Scene, second_time_around, FLAG), .fallback = "false",
     .help = "Echoes that come back after later pulses have been sent are received with those."},
    {FIELD(Scene, peak_power_w, REAL), .min = 0, .max = 1e12, .exclusive = true, .unit = "W",
     .help = "Transmitted power, for targets that give `rcs_m2`."},
    {FIELD(Scene, antenna_gain_db, REAL), .fallback = "0", .min = -100, .max = 100, .unit = "dB",
     .help = "One way, for one channel. The radar equation counts it twice."},
    {FIELD(Scene, noise_figure_db, REAL), .fallback = "0", .min = 0, .max = 100, .unit = "dB",
     .help = "The receiver's noise, over 290 K."},
    {FIELD(Scene, losses_db, REAL), .fallback = "0", .min = 0, .max = 200, .unit = "dB",
     .help = "All other losses in the radar equation."},
    {0},
};

const Param target_params[] = {
    {FIELD(Target, range_m, REAL), .min = 0, .max = 1e12, .unit = "m",
     .help = "Range at the first pulse. Give this, or `east_m` and `north_m`."},
    {FIELD(Target, range_rate_mps, REAL), VELOCITY, .help = "Negative approaches."},
    {FIELD(Target, azimuth_deg, REAL), AZIMUTH,
     .help = "With `range_m`, clockwise from north. Without it the target is always on the beam's axis."},
    {FIELD(Target, east_m, REAL), PLACE, .help = "Its place at the first pulse, east of the radar,"},
    {FIELD(Target, north_m, REAL), PLACE, .help = "and north of it."},
    {FIELD(Target, east_mps, REAL), VELOCITY, .help = "In place of `range_rate_mps`, its velocity to the east,"},
    {FIELD(Target, north_mps, REAL), VELOCITY, .help = "and to the north."},
    {FIELD(Target, turns, REAL), .list_max = 256, .pairs = true, .min = -1e9, .max = 1e9,
     .help = "A time in seconds, and the degrees a second by which it turns from then on. Positive is to the right."},
    {FIELD(Target, snr_db, REAL), .min = -200, .max = 200, .unit = "dB",
     .help = "The mean in one sample, before any processing. Give this or `rcs_m2`."},
    {FIELD(Target, rcs_m2, REAL), .min = 0, .max = 1e12, .exclusive = true, .unit = "m^2",
     .help = "Mean radar cross-section, from which the radar equation gives the SNR."},
    {FIELD(Target, swerling, COUNT), .fallback = "0", .max = 4,
     .help = "0 is steady; 1 and 3 fluctuate from CPI to CPI, or from pass to pass of a beam; 2 and 4 from pulse to "
             "pulse."},
    {FIELD(Target, angle_deg, REAL), .fallback = "0", ANGLE,
     .help = "From the array's broadside. At positive angles, later channels lead in phase."},
    {FIELD(Target, elevation_deg, REAL), .fallback = "0", ANGLE, .help = "Above the array's horizon."},
    {0},
};

const Param clutter_params[] = {
    {FIELD(Clutter, range_from_m, REAL), .fallback = "0", .min = 0, .max = 1e12, .unit = "m", .help = "Its near edge."},
    {FIELD(Clutter, range_to_m, REAL), .fallback = "1e12", .min = 0, .max = 1e12, .unit = "m", .help = "Its far edge."},
    {FIELD(Clutter, cnr_db, REAL), .required = true, .min = -200, .max = 200, .unit = "dB",
     .help = "Mean power over the noise in one sample, a pulse's length or more inside the patch."},
    {FIELD(Clutter, range_rate_mps, REAL), .fallback = "0", .min = -1e6, .max = 1e6, .unit = "m/s",
     .help = "The middle of its spectrum: 0 for ground, the wind's for weather."},
    {FIELD(Clutter, spread_mps, REAL), .fallback = "0", .min = 0, .max = 1e6, .unit = "m/s",
     .help = "Standard deviation of its Gaussian spectrum."},
    {FIELD(Clutter, shape, REAL), .min = 0.01, .max = 1e6,
     .help = "Makes amplitudes K-distributed, the spikier the smaller it is. Without it they are Rayleigh."},
    {FIELD(Clutter, texture_m, REAL), .fallback = "0", .min = 0, .max = 1e12, .unit = "m",
     .help = "With `shape`, the length over which the local mean power is constant. At least one sample."},
    {FIELD(Clutter, angle_deg, REAL), ANGLE, .help = "Where it comes from. Without it, channels are independent."},
    {FIELD(Clutter, range_exponent, REAL), .fallback = "0", .min = 0, .max = 8,
     .help = "Its power falls with this power of range: 3 for ground, and 2 for rain that fills the beam."},
    {FIELD(Clutter, reference_m, REAL), .min = 0, .max = 1e12, .exclusive = true, .unit = "m",
     .help = "With `range_exponent`, the range at which it has `cnr_db`."},
    {FIELD(Clutter, azimuth_from_deg, REAL), .fallback = "0", AZIMUTH, .help = "It fills the sector from here,"},
    {FIELD(Clutter, azimuth_to_deg, REAL), .fallback = "360", AZIMUTH, .help = "clockwise to here."},
    {FIELD(Clutter, texture_deg, REAL), .min = 0.001, .max = 360, .unit = "deg",
     .help = "With `shape`, the angle over which the local mean power is constant. Without it, the whole sector."},
    {FIELD(Clutter, points, COUNT), .fallback = "0", .max = 1e9,
     .help = "Steady point scatterers, such as masts, at random places in it."},
    {FIELD(Clutter, point_db, REAL), .fallback = "20", .min = -200, .max = 200, .unit = "dB",
     .help = "A point's echo, over the mean of one range bin of the patch around it."},
    {0},
};

const Param jammer_params[] = {
    {FIELD(Jammer, jnr_db, REAL), .required = true, .min = -200, .max = 200, .unit = "dB",
     .help = "Its power over the noise's, in one sample of one channel."},
    {FIELD(Jammer, angle_deg, REAL), .fallback = "0", ANGLE, .help = "From the array's broadside, as a target's."},
    {FIELD(Jammer, elevation_deg, REAL), .fallback = "0", ANGLE, .help = "Above the array's horizon."},
    {0},
};

Cube scene_cube(const Scene *scene) {
    Element element = element_with_parts(scene->adc_bits ? ELEMENT_INT16 : ELEMENT_COMPLEX64, scene_parts(scene));
    Cube cube = cube_recorded(&scene->radar, element, scene_channels(scene), scene->pulses, scene->samples);
    cube.array.transmitters = scene_transmitters(scene);
    cube.array.receivers = scene->channels;
    return cube;
}

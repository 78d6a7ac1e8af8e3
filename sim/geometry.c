#include "sim/geometry.h"

#include "sim/beam.h"
#include "sim/dechirp.h"
#include "sim/flight.h"
#include "sim/random.h"
#include "sim/wavefronts.h"

#define BOLTZMANN_J_PER_K 1.380649e-23
#define REFERENCE_TEMPERATURE_K 290.0

static double wavelength_m(const Radar *radar) {
    return SPEED_OF_LIGHT_MPS / radar->carrier_hz;
}

size_t pulse_samples(const Radar *radar) {
    return (size_t)fmax(round(radar->pulse_width_s * radar->sample_rate_hz), 1);
}

double sweep_hz_per_s(const Radar *radar) {
    return (radar->sweep == SWEEP_UP ? 1 : -1) * radar->bandwidth_hz / radar->pulse_width_s;
}

double power_over_noise(const Scene *scene, double ratio_db) {
    return (scene->noise_power > 0 ? scene->noise_power : 1) * pow(10, ratio_db / 10);
}

// The noise is white over the sampled band, which is half the rate of real samples. The equation does not hold close
// in, and a target that passes through the radar must stay finite.
double target_snr_db(const Scene *scene, const Target *target, double range_m) {
    if (!(target->rcs_m2 > 0))
        return target->snr_db;
    double echo_w = scene->peak_power_w * pow(wavelength_m(&scene->radar), 2) * target->rcs_m2 /
                    (pow(4 * M_PI, 3) * pow(fmax(fabs(range_m), 1), 4));
    double noise_w = BOLTZMANN_J_PER_K * REFERENCE_TEMPERATURE_K * scene->radar.sample_rate_hz / (scene->real ? 2 : 1);
    return decibels(echo_w / noise_w) + 2 * scene->antenna_gain_db - scene->noise_figure_db - scene->losses_db;
}

static const Target *scatterer_at(const Scene *scene, size_t index) {
    return index < scene->target_count ? &scene->targets[index] : &scene->points[index - scene->target_count];
}

// Slow fluctuation is drawn once for each look at the target: a CPI, or a pass of a turning beam.
static RandomBlock draw_of(const Scene *scene, size_t target, const SentPulse *sent, double azimuth_deg) {
    bool is_slow = scatterer_at(scene, target)->swerling % 2;
    if (!is_slow || isnan(azimuth_deg) || !antenna_turns(&scene->radar))
        return (RandomBlock){{(uint32_t)target, is_slow ? 0 : (uint32_t)sent->pulse, 0, (uint32_t)sent->cpi.number}};
    double ahead_deg = antenna_azimuth_deg(&scene->radar, pulse_time_s(&sent->cpi, (double)sent->pulse)) - azimuth_deg;
    return (RandomBlock){{(uint32_t)target, 0, 0, (uint32_t)llround(ahead_deg / 360)}};
}

// A factor of unit mean power. That power is exponential in cases 1 and 2, and the mean of two exponentials in 3 and 4.
static double complex fluctuation(const Scene *scene, size_t swerling, RandomBlock draw) {
    if (swerling == 0)
        return 1;
    RandomBlock random = philox(draw, stream_key(scene->seed, STREAM_TARGETS));
    double power = -log(uniform(random.word[0]));
    if (swerling >= 3)
        power = (power - log(uniform(random.word[1]))) / 2;
    return sqrt(power) * phasor(uniform(random.word[2]));
}

EchoSpan echo_span(const Radar *radar, double range_m, size_t samples) {
    double leading_edge = 2 * (range_m - radar->range_start_m) / SPEED_OF_LIGHT_MPS * radar->sample_rate_hz;
    double width = radar->pulse_width_s * radar->sample_rate_hz;
    double first = fmin(fmax(ceil(leading_edge - EDGE_SLACK_SAMPLES), 0), (double)samples);
    double end = fmin(fmax(ceil(leading_edge + width - EDGE_SLACK_SAMPLES), 0), (double)samples);
    return (EchoSpan){(size_t)first, (size_t)end, first - leading_edge - width / 2};
}

// Its phase is that of the whole way there and back, since the radar is coherent from one pulse to the next.
static Echo pulse_of(const Scene *scene, const TargetState *state, double apparent_m) {
    const Radar *radar = &scene->radar;
    EchoSpan span = echo_span(radar, apparent_m, scene->samples);
    return (Echo){
        .first = span.first,
        .end = span.end,
        .first_s = span.from_middle / radar->sample_rate_hz,
        .turns = fold(-2 * state->range_m / wavelength_m(radar), 1),
        .frequency_hz = -2 * state->range_rate_mps / wavelength_m(radar),
        .sweep_hz_per_s = sweep_hz_per_s(radar),
    };
}

static Echo echo_of(const Scene *scene, size_t scatterer, const SentPulse *sent, const TargetState *state,
                    double apparent_m) {
    const Target *target = scatterer_at(scene, scatterer);
    double beam = beam_amplitude(scene, state->azimuth_deg, pulse_time_s(&sent->cpi, sent_place(sent)));
    if (beam == 0)
        return (Echo){0};
    Echo echo = scene->dechirped ? beat_of(scene, sweep_direction(scene, &sent->cpi, sent->pulse), state->range_m,
                                           state->range_rate_mps)
                                 : pulse_of(scene, state, apparent_m);
    double complex factor = fluctuation(scene, target->swerling, draw_of(scene, scatterer, sent, state->azimuth_deg));
    echo.amplitude = beam * cabs(factor) * sqrt(power_over_noise(scene, target_snr_db(scene, target, state->range_m)));
    echo.turns += carg(factor) / (2 * M_PI);
    echo.wave = scatterer < scene->target_count ? scatterer : patch_wave(scene, target->patch);
    return echo;
}

size_t scatterer_echoes(const Scene *scene, size_t scatterer, SentPulse sent, Echo echoes[MAX_ECHOES]) {
    size_t count = 0;
    double apparent_m;
    do {
        TargetState state =
            target_state(scatterer_at(scene, scatterer), flight_time_s(scene, &sent.cpi, sent_place(&sent)));
        apparent_m = state.range_m - SPEED_OF_LIGHT_MPS * sent.since_s / 2;
        echoes[count] = echo_of(scene, scatterer, &sent, &state, apparent_m);
        count += echoes[count].first < echoes[count].end;
    } while (apparent_m > scene->radar.range_start_m && count < MAX_ECHOES && scene_earlier_pulse(scene, &sent));
    return count;
}

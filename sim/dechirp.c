#include "sim/dechirp.h"

#include "pipeline/base/numeric.h"

// After a gap, a triangle starts anew.
int sweep_direction(const Scene *scene, const SceneCpi *cpi, size_t pulse) {
    const Radar *radar = &scene->radar;
    bool starts_falling = radar->sweep == SWEEP_DOWN || radar->slope_hz_per_s < 0;
    size_t earlier = pulse + (radar->cpi_period_s > 0 ? 0 : cpi->first_pulse);
    return starts_falling != (radar->sweep == SWEEP_TRIANGLE && earlier % 2) ? -1 : 1;
}

// A triangle's ramps meet the carrier half way.
double carrier_sample(const Scene *scene) {
    const Radar *radar = &scene->radar;
    if (radar->sweep != SWEEP_TRIANGLE)
        return (double)scene->samples / 2;
    return (radar->pulse_width_s / 2 - (isnan(radar->adc_start_s) ? 0 : radar->adc_start_s)) * radar->sample_rate_hz;
}

static double slope_hz_per_s(const Radar *radar) {
    return fabs(radar->slope_hz_per_s) > 0 ? fabs(radar->slope_hz_per_s) : radar->bandwidth_hz / radar->pulse_width_s;
}

static double delay_step_s(const Scene *scene) {
    return scene->radar.sample_rate_hz / (double)scene->samples / slope_hz_per_s(&scene->radar);
}

double beat_step_m(const Scene *scene) {
    return SPEED_OF_LIGHT_MPS * delay_step_s(scene) / 2;
}

double beat_steps(const Scene *scene) {
    return (double)scene->samples / (scene->real ? 2 : 1);
}

// The scatterer moves during the sweep, so its delay is tau + stretch * u.
Echo beat_of(const Scene *scene, int direction, double range_m, double range_rate_mps) {
    const Radar *radar = &scene->radar;
    double beyond_m = range_m - radar->range_start_m, slope = direction * slope_hz_per_s(radar);
    double tau_s = 2 * beyond_m / SPEED_OF_LIGHT_MPS, stretch = 2 * range_rate_mps / SPEED_OF_LIGHT_MPS;
    bool passes = beyond_m >= 0 && beyond_m < beat_steps(scene) * beat_step_m(scene);
    return (Echo){
        .end = passes ? scene->samples : 0,
        .first_s = -carrier_sample(scene) / radar->sample_rate_hz,
        .turns = fold(radar->carrier_hz * tau_s - slope * tau_s * tau_s / 2, 1),
        .frequency_hz = radar->carrier_hz * stretch + slope * tau_s * (1 - stretch),
        .sweep_hz_per_s = slope * stretch * (2 - stretch),
    };
}

StandingBeats standing_beats(const Scene *scene) {
    return (StandingBeats){-carrier_sample(scene) / (double)scene->samples,
                           -slope_hz_per_s(&scene->radar) * pow(delay_step_s(scene), 2) / 2};
}

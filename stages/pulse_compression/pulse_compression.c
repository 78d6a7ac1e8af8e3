#include "stages/pulse_compression/pulse_compression.h"

#include "pipeline/noise.h"

static const Param params[] = {
    WINDOW_PARAMS("none", "Weighting of the replica, against range sidelobes."),
    {0},
};

// h[n] = w[n] exp(j pi K t^2), with t = 0 in the middle of the pulse.
static Status plan(Stage *stage, Pool *pool, Error *error) {
    PulseCompression *self = stage->settings;
    const Radar *radar = stage->radar;
    Cube *out = &stage->out[0]->cube;
    TRY(radar_check_pulse(radar, error));

    double *weights;
    self->length = (size_t)floor(radar->pulse_width_s * radar->sample_rate_hz + 0.5);
    TRY(window_design(&self->window, self->length, pool, &weights, error));
    TRY(NEW(self->replica, self->length, pool, error));
    bool rising = (radar->sweep == SWEEP_UP) != out->pulse_mirrored;
    self->rate_hz_per_s = (rising ? 1 : -1) * radar->bandwidth_hz / radar->pulse_width_s;
    for (size_t n = 0; n < self->length; n++) {
        double t_s = ((double)n - (double)(self->length - 1) / 2) / radar->sample_rate_hz;
        self->replica[n] = weights[n] * phasor(self->rate_hz_per_s * t_s * t_s / 2);
    }

    TRY(noise_correlate_range(&out->noise, self->replica, self->length, pool, error));
    out->whole_columns -= min_size(out->whole_columns, self->length - 1);
    DESCRIBE(stage, "%zu-sample %s-chirp, window %s", self->length, rising ? "up" : "down",
             window_names[self->window.window]);
    return OK;
}

const StageType pulse_compression_stage = {
    .name = "pulse_compression",
    .summary = "Correlates each pulse's samples with the radar's LFM pulse. A range bin is an echo's leading edge.",
    .params = params,
    .settings_size = sizeof(PulseCompression),
    .inputs = {QUANTITY_IQ},
    .plan = plan,
    .on = {&pulse_compression_cpu, &pulse_compression_opencl},
};

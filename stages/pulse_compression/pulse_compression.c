#include "stages/pulse_compression/pulse_compression.h"

#include "pipeline/model/noise.h"

static const Param params[] = {
    WINDOW_PARAMS("none", "Weighting of the pulse, against range sidelobes."),
    {FIELD(PulseCompression, weighting, CHOICE), .fallback = "\"time\"", CHOICES("time", "band"),
     .help = "Whether the window lies along the pulse, or across its band."},
    {FIELD(PulseCompression, waveform, CHOICE), .choices = waveform_names,
     .help = "The pulse that was sent; lfm unless `replica` is given."},
    {FIELD(PulseCompression, chips, COUNT), .min = 2, .max = 1 << 20,
     .help = "Length of a Barker or polyphase code, which is spread over the pulse width."},
    {FIELD(PulseCompression, replica, MATRIX), .help = "Your own pulse, at the sample rate: one row or one column."},
    {0},
};

static void mirror(Pulse *pulse) {
    pulse->rate_hz_per_s = 0 - pulse->rate_hz_per_s;
    for (size_t n = 0; n < pulse->length; n++)
        pulse->samples[n] = conj(pulse->samples[n]);
}

static void describe(Stage *stage, size_t samples) {
    const PulseCompression *self = stage->settings;
    bool rising = (stage->radar->sweep == SWEEP_UP) != stage->in[0]->cube.pulse_mirrored;
    char pulse[64] = "replica", band[64] = "";
    if (self->waveform == WAVEFORM_LFM)
        snprintf(pulse, sizeof pulse, "%s-chirp", rising ? "up" : "down");
    else if (self->waveform != NO_CHOICE)
        snprintf(pulse, sizeof pulse, "%s code of %zu chips", waveform_names[self->waveform], self->chips);
    if (self->weighting == WEIGHTING_BAND)
        snprintf(band, sizeof band, " across the band, %zu taps", self->length);
    DESCRIBE(stage, "%zu-sample %s, window %s%s", samples, pulse, window_names[self->window.window], band);
    if (self->chips != UNSET && samples % self->chips)
        snprintf(stage->warning, sizeof stage->warning,
                 "%zu chips do not divide the pulse's %zu samples, so they are unequal and sidelobes rise", self->chips,
                 samples);
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    PulseCompression *self = stage->settings;
    Cube *out = &stage->out[0]->cube;
    Pulse *pulse = &self->pulse;
    TRY(cube_require_iq(out, error));
    TRY(waveform_sample(self, stage->radar, pool, pulse, error));
    if (out->pulse_mirrored)
        mirror(pulse);
    self->rate_hz_per_s = pulse->rate_hz_per_s;
    TRY(weighting_apply(self, pulse, stage->radar, pool, error));

    TRY(noise_correlate_range(&out->noise, self->filter, self->length, pool, error));
    stage->column_reach = self->length - self->lead - 1;
    cube_gather_echoes(out, pulse->length);
    if (!self->replica.rows && !isnan(stage->radar->sample_rate_hz))
        out->columns.origin = axis_position(&out->columns, radar_pulse_offset_samples(stage->radar));
    TRY(compression_coupling(stage, &out->coupling_m_per_hz, error));
    describe(stage, pulse->length);
    return OK;
}

const StageType pulse_compression_stage = {
    .name = "pulse_compression",
    .summary = "Correlates each row with an LFM, coded or measured pulse. A range bin is an echo's leading edge.",
    .params = params,
    .settings_size = sizeof(PulseCompression),
    .inputs = {{"iq", QUANTITY_IQ}},
    .plan = plan,
    .respond = compression_respond,
    .on = {&pulse_compression_cpu, &pulse_compression_opencl},
};

#include "stages/range_fft/range_fft.h"

#include "pipeline/base/host_fft.h"
#include "pipeline/model/response.h"

enum { MAX_FFT_SIZE = 1 << 22 };

static const Param params[] = {
    WINDOW_PARAMS("hann", "Weighting of each sweep's samples, against range sidelobes."),
    {FIELD(RangeFft, fft_size, COUNT), .min = 1, .max = MAX_FFT_SIZE,
     .help = "Any number from the sample count up, which is the default."},
    {FIELD(RangeFft, bins, COUNT), .min = 1, .max = MAX_FFT_SIZE,
     .help = "Keeps only this many of the nearest range bins. By default all, which reach a beat of the sample rate."},
    {0},
};

// Conjugation would mirror any Doppler bins or beams that were formed before it.
static Status check_input(const Stage *stage, Error *error) {
    const Value *in = stage->in[0];
    TRY(stage_require_pulses(stage, error));
    if (in->cube.noise.range_lags)
        return FAIL(error, "needs dechirped samples, but \"%s\" gives range bins", in->name);
    if (in->cube.channel_set.angles_deg)
        return FAIL(error, "would mirror the angles of \"%s\"; put that stage after this one",
                    in->cube.channel_set.maker);
    return OK;
}

static Status choose_sizes(RangeFft *self, size_t samples, Error *error) {
    if (samples > MAX_FFT_SIZE)
        return FAIL(error, "a sweep of %zu samples is more than the limit of %d", samples, MAX_FFT_SIZE);
    if (self->fft_size == UNSET)
        self->fft_size = samples;
    if (self->bins == UNSET)
        self->bins = self->fft_size;
    if (self->fft_size < samples)
        return FAIL(error, ".fft_size: %zu is less than the %zu samples of a sweep", self->fft_size, samples);
    if (self->bins > self->fft_size)
        return FAIL(error, ".bins: %zu is more than the fft_size of %zu", self->bins, self->fft_size);
    return OK;
}

static Status plan_ranges(Stage *stage, Error *error) {
    RangeFft *self = stage->settings;
    const Radar *radar = stage->radar;
    const Cube *in = &stage->in[0]->cube;
    Cube *out = &stage->out[0]->cube;
    TRY(radar_check_sweep(radar, error));
    double slope_hz_per_s = fabs(radar_slope_hz_per_s(radar));
    double step_m = SPEED_OF_LIGHT_MPS * radar->sample_rate_hz / (2 * slope_hz_per_s * (double)self->fft_size);
    if (!isnormal(step_m))
        return FAIL(error, "needs a sweep, but radar.bandwidth_hz is %g", radar->bandwidth_hz);
    self->negative_beats = (radar_slope_hz_per_s(radar) < 0) != in->pulse_mirrored;
    self->rate_hz_per_s = self->negative_beats ? -slope_hz_per_s : slope_hz_per_s;
    out->columns = (Axis){AXIS_RANGE, self->bins, 0, radar->range_start_m, step_m, "m"};
    out->whole_columns = self->bins;
    out->coupling_m_per_hz = SPEED_OF_LIGHT_MPS / (2 * self->rate_hz_per_s);
    double sweep_samples = radar->pulse_width_s * radar->sample_rate_hz;
    if ((double)in->columns.length > sweep_samples + 1)
        snprintf(stage->warning, sizeof stage->warning,
                 "a row has %zu samples, but the sweep lasts only %.6g; input.gate_samples leaves out the rest",
                 in->columns.length, sweep_samples);
    return OK;
}

// Bins of white noise are correlated as the transform of the squared window.
static Status describe_noise(const RangeFft *self, size_t samples, Pool *pool, Noise *noise, Error *error) {
    double complex *correlation;
    TRY(NEW(correlation, self->fft_size, pool, error));
    for (size_t n = 0; n < samples; n++)
        correlation[n] = (double)self->weights[n] * self->weights[n];
    TRY(host_fft_double(correlation, self->fft_size, self->negative_beats ? FFT_FORWARD : FFT_INVERSE, error));
    for (size_t lag = self->bins; lag-- > 0;)
        correlation[lag] /= creal(correlation[0]);
    noise->range_correlation = correlation;
    noise->range_lags = self->bins;
    return OK;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    RangeFft *self = stage->settings;
    size_t samples = stage->in[0]->cube.columns.length;
    double *window;
    TRY(check_input(stage, error));
    TRY(choose_sizes(self, samples, error));
    TRY(plan_ranges(stage, error));
    TRY(window_design(&self->window, samples, &scratch, &window, error));
    TRY(NEW(self->weights, samples, pool, error));
    for (size_t n = 0; n < samples; n++)
        self->weights[n] = (float)window[n];
    DESCRIBE(stage, "%zu samples to %zu bins of %.4g m, sweeping %+.4g MHz/us, window %s", samples, self->bins,
             stage->out[0]->cube.columns.step, self->rate_hz_per_s / 1e12, window_names[self->window.window]);
    return describe_noise(self, samples, pool, &stage->out[0]->cube.noise, error);
}

// Beats wrap at the sample rate, so the nearest ranges spread into the farthest.
static Status respond(const Stage *stage, PointResponse *response, Pool *pool, Error *error) {
    const RangeFft *self = stage->settings;
    return envelope_of_window(self->weights, stage->in[0]->cube.columns.length, self->fft_size, self->bins, pool,
                              &response->along[ALONG_RANGE], error);
}

const StageType range_fft_stage = {
    .name = "range_fft",
    .summary = "Turns dechirped FMCW sweeps into range bins, in place of compression. Positive Doppler approaches.",
    .params = params,
    .settings_size = sizeof(RangeFft),
    .inputs = {{"iq", QUANTITY_IQ}},
    .traits = TRAIT_TIME_IS_NOT_RANGE | TRAIT_DECHIRPED,
    .plan = plan,
    .respond = respond,
    .on = {&range_fft_cpu, &range_fft_opencl},
};

#include "stages/range_fft/range_fft.h"

#include "pipeline/base/host_fft.h"

enum { MAX_FFT_SIZE = 1 << 22 };

static const Param params[] = {
    WINDOW_PARAMS("hann", "Weighting of each sweep's samples, against range sidelobes."),
    {FIELD(RangeFft, fft_size, COUNT), .min = 1, .max = MAX_FFT_SIZE,
     .help = "Any number from the sample count up, which is the default."},
    {FIELD(RangeFft, bins, COUNT), .min = 1, .max = MAX_FFT_SIZE,
     .help = "Keeps only this many of the nearest range bins. By default all, which reach a beat of the sample rate, "
             "or half of it if the samples are real."},
    {FIELD(RangeFft, mean, CHOICE), CHOICES("keep", "remove"),
     .help = "What becomes of each sweep's mean, which is the ADC's offset. By default only real samples lose it."},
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
    for (; in->producer && stage->radar->sweep == SWEEP_TRIANGLE; in = in->producer->in[0])
        if (in->producer->type->trace_rows)
            return FAIL(error, "must come before \"%s\", which would mix a triangle's rising and falling sweeps",
                        in->name);
    return OK;
}

// Real samples have a mirror image of each beat above half their rate. Beyond the band that `ddc` has kept lie aliases.
static Status choose_sizes(RangeFft *self, const Cube *in, Error *error) {
    size_t samples = in->columns.length;
    if (samples > MAX_FFT_SIZE)
        return FAIL(error, "a sweep of %zu samples is more than the limit of %d", samples, MAX_FFT_SIZE);
    if (self->fft_size == UNSET)
        self->fft_size = samples;
    size_t most_bins = in->real_samples ? divide_up(self->fft_size, 2) : self->fft_size;
    double passed = ceil((double)self->fft_size * in->highest_beat_hz / in->sample_rate_hz);
    if (self->bins == UNSET)
        self->bins = passed > 0 ? min_size((size_t)passed, most_bins) : most_bins;
    if (self->fft_size < samples)
        return FAIL(error, ".fft_size: %zu is less than the %zu samples of a sweep", self->fft_size, samples);
    if (self->bins > most_bins && in->real_samples)
        return FAIL(error, ".bins: %zu is more than the %zu that real samples have with an fft_size of %zu", self->bins,
                    most_bins, self->fft_size);
    if (self->bins > most_bins)
        return FAIL(error, ".bins: %zu is more than the fft_size of %zu", self->bins, self->fft_size);
    return OK;
}

static Status plan_ranges(Stage *stage, Error *error) {
    RangeFft *self = stage->settings;
    const Radar *radar = stage->radar;
    const Cube *in = &stage->in[0]->cube;
    Cube *out = &stage->out[0]->cube;
    TRY(radar_check_beats(radar, error));
    double slope_hz_per_s = radar_slope_hz_per_s(radar) * (in->pulse_mirrored ? -1 : 1);
    double step_m = SPEED_OF_LIGHT_MPS * radar->sample_rate_hz / (2 * fabs(slope_hz_per_s) * (double)self->fft_size);
    self->starts_falling = slope_hz_per_s < 0;
    self->alternates = radar->sweep == SWEEP_TRIANGLE;
    out->columns = (Axis){AXIS_RANGE, self->bins, 0, radar->range_start_m, step_m, "m"};
    out->whole_columns = self->bins;
    out->real_samples = false;
    out->coupling_m_per_hz = self->alternates ? 0 : SPEED_OF_LIGHT_MPS / (2 * slope_hz_per_s);
    DESCRIBE(stage, "%zu %ssamples to %zu bins of %.4g m, sweeping %+.4g MHz/us%s, window %s", in->columns.length,
             in->real_samples ? "real " : "", self->bins, step_m, slope_hz_per_s / 1e12,
             self->alternates ? " and back" : "", window_names[self->window.window]);
    return OK;
}

static void warn_of_sweeps(Stage *stage) {
    const RangeFft *self = stage->settings;
    const Cube *in = &stage->in[0]->cube;
    const CpiRun *file = cube_cpi_run(in, 0);
    double sweep_samples = stage->radar->pulse_width_s * stage->radar->sample_rate_hz;
    bool has_odd_frames = file && file->record_cpis == 1 && fmod(file->record_pulses, 2) == 1;
    if ((double)in->columns.length > sweep_samples + 1)
        snprintf(stage->warning, sizeof stage->warning,
                 "a row has %zu samples, but the sweep lasts only %.6g; input.gate_samples leaves out the rest",
                 in->columns.length, sweep_samples);
    else if (self->alternates && has_odd_frames && !(stage->radar->cpi_period_s > 0))
        snprintf(stage->warning, sizeof stage->warning,
                 "a frame has an odd number of sweeps, so any next one in its file is taken to start the other way; if "
                 "each starts anew, give radar.cpi_period_s");
    else if (self->alternates && self->window.window == WINDOW_NONE)
        snprintf(stage->warning, sizeof stage->warning,
                 "without a window, a triangle gives a mover a second plot, half the PRF away");
}

static Status design_weights(Stage *stage, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    RangeFft *self = stage->settings;
    SweepSpan span = {0, stage->in[0]->cube.columns.length};
    double *window;
    TRY(NEW(self->weights, span.count, pool, error));
    if (self->alternates)
        TRY(triangle_shared_samples(stage, &span, error));
    TRY(window_design(&self->window, span.count, &scratch, &window, error));
    for (size_t n = 0; n < span.count; n++)
        self->weights[span.first + n] = (float)window[n];
    return OK;
}

// The transform of the weights to this power, over its bin 0.
static Status transform_weights(const Stage *stage, int power, FftDirection direction, Pool *pool,
                                double complex **bins, Error *error) {
    const RangeFft *self = stage->settings;
    TRY(NEW(*bins, self->fft_size, pool, error));
    for (size_t n = 0; n < stage->in[0]->cube.columns.length; n++)
        (*bins)[n] = pow(self->weights[n], power);
    TRY(host_fft_double(*bins, self->fft_size, direction, error));
    for (size_t k = self->bins; k-- > 0;)
        (*bins)[k] /= creal((*bins)[0]);
    return OK;
}

static Status plan_mean_removal(Stage *stage, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    RangeFft *self = stage->settings;
    double complex *leakage;
    TRY(transform_weights(stage, 1, FFT_FORWARD, &scratch, &leakage, error));
    TRY(NEW(self->leakage, self->bins, pool, error));
    self->leakage[0] = 1;
    for (size_t k = 1; k < self->bins; k++)
        self->leakage[k] = (float complex)leakage[k];
    DESCRIBE_MORE(stage, ", less each sweep's mean");
    return OK;
}

// Bins of white noise are correlated as the transform of the squared window.
static Status describe_noise(Stage *stage, Pool *pool, Error *error) {
    const RangeFft *self = stage->settings;
    Noise *noise = &stage->out[0]->cube.noise;
    double complex *correlation;
    TRY(transform_weights(stage, 2, range_fft_negates_beats(self) ? FFT_FORWARD : FFT_INVERSE, pool, &correlation,
                          error));
    noise->range_correlation = correlation;
    noise->range_lags = self->bins;
    return OK;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    RangeFft *self = stage->settings;
    const Cube *in = &stage->in[0]->cube;
    TRY(check_input(stage, error));
    TRY(choose_sizes(self, in, error));
    TRY(plan_ranges(stage, error));
    TRY(design_weights(stage, pool, error));
    if (self->mean == NO_CHOICE ? in->real_samples : self->mean == MEAN_REMOVE)
        TRY(plan_mean_removal(stage, pool, error));
    if (self->alternates)
        TRY(triangle_align(stage, pool, error));
    warn_of_sweeps(stage);
    return describe_noise(stage, pool, error);
}

// Beats wrap at the sample rate, so the nearest ranges spread into the farthest. Later stages have responded already.
static Status respond(const Stage *stage, PointResponse *response, Pool *pool, Error *error) {
    const RangeFft *self = stage->settings;
    if (self->alternates && response->along[ALONG_ROWS].bounds)
        triangle_add_image(&response->along[ALONG_ROWS]);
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

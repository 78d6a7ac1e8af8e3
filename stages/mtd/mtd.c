#include "stages/mtd/mtd.h"

enum { MAX_FFT_SIZE = 1 << 22 };

static const Param params[] = {
    WINDOW_PARAMS("hamming", "Weighting of the pulses, against Doppler sidelobes."),
    {FIELD(Mtd, fft_size, COUNT), .min = 1, .max = MAX_FFT_SIZE,
     .help = "Doppler bins: any number from the pulse count up. By default the next power of two."},
    {0},
};

static Axis doppler_axis(size_t bins, double prf_hz) {
    int first_bin = -(int)(bins / 2);
    double step = (isnan(prf_hz) ? 1 : prf_hz) / (double)bins;
    return (Axis){AXIS_DOPPLER, bins, first_bin, first_bin * step, step, isnan(prf_hz) ? "cycle/pulse" : "Hz", true};
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    Mtd *self = stage->settings;
    TRY(stage_require_pulses(stage, error));
    self->pulses = stage->in[0]->cube.rows.length;
    if (self->pulses > MAX_FFT_SIZE)
        return FAIL(error, "%zu pulses are more than the limit of %d; see input.pulses_per_cpi", self->pulses,
                    MAX_FFT_SIZE);
    if (self->fft_size == UNSET)
        self->fft_size = power_of_two(self->pulses);
    if (self->fft_size < self->pulses)
        return FAIL(error, ".fft_size: %zu is less than the %zu pulses that \"%s\" gives", self->fft_size, self->pulses,
                    stage->in[0]->name);

    double *window;
    TRY(window_design(&self->window, self->pulses, pool, &window, error));
    TRY(NEW(self->weights, self->fft_size, pool, error));
    for (size_t p = 0; p < self->pulses; p++)
        self->weights[p] = (float)window[p];

    stage->out[0]->cube.rows = doppler_axis(self->fft_size, stage->radar->prf_hz);
    DESCRIBE(stage, "%zu pulses to %zu bins, window %s", self->pulses, self->fft_size,
             window_names[self->window.window]);
    return OK;
}

static void trace_rows(const Stage *stage, const double complex *after, double complex *before) {
    const Mtd *self = stage->settings;
    for (size_t row = 0; row < self->fft_size; row++) {
        double frequency = ((double)row + stage->out[0]->cube.rows.first_bin) / (double)self->fft_size;
        for (size_t p = 0; after[row] != 0 && p < self->pulses; p++)
            before[p] += after[row] * self->weights[p] * phasor(-frequency * (double)p);
    }
}

const StageType mtd_stage = {
    .name = "mtd",
    .summary = "Doppler filtering by an FFT along pulses. Positive Doppler approaches.",
    .params = params,
    .settings_size = sizeof(Mtd),
    .inputs = {QUANTITY_IQ},
    .plan = plan,
    .trace_rows = trace_rows,
    .on = {&mtd_cpu, &mtd_opencl},
};

#include "stages/ddc/ddc.h"

#include <omp.h>

// Partial sums of a dot product. Their order is fixed, so results do not depend on the vectors' width.
enum { SUMS = 16 };

typedef struct {
    float complex *mixer, *shift; // for each input sample, and each output
    float *taps;                  // each twice, for I and for Q, and then zeros to a multiple of SUMS
    size_t tap_floats;
    float complex *mixed; // a row for each thread, between zeros
    size_t pitch;
    int threads;
} State;

static Status make_tone(double step_turns, size_t count, Pool *pool, float complex **tone, Error *error) {
    TRY(NEW(*tone, count, pool, error));
    for (size_t n = 0; n < count; n++)
        (*tone)[n] = (float complex)phasor((double)n * step_turns);
    return OK;
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Ddc *ddc = setup->stages->settings;
    size_t samples = setup->stages->in[0]->cube.columns.length, outputs = setup->stages->out[0]->cube.columns.length;
    self->tap_floats = SUMS * divide_up(2 * ddc->length, SUMS);
    self->pitch = samples + self->tap_floats / 2;
    self->threads = omp_get_max_threads();
    TRY(NEW(self->taps, self->tap_floats, setup->pool, error));
    for (size_t i = 0; i < 2 * ddc->length; i++)
        self->taps[i] = (float)ddc->filter[i / 2];
    TRY(make_tone(-ddc->mix_turns, samples, setup->pool, &self->mixer, error));
    TRY(make_tone(ddc->shift_turns * (double)ddc->decimation, outputs, setup->pool, &self->shift, error));
    return NEW(self->mixed, (size_t)self->threads * self->pitch, setup->pool, error);
}

static inline float complex filter_at(const State *self, const float complex *samples) {
    const float *parts = (const float *)samples;
    float sums[SUMS] = {0};
    for (size_t first = 0; first < self->tap_floats; first += SUMS)
#pragma omp simd
        for (size_t i = 0; i < SUMS; i++)
            sums[i] += self->taps[first + i] * parts[first + i];
    for (size_t i = 0; i < SUMS / 2; i++)
        sums[i] += sums[i + SUMS / 2];
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + I * ((sums[1] + sums[5]) + (sums[3] + sums[7]));
}

WIDE_VECTORS static void convert_row(const State *self, const Stage *stage, float complex start,
                                     const float complex *restrict x, float complex *restrict y) {
    const Ddc *ddc = stage->settings;
    float complex *mixed = self->mixed + (size_t)omp_get_thread_num() * self->pitch;
    for (size_t n = 0; n < stage->in[0]->cube.columns.length; n++)
        mixed[ddc->lead + n] = x[n] * self->mixer[n];
    for (size_t m = 0; m < stage->out[0]->cube.columns.length; m++)
        y[m] = start * self->shift[m] * filter_at(self, mixed + m * ddc->decimation);
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const State *self = state;
    const Ddc *ddc = job->stage->settings;
    const Cube *from = &job->stage->in[0]->cube, *to = &job->stage->out[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
#pragma omp parallel for num_threads(self->threads)
    for (size_t row = 0; row < job->cpis * from->channels * from->rows.length; row++) {
        size_t pulse = row % from->rows.length, map = row / from->rows.length;
        PulsePhases phases = ddc_pulse_phases(ddc, &job->cpi[map / from->channels]);
        double turns =
            phases.first_turns + (double)pulse * phases.step_turns + ddc->channel_turns[map % from->channels];
        convert_row(self, job->stage, (float complex)phasor(-turns), in + row * from->columns.length,
                    out + row * to->columns.length);
    }
    return OK;
}

const Implementation ddc_cpu = {.method = "direct", .state_size = sizeof(State), .prepare = prepare, .run = run};

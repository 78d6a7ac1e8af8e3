#include "pipeline/base/host_fft.h"
#include "stages/range_fft/range_fft.h"

typedef struct {
    HostFft *fft;
} State;

static Status prepare(void *state, const Setup *setup, Error *error) {
    const RangeFft *range = setup->stages->settings;
    return host_fft_create(range->fft_size, 1, setup->pool, &((State *)state)->fft, error);
}

// The zero padding is never overwritten, so it needs no filling. A falling sweep's bin -k is the conjugate of bin k of
// its conjugate.
static void transform_sweep(const RangeFft *range, const HostFft *fft, bool falls, const float complex *x,
                            size_t samples, float complex *y) {
    float complex *signal = host_fft_signal(fft), *spectrum = host_fft_spectrum(fft);
    float complex offset = range->leakage ? x[samples / 2] : 0;
    for (size_t n = 0; n < samples; n++)
        signal[n] = range->weights[n] * (falls ? conjf(x[n] - offset) : x[n] - offset);
    host_fft_forward(fft);
    float complex mean = spectrum[0];
    for (size_t k = 0; range->leakage && k < range->bins; k++)
        spectrum[k] -= mean * range->leakage[k];
    if (!falls)
        for (size_t k = 0; k < range->bins; k++)
            y[k] = conjf(spectrum[k]);
    else
        for (size_t k = 0; k < range->bins; k++)
            y[k] = range->alignment ? spectrum[k] * range->alignment[k] : spectrum[k];
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const HostFft *fft = ((State *)state)->fft;
    const RangeFft *range = job->stage->settings;
    const Cube *cube = &job->stage->in[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t samples = cube->columns.length, pulses = cube->rows.length, per_cpi = cube->channels * pulses;
#pragma omp parallel for num_threads(host_fft_threads(fft))
    for (size_t sweep = 0; sweep < job->cpis * per_cpi; sweep++) {
        bool returns = range->alternates && sweep % pulses % 2;
        bool falls = range_fft_starts_falling(job->stage, job->cpi[sweep / per_cpi].number) != returns;
        transform_sweep(range, fft, falls, in + sweep * samples, samples, out + sweep * range->bins);
    }
    return OK;
}

const Implementation range_fft_cpu = {.method = "FFTW", .state_size = sizeof(State), .prepare = prepare, .run = run};

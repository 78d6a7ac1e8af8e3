#include "pipeline/host_fft.h"
#include "stages/pulse_compression/pulse_compression.h"

#include <string.h>

typedef struct {
    Blocks blocks;
    HostFft *fft;
    float complex *spectrum;
} State;

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    self->blocks = blocks_choose(setup->stages, SIZE_MAX);
    TRY(host_fft_create(self->blocks.size, 1, setup->pool, &self->fft, error));
    return blocks_spectrum(setup->stages, self->blocks, setup->pool, &self->spectrum, error);
}

static void compress_row(const State *self, const float complex *in, float complex *out, size_t samples) {
    float complex *block = host_fft_signal(self->fft), *spectrum = host_fft_spectrum(self->fft);
    size_t size = self->blocks.size, step = self->blocks.step;
    for (size_t first = 0; first < samples; first += step) {
        size_t taken = min_size(size, samples - first);
        memcpy(block, in + first, taken * sizeof *block);
        memset(block + taken, 0, (size - taken) * sizeof *block);
        host_fft_forward(self->fft);
        for (size_t k = 0; k < size; k++)
            spectrum[k] *= self->spectrum[k];
        host_fft_inverse(self->fft);
        memcpy(out + first, block, min_size(step, taken) * sizeof *block);
    }
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const State *self = state;
    const Cube *cube = &job->stage->in[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t samples = cube->columns.length;
#pragma omp parallel for num_threads(host_fft_threads(self->fft))
    for (size_t row = 0; row < job->cpis * cube->channels * cube->rows.length; row++)
        compress_row(self, in + row * samples, out + row * samples, samples);
    return OK;
}

const Implementation pulse_compression_cpu = {
    .method = "overlap-save on FFTW", .state_size = sizeof(State), .prepare = prepare, .run = run};

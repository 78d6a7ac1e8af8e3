#include "pipeline/host_fft.h"
#include "stages/mtd/mtd.h"

// Range bins are transformed a cache line's worth at a time.
enum { TILE = 8 };

typedef struct {
    HostFft *fft;
} State;

static Status prepare(void *state, const Setup *setup, Error *error) {
    const Mtd *mtd = setup->stages->settings;
    return mtd->bank ? OK : host_fft_create(mtd->fft_size, TILE, setup->pool, &((State *)state)->fft, error);
}

// The zero padding is never overwritten, so it needs no filling.
static void transform_tile(const Mtd *mtd, const HostFft *fft, const float complex *in, float complex *out,
                           size_t columns, size_t width) {
    float complex *signal = host_fft_signal(fft), *spectrum = host_fft_spectrum(fft);
    size_t size = mtd->fft_size;
    for (size_t pulse = 0; pulse < mtd->pulses; pulse++)
        for (size_t c = 0; c < width; c++)
            signal[c * size + pulse] = mtd->weights[pulse] * in[pulse * columns + c];
    host_fft_forward(fft);
    for (size_t bin = 0; bin < size; bin++) {
        size_t row = (bin + size / 2) % size;
        for (size_t c = 0; c < width; c++)
            out[row * columns + c] = spectrum[c * size + bin];
    }
}

static void transform(const HostFft *fft, const Job *job) {
    const Cube *from = &job->stage->in[0]->cube, *to = &job->stage->out[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t columns = to->columns.length;
#pragma omp parallel for collapse(2) num_threads(host_fft_threads(fft))
    for (size_t map = 0; map < job->cpis * to->channels; map++)
        for (size_t first = 0; first < columns; first += TILE)
            transform_tile(job->stage->settings, fft, in + map * cube_map_cells(from) + first,
                           out + map * cube_map_cells(to) + first, columns, min_size(TILE, columns - first));
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const Mtd *mtd = job->stage->settings;
    if (mtd->bank)
        bank_cpu_run(job);
    else
        transform(((State *)state)->fft, job);
    return OK;
}

const Implementation mtd_cpu = {.method = "FFTW", .state_size = sizeof(State), .prepare = prepare, .run = run};

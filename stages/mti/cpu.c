#include "stages/mti/mti.h"

// Range bins whose means are taken together.
enum { BLOCK = 64 };

WIDE_VECTORS static void filter_pulse(const Mti *mti, const float complex *restrict in, float complex *restrict out,
                                      size_t columns) {
    for (size_t c = 0; c < columns; c++)
        out[c] = mti->weights[0] * in[c];
    for (size_t k = 1; k < mti->weight_count; k++)
        for (size_t c = 0; c < columns; c++)
            out[c] += mti->weights[k] * in[k * columns + c];
}

static void run_filter(const Job *job) {
    const Cube *from = &job->stage->in[0]->cube, *to = &job->stage->out[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t columns = to->columns.length;
#pragma omp parallel for collapse(2)
    for (size_t map = 0; map < job->cpis * to->channels; map++)
        for (size_t pulse = 0; pulse < to->rows.length; pulse++)
            filter_pulse(job->stage->settings, in + map * cube_map_cells(from) + pulse * columns,
                         out + map * cube_map_cells(to) + pulse * columns, columns);
}

// In double, since a mean rounded to float would leave some of strong clutter behind in every pulse.
static void remove_mean(const float complex *in, float complex *out, size_t pulses, size_t columns, size_t width) {
    double complex means[BLOCK] = {0};
    for (size_t p = 0; p < pulses; p++)
        for (size_t c = 0; c < width; c++)
            means[c] += in[p * columns + c];
    for (size_t c = 0; c < width; c++)
        means[c] /= (double)pulses;
    for (size_t p = 0; p < pulses; p++)
        for (size_t c = 0; c < width; c++)
            out[p * columns + c] = (float complex)(in[p * columns + c] - means[c]);
}

static void run_mean_removal(const Job *job) {
    const Cube *cube = &job->stage->in[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t columns = cube->columns.length, cells = cube_map_cells(cube);
#pragma omp parallel for collapse(2)
    for (size_t map = 0; map < job->cpis * cube->channels; map++)
        for (size_t first = 0; first < columns; first += BLOCK)
            remove_mean(in + map * cells + first, out + map * cells + first, cube->rows.length, columns,
                        min_size(BLOCK, columns - first));
}

static Status run(void *state, const Job *job, Error *error) {
    (void)state, (void)error;
    const Mti *mti = job->stage->settings;
    if (mti->remove_mean)
        run_mean_removal(job);
    else
        run_filter(job);
    return OK;
}

const Implementation mti_cpu = {.method = "direct", .run = run};

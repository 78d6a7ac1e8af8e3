#include "stages/mti/mti.h"

#include <string.h>

static void filter_pulse(const Mti *mti, const float complex *restrict in, float complex *restrict out,
                         size_t columns) {
    memset(out, 0, columns * sizeof *out);
    for (size_t k = 0; k < mti->weight_count; k++)
        for (size_t c = 0; c < columns; c++)
            out[c] += mti->weights[k] * in[k * columns + c];
}

static Status run(void *state, const Job *job, Error *error) {
    (void)state, (void)error;
    const Cube *from = &job->stage->in[0]->cube, *to = &job->stage->out[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t columns = to->columns.length;
#pragma omp parallel for collapse(2)
    for (size_t map = 0; map < job->cpis * to->channels; map++)
        for (size_t pulse = 0; pulse < to->rows.length; pulse++)
            filter_pulse(job->stage->settings, in + map * cube_map_cells(from) + pulse * columns,
                         out + map * cube_map_cells(to) + pulse * columns, columns);
    return OK;
}

const Implementation mti_cpu = {.method = "direct", .run = run};

#include "stages/integrate/integrate.h"

#include <string.h>

static void average_row(const Cube *from, const float *restrict in, float *restrict out) {
    size_t columns = from->columns.length, map_cells = cube_map_cells(from);
    float share = 1 / (float)from->channels;
    memset(out, 0, columns * sizeof *out);
    for (size_t channel = 0; channel < from->channels; channel++)
        for (size_t c = 0; c < columns; c++)
            out[c] += in[channel * map_cells + c];
    for (size_t c = 0; c < columns; c++)
        out[c] *= share;
}

static Status run(void *state, const Job *job, Error *error) {
    (void)state, (void)error;
    const Cube *from = &job->stage->in[0]->cube, *to = &job->stage->out[0]->cube;
    const float *in = job->in[0].host;
    float *out = job->out[0].host;
    size_t columns = to->columns.length;
#pragma omp parallel for collapse(2)
    for (size_t cpi = 0; cpi < job->cpis; cpi++)
        for (size_t row = 0; row < to->rows.length; row++)
            average_row(from, in + cpi * cube_cells(from) + row * columns, out + cpi * cube_cells(to) + row * columns);
    return OK;
}

const Implementation integrate_cpu = {.method = "direct", .run = run};

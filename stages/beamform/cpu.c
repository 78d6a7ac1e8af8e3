#include "stages/beamform/beamform.h"

#include <string.h>

static void form_row(const Cube *from, const float complex *weights, const float complex *motion,
                     const float complex *restrict in, float complex *restrict out) {
    size_t columns = from->columns.length, map_cells = cube_map_cells(from);
    memset(out, 0, columns * sizeof *out);
    for (size_t channel = 0; channel < from->channels; channel++) {
        float complex weight = motion ? weights[channel] * motion[channel] : weights[channel];
        for (size_t c = 0; c < columns; c++)
            out[c] += weight * in[channel * map_cells + c];
    }
}

static Status run(void *state, const Job *job, Error *error) {
    (void)state, (void)error;
    const Beamform *beamform = job->stage->settings;
    const Cube *from = &job->stage->in[0]->cube, *to = &job->stage->out[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t columns = to->columns.length;
#pragma omp parallel for collapse(3)
    for (size_t cpi = 0; cpi < job->cpis; cpi++)
        for (size_t row = 0; row < to->rows.length; row++)
            for (size_t beam = 0; beam < to->channels; beam++)
                form_row(from, beamform->coefficients + beam * from->channels,
                         beamform->motion ? beamform->motion + row * from->channels : NULL,
                         in + cpi * cube_cells(from) + row * columns,
                         out + cpi * cube_cells(to) + beam * cube_map_cells(to) + row * columns);
    return OK;
}

const Implementation beamform_cpu = {.method = "direct", .run = run};

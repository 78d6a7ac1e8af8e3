#include "stages/square_law/square_law.h"

static Status run(void *state, const Job *job, Error *error) {
    (void)state, (void)error;
    const float complex *in = job->in[0].host;
    float *out = job->out[0].host;
#pragma omp parallel for
    for (size_t i = 0; i < job->cpis * cube_cells(&job->stage->in[0]->cube); i++)
        out[i] = crealf(in[i]) * crealf(in[i]) + cimagf(in[i]) * cimagf(in[i]);
    return OK;
}

const Implementation square_law_cpu = {.method = "direct", .run = run};

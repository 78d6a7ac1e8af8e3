#include "stages/square_law/square_law.h"

extern const char square_law_cl[];

static Status prepare(void *kernel, const Setup *setup, Error *error) {
    return kernel_create(setup->device, (KernelSource){square_law_cl, NULL}, "square_law", setup->pool, kernel, error);
}

static Status run(void *kernel, const Job *job, Error *error) {
    size_t cells = job->cpis * cube_cells(&job->stage->in[0]->cube);
    return LAUNCH(job->queue, kernel, kernel_groups(kernel, cells), error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), UINT(cells));
}

const Implementation square_law_opencl = {
    .method = "direct", .state_size = sizeof(Kernel), .prepare = prepare, .run = run};

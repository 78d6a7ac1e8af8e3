#include "stages/integrate/integrate.h"

extern const char integrate_cl[];

static Status prepare(void *state, const Setup *setup, Error *error) {
    return kernel_create(setup->device, (KernelSource){integrate_cl, NULL}, "integrate", setup->pool, state, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const Kernel *kernel = state;
    const Cube *from = &job->stage->in[0]->cube;
    size_t cells = job->cpis * cube_map_cells(from);
    return LAUNCH(job->queue, kernel, kernel_groups(kernel, cells), error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), UINT(cells), UINT(cube_map_cells(from)), UINT(from->channels),
                  FLOAT(1 / (float)from->channels));
}

const Implementation integrate_opencl = {
    .method = "direct", .state_size = sizeof(Kernel), .prepare = prepare, .run = run};

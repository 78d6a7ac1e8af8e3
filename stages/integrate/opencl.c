#include "stages/integrate/integrate.h"

extern const char integrate_cl[];

static Status prepare(void *state, const Setup *setup, Error *error) {
    const char *name = setup->stage_count > 1 ? "square_and_integrate" : "integrate";
    return kernel_create(setup->device, (KernelSource){integrate_cl, NULL}, name, setup->pool, state, error);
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

Status integrate_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    (void)stages, (void)count, (void)limits, (void)why_not;
    return OK;
}

const Implementation integrate_fused = {
    .method = "fused: one pass", .state_size = sizeof(Kernel), .prepare = prepare, .run = run};

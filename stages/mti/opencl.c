#include "stages/mti/mti.h"

extern const char mti_cl[];

typedef struct {
    cl_mem weights;
    Kernel kernel;
} State;

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Mti *mti = setup->stages->settings;
    KernelSource source = {mti_cl, NULL};
    if (mti->remove_mean)
        return kernel_create(setup->device, source, "remove_mean", setup->pool, &self->kernel, error);
    TRY(device_buffer(setup->device, mti->weight_count * sizeof(float), mti->weights, setup->pool, &self->weights,
                      error));
    return kernel_create(setup->device, source, "mti", setup->pool, &self->kernel, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Mti *mti = job->stage->settings;
    const Cube *out = &job->stage->out[0]->cube;
    size_t cells = job->cpis * cube_cells(out), lines = cells / out->rows.length;
    if (mti->remove_mean)
        return LAUNCH(job->queue, &self->kernel, kernel_groups(&self->kernel, lines), error, BUFFER(job->in[0].device),
                      BUFFER(job->out[0].device), UINT(lines), UINT(out->rows.length), UINT(out->columns.length));
    return LAUNCH(job->queue, &self->kernel, kernel_groups(&self->kernel, cells), error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), UINT(cells), UINT(cube_map_cells(out)), UINT(out->columns.length),
                  BUFFER(self->weights), UINT(mti->weight_count));
}

const Implementation mti_opencl = {.method = "direct", .state_size = sizeof(State), .prepare = prepare, .run = run};

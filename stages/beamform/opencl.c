#include "stages/beamform/beamform.h"

extern const char beamform_cl[];

typedef struct {
    cl_mem weights;
    Kernel kernel;
} State;

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Stage *stage = setup->stages;
    const Beamform *beamform = stage->settings;
    size_t bytes = stage->out[0]->cube.channels * stage->in[0]->cube.channels * sizeof *beamform->coefficients;
    TRY(device_buffer(setup->device, bytes, beamform->coefficients, setup->pool, &self->weights, error));
    return kernel_create(setup->device, (KernelSource){beamform_cl, NULL}, "beamform", setup->pool, &self->kernel,
                         error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Cube *from = &job->stage->in[0]->cube, *to = &job->stage->out[0]->cube;
    size_t places = job->cpis * cube_map_cells(to);
    return LAUNCH(job->queue, &self->kernel, kernel_groups(&self->kernel, places), error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), UINT(places), UINT(cube_map_cells(to)), UINT(from->channels),
                  UINT(to->channels), BUFFER(self->weights));
}

const Implementation beamform_opencl = {
    .method = "direct", .state_size = sizeof(State), .prepare = prepare, .run = run};

#include "stages/beamform/beamform.h"

extern const char beamform_cl[];

typedef struct {
    cl_mem weights, motion;
    Kernel kernel;
} State;

static size_t weight_bytes(const Stage *stage) {
    return stage->out[0]->cube.channels * stage->in[0]->cube.channels * sizeof(float complex);
}

static size_t motion_bytes(const Stage *stage) {
    const Cube *cube = &stage->in[0]->cube;
    return ((const Beamform *)stage->settings)->motion ? cube->rows.length * cube->channels * sizeof(float complex) : 0;
}

static size_t coefficient_bytes(const Stage *stage, const DeviceLimits *limits) {
    (void)limits;
    return weight_bytes(stage) + motion_bytes(stage);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Stage *stage = setup->stages;
    const Beamform *beamform = stage->settings;
    TRY(device_buffer(setup->device, weight_bytes(stage), beamform->coefficients, setup->pool, &self->weights, error));
    if (beamform->motion)
        TRY(device_buffer(setup->device, motion_bytes(stage), beamform->motion, setup->pool, &self->motion, error));
    return kernel_create(setup->device, (KernelSource){beamform_cl, NULL}, "beamform", setup->pool, &self->kernel,
                         error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Cube *from = &job->stage->in[0]->cube, *to = &job->stage->out[0]->cube;
    size_t places = job->cpis * cube_map_cells(to);
    return LAUNCH(job->queue, &self->kernel, kernel_groups(&self->kernel, places), error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), UINT(places), UINT(cube_map_cells(to)), UINT(from->channels),
                  UINT(to->channels), BUFFER(self->weights), UINT(to->columns.length), BUFFER(self->motion));
}

const Implementation beamform_opencl = {.method = "direct",
                                        .state_size = sizeof(State),
                                        .coefficient_bytes = coefficient_bytes,
                                        .prepare = prepare,
                                        .run = run};

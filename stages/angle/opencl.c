#include "stages/angle/angle.h"
#include "stages/map_shape.h"

extern const char angle_cl[];

typedef struct {
    cl_mem channels, offsets, grid;
    size_t groups;
    Kernel kernel;
} State;

static size_t coefficient_bytes(const Stage *stage, const DeviceLimits *limits) {
    (void)limits;
    const AngleRule *rule = &((const Angle *)stage->settings)->rule;
    return rule->channels * sizeof(AngleChannel) + rule->grid_points * sizeof(GridPoint);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Angle *settings = setup->stages->settings;
    Device *device = setup->device;
    TRY(device_buffer(device, settings->rule.channels * sizeof(AngleChannel), settings->channels, setup->pool,
                      &self->channels, error));
    TRY(device_buffer(device, settings->rule.grid_points * sizeof(GridPoint), settings->grid, setup->pool, &self->grid,
                      error));
    TRY(device_buffer(device, sizeof settings->offsets, settings->offsets, setup->pool, &self->offsets, error));
    TRY(kernel_create(device, (KernelSource){angle_cl, NULL}, "angle", setup->pool, &self->kernel, error));
    // Its groups are small, so it takes more of them to fill the device.
    self->groups = min_size(setup->cpis * setup->stages->out[0]->capacity, 4 * self->kernel.resident_groups);
    return OK;
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Angle *settings = job->stage->settings;
    MapShape shape = map_shape(&job->stage->in[ANGLE_IQ]->cube);
    return LAUNCH(job->queue, &self->kernel, self->groups, error, BUFFER(job->in[ANGLE_PLOTS].device),
                  BUFFER(job->in[ANGLE_IQ].device), STRUCT(shape), STRUCT(settings->rule), BUFFER(self->channels),
                  BUFFER(self->offsets), BUFFER(self->grid), BUFFER(job->out[0].device),
                  LOCAL(settings->rule.channels * sizeof(float complex)));
}

const Implementation angle_opencl = {.method = "grid and Newton, a work-group for each plot",
                                     .state_size = sizeof(State),
                                     .coefficient_bytes = coefficient_bytes,
                                     .prepare = prepare,
                                     .run = run};

#include "kernels/filter_bank.h"
#include "stages/mtd/mtd.h"

extern const char filter_bank_cl[];

typedef struct {
    cl_mem coefficients;
    Kernel kernel;
} State;

static size_t coefficient_bytes(const Stage *stage, const DeviceLimits *limits) {
    (void)limits;
    const Mtd *mtd = stage->settings;
    return mtd->fft_size * mtd->pulses * sizeof *mtd->bank;
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Mtd *mtd = setup->stages->settings;
    TRY(device_buffer(setup->device, coefficient_bytes(setup->stages, NULL), mtd->bank, setup->pool,
                      &self->coefficients, error));
    return kernel_create(setup->device, (KernelSource){filter_bank_cl, NULL}, "filter_bank", setup->pool, &self->kernel,
                         error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Mtd *mtd = job->stage->settings;
    const Cube *cube = &job->stage->in[0]->cube;
    size_t group = self->kernel.group_items, columns = cube->columns.length;
    size_t tiles = divide_up(mtd->fft_size, BANK_TILE_FILTERS(group)) * divide_up(columns, BANK_TILE_COLUMNS(group));
    return LAUNCH(job->queue, &self->kernel, job->cpis * cube->channels * tiles, error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), BUFFER(self->coefficients), UINT(mtd->fft_size), UINT(mtd->pulses),
                  UINT(columns));
}

const Implementation bank_opencl = {.method = "tiled matrix product",
                                    .state_size = sizeof(State),
                                    .coefficient_bytes = coefficient_bytes,
                                    .prepare = prepare,
                                    .run = run};

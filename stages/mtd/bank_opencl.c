#include "kernels/filter_bank.h"
#include "stages/mtd/mtd.h"

extern const char filter_bank_cl[];

Status bank_opencl_prepare(DeviceBank *self, const Setup *setup, Error *error) {
    const Mtd *mtd = setup->stages->settings;
    TRY(device_buffer(setup->device, mtd->fft_size * mtd->pulses * sizeof *mtd->bank, mtd->bank, setup->pool,
                      &self->coefficients, error));
    return kernel_create(setup->device, (KernelSource){filter_bank_cl, NULL}, "filter_bank", setup->pool, &self->kernel,
                         error);
}

Status bank_opencl_run(const DeviceBank *self, const Job *job, Error *error) {
    const Mtd *mtd = job->stage->settings;
    const Cube *cube = &job->stage->in[0]->cube;
    size_t group = self->kernel.group_items, columns = cube->columns.length;
    size_t tiles = divide_up(mtd->fft_size, BANK_TILE_FILTERS(group)) * divide_up(columns, BANK_TILE_COLUMNS(group));
    return LAUNCH(job->queue, &self->kernel, job->cpis * cube->channels * tiles, error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), BUFFER(self->coefficients), UINT(mtd->fft_size), UINT(mtd->pulses),
                  UINT(columns));
}

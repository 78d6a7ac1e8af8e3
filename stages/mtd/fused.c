#include "pipeline/group_fft.h"
#include "stages/mtd/mtd.h"
#include "stages/mti/mti.h"

extern const char mtd_fused_cl[];

enum { SMALLEST_SIZE = 8, LARGEST_SIZE = 1024 };

typedef struct {
    const Mtd *mtd;
    size_t lanes, weight_count;
    bool square;
    cl_mem weights, window, twiddles;
    Kernel kernel;
} State;

static const Mtd *mtd_among(const Stage *stages) {
    return stages[stages->type == &mtd_stage ? 0 : 1].settings;
}

Status mtd_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    (void)count;
    size_t size = mtd_among(stages)->fft_size;
    if (mtd_among(stages)->bank)
        return FAIL(why_not, "a filter bank runs as a tiled matrix product instead of an FFT");
    if (stages->type == &mti_stage && ((const Mti *)stages->settings)->remove_mean)
        return FAIL(why_not, "mean removal takes a pass of its own");
    if (size != power_of_two(size) || size < SMALLEST_SIZE || size > LARGEST_SIZE)
        return FAIL(why_not, "fft_size %zu is not a power of two from %d to %d", size, SMALLEST_SIZE, LARGEST_SIZE);
    if (group_fft_lanes(size, limits) == 0)
        return FAIL(why_not, "an FFT of %zu points does not fit a work-group", size);
    return OK;
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    Device *device = setup->device;
    const Mti *mti = setup->stages->type == &mtd_stage ? &(Mti){.weight_count = 1, .weights = (float[]){1}}
                                                       : setup->stages->settings;
    self->mtd = mtd_among(setup->stages);
    size_t size = self->mtd->fft_size;
    self->lanes = group_fft_lanes(size, &device->info.limits);
    self->weight_count = mti->weight_count;
    self->square = setup->stages[setup->stage_count - 1].type != &mtd_stage;

    KernelSource source = {mtd_fused_cl, NULL};
    TRY(device_buffer(device, mti->weight_count * sizeof(float), mti->weights, setup->pool, &self->weights, error));
    TRY(device_buffer(device, size * sizeof(float), self->mtd->weights, setup->pool, &self->window, error));
    TRY(group_fft_prepare(device, size, self->lanes, setup->pool, &source.options, &self->twiddles, error));
    return kernel_create(device, source, "doppler_fused", setup->pool, &self->kernel, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Cube *cube = &job->stage->in[0]->cube;
    size_t lines = job->cpis * cube->channels * cube->columns.length;
    return LAUNCH(job->queue, &self->kernel, divide_up(lines, self->lanes), error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), UINT(lines), UINT(cube->columns.length), BUFFER(self->weights),
                  UINT(self->weight_count), BUFFER(self->window), UINT(self->mtd->pulses), BUFFER(self->twiddles),
                  UINT(self->square));
}

const Implementation mtd_fused = {
    .method = "fused: one Doppler kernel", .state_size = sizeof(State), .prepare = prepare, .run = run};

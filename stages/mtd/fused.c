#include "pipeline/opencl/group_fft.h"
#include "stages/mtd/mtd.h"

extern const char mtd_fused_cl[], mtd_integrated_cl[];

enum { SMALLEST_SIZE = 8, LARGEST_SIZE = 1024 };

// Integration needs the local memory of an FFT that several items share. It reads and writes runs of this many columns
// or more.
enum { SMALLEST_INTEGRATED_SIZE = 32, LEAST_WIDTH = 8 };

typedef struct {
    DopplerFilter filter;
    size_t lanes;
    cl_mem twiddles;
    Kernel kernel;
} State;

Status mtd_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    size_t size = ((const Mtd *)mtd_among(stages)->settings)->fft_size;
    TRY(mtd_takes_neighbours(stages, count, limits, why_not));
    if (size < SMALLEST_SIZE || size > LARGEST_SIZE)
        return FAIL(why_not, "fft_size %zu is not from %d to %d", size, SMALLEST_SIZE, LARGEST_SIZE);
    if (group_fft_lanes(size, limits) == 0)
        return FAIL(why_not, "an FFT of %zu points has a prime factor above 31, or does not fit a work-group", size);
    return OK;
}

static Status prepare_kernel(State *self, const Setup *setup, const char *text, const char *name, Error *error) {
    Device *device = setup->device;
    KernelSource source = {text, NULL};
    TRY(doppler_filter_prepare(setup, &self->filter, error));
    size_t size = self->filter.mtd->fft_size;
    self->lanes = group_fft_lanes(size, &device->info.limits);
    TRY(group_fft_prepare(device, size, self->lanes, setup->pool, &source.options, &self->twiddles, error));
    TRY(pool_printf(setup->pool, &source.options, error, "%s -DHALF_EMPTY=%d", source.options,
                    2 * setup->stages->in[0]->cube.rows.length <= size));
    return kernel_create(device, source, name, setup->pool, &self->kernel, error);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    return prepare_kernel(state, setup, mtd_fused_cl, "doppler_fused", error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Cube *cube = &job->stage->in[0]->cube;
    size_t lines = job->cpis * cube->channels * cube->columns.length;
    const DopplerFilter *filter = &self->filter;
    return LAUNCH(job->queue, &self->kernel, divide_up(lines, self->lanes), error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), UINT(lines), UINT(cube->columns.length), BUFFER(filter->weights),
                  UINT(filter->weight_count), BUFFER(filter->window), UINT(filter->mtd->pulses), BUFFER(self->twiddles),
                  UINT(filter->square));
}

const Implementation mtd_fused = {
    .method = "fused: one Doppler kernel", .state_size = sizeof(State), .prepare = prepare, .run = run};

Status mtd_integrated_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    size_t size = ((const Mtd *)mtd_among(stages)->settings)->fft_size;
    TRY(mtd_fused_fits(stages, count, limits, why_not));
    return size < SMALLEST_INTEGRATED_SIZE ? FAIL(why_not, "%zu Doppler bins are too few to integrate on the way", size)
                                           : OK;
}

static Status prepare_integrated(void *state, const Setup *setup, Error *error) {
    return prepare_kernel(state, setup, mtd_integrated_cl, "doppler_integrated", error);
}

// The more channels a work-group takes at once, the more groups there are to fill a device. Only the shape decides,
// since the order of the sums must not depend on the batch.
static Status run_integrated(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Cube *cube = &job->stage->in[0]->cube;
    const DopplerFilter *filter = &self->filter;
    size_t lines = job->cpis * cube->columns.length, width = self->lanes;
    while (width > LEAST_WIDTH && cube->channels % (2 * self->lanes / width) == 0)
        width /= 2;
    return LAUNCH(job->queue, &self->kernel, divide_up(lines, width), error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), UINT(lines), UINT(cube->columns.length), BUFFER(filter->weights),
                  UINT(filter->weight_count), BUFFER(filter->window), UINT(filter->mtd->pulses), BUFFER(self->twiddles),
                  UINT(cube->channels), UINT(width), BUFFER(job->kept.device));
}

const Implementation mtd_integrated = {.method = "fused: one Doppler kernel for all channels",
                                       .state_size = sizeof(State),
                                       .prepare = prepare_integrated,
                                       .run = run_integrated};

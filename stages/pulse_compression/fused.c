#include "pipeline/group_fft.h"
#include "stages/pulse_compression/pulse_compression.h"

extern const char pulse_compression_fused_cl[];

enum { LARGEST_BLOCK = 4096 };

typedef struct {
    Blocks blocks;
    cl_mem spectrum, twiddles;
    Kernel kernel;
} State;

static size_t largest_block(const DeviceLimits *limits) {
    size_t size = LARGEST_BLOCK;
    while (group_fft_lanes(size, limits) == 0)
        size /= 2;
    return size;
}

// With a longer filter, less than a quarter of each block would be output.
Status pulse_compression_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    (void)count;
    const PulseCompression *settings = stages->settings;
    size_t largest = largest_block(limits);
    if (blocks_choose(stages, largest).size == 0 || settings->length > largest / 4 * 3)
        return FAIL(why_not, "a %s of %zu samples does not suit the %zu-point blocks that fit a work-group",
                    settings->lead ? "filter" : "pulse", settings->length, largest);
    return OK;
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    KernelSource source = {pulse_compression_fused_cl, NULL};
    self->blocks = blocks_choose(setup->stages, largest_block(&setup->device->info.limits));
    TRY(blocks_upload_spectrum(setup, self->blocks, &self->spectrum, error));
    TRY(group_fft_prepare(setup->device, self->blocks.size, 1, setup->pool, &source.options, &self->twiddles, error));
    return kernel_create(setup->device, source, "compress_fused", setup->pool, &self->kernel, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const PulseCompression *settings = job->stage->settings;
    const Cube *cube = &job->stage->in[0]->cube;
    size_t blocks = job->cpis * cube->channels * cube->rows.length * self->blocks.count;
    return LAUNCH(job->queue, &self->kernel, blocks, error, BUFFER(job->in[0].device), BUFFER(job->out[0].device),
                  UINT(cube->columns.length), UINT(self->blocks.step), UINT(settings->lead), BUFFER(self->spectrum),
                  BUFFER(self->twiddles), BUFFER(self->twiddles));
}

const Implementation pulse_compression_fused = {
    .method = "fused: overlap-save in one kernel", .state_size = sizeof(State), .prepare = prepare, .run = run};

#include "pipeline/opencl/group_fft.h"
#include "stages/pulse_compression/pulse_compression.h"

extern const char pulse_compression_fused_cl[];

enum { LARGEST_BLOCK = 4096, MOST_PARTS = 8 };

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

// The work grows with the number of parts, and beyond this many the general path's longer blocks are faster.
Status pulse_compression_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    (void)count;
    const PulseCompression *settings = stages->settings;
    size_t largest = largest_block(limits);
    if (blocks_choose(stages, largest, MOST_PARTS).size == 0 || settings->length > largest / 2 * MOST_PARTS)
        return FAIL(why_not, "a %s of %zu samples does not suit the %zu-point blocks that fit a work-group",
                    settings->lead ? "filter" : "pulse", settings->length, largest);
    return OK;
}

static size_t coefficient_bytes(const Stage *stage, const DeviceLimits *limits) {
    Blocks blocks = blocks_choose(stage, largest_block(limits), MOST_PARTS);
    return (blocks.parts * blocks.size + group_fft_twiddles(blocks.size)) * sizeof(float complex);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    KernelSource source = {pulse_compression_fused_cl, NULL};
    self->blocks = blocks_choose(setup->stages, largest_block(&setup->device->info.limits), MOST_PARTS);
    TRY(blocks_upload_spectrum(setup, self->blocks, &self->spectrum, error));
    TRY(group_fft_prepare(setup->device, self->blocks.size, 1, setup->pool, &source.options, &self->twiddles, error));
    return kernel_create(setup->device, source, self->blocks.parts > 1 ? "compress_in_parts" : "compress_fused",
                         setup->pool, &self->kernel, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const PulseCompression *settings = job->stage->settings;
    const Cube *cube = &job->stage->in[0]->cube;
    size_t blocks = job->cpis * cube->channels * cube->rows.length * self->blocks.count;
    Argument arguments[] = {BUFFER(job->in[0].device),  BUFFER(job->out[0].device),
                            UINT(cube->columns.length), UINT(job->stage->out[0]->cube.columns.length),
                            UINT(self->blocks.step),    UINT(settings->lead),
                            BUFFER(self->spectrum),     BUFFER(self->twiddles),
                            BUFFER(self->twiddles),     UINT(self->blocks.parts)};
    return queue_launch(job->queue, &self->kernel, blocks, arguments, self->kernel.arguments, error);
}

const Implementation pulse_compression_fused = {.method = "fused: overlap-save in one kernel",
                                                .state_size = sizeof(State),
                                                .coefficient_bytes = coefficient_bytes,
                                                .prepare = prepare,
                                                .run = run};

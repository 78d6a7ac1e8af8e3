#include "pipeline/device_fft.h"
#include "stages/pulse_compression/pulse_compression.h"

extern const char pulse_compression_cl[];

typedef struct {
    Blocks blocks;
    DeviceFft *fft;
    cl_mem spectrum;
    Kernel cut, join;
} State;

static size_t blocks_per_cpi(const Stage *stage, Blocks blocks) {
    const Cube *cube = &stage->in[0]->cube;
    return cube->channels * cube->rows.length * blocks.count;
}

static size_t scratch_bytes(const Stage *stage) {
    Blocks blocks = blocks_choose(stage, SIZE_MAX);
    return blocks_per_cpi(stage, blocks) * device_fft_row_bytes(blocks.size);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    KernelSource source = {pulse_compression_cl, NULL};
    self->blocks = blocks_choose(setup->stages, SIZE_MAX);
    TRY(device_fft_create(setup->device, self->blocks.size, setup->cpis * blocks_per_cpi(setup->stages, self->blocks),
                          setup->pool, &self->fft, error));
    TRY(blocks_upload_spectrum(setup, self->blocks, &self->spectrum, error));
    TRY(kernel_create(setup->device, source, "cut_blocks", setup->pool, &self->cut, error));
    return kernel_create(setup->device, source, "join_blocks", setup->pool, &self->join, error);
}

static Status copy_blocks(const State *self, const Job *job, const Kernel *kernel, cl_mem from, cl_mem to,
                          Error *error) {
    size_t points = job->cpis * blocks_per_cpi(job->stage, self->blocks) * self->blocks.size;
    return LAUNCH(job->queue, kernel, kernel_groups(kernel, points), error, BUFFER(from), BUFFER(to), UINT(points),
                  UINT(self->blocks.size), UINT(job->stage->in[0]->cube.columns.length), UINT(self->blocks.step));
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    TRY(copy_blocks(self, job, &self->cut, job->in[0].device, device_fft_rows(self->fft), error));
    TRY(device_fft_filter(self->fft, self->spectrum, job->queue, error));
    return copy_blocks(self, job, &self->join, device_fft_rows(self->fft), job->out[0].device, error);
}

const Implementation pulse_compression_opencl = {
    .method = "general: overlap-save on clFFT",
    .state_size = sizeof(State),
    .scratch_bytes = scratch_bytes,
    .prepare = prepare,
    .run = run,
};

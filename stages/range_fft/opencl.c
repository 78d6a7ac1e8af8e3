#include "pipeline/opencl/device_fft.h"
#include "stages/range_fft/device_sweeps.h"

extern const char range_fft_cl[];

typedef struct {
    DeviceFft *fft;
    SweepTables tables;
    Kernel weigh, pick;
} State;

static size_t scratch_bytes(const Stage *stage) {
    const RangeFft *range = stage->settings;
    return sweeps_per_cpi(stage) * device_fft_row_bytes(range->fft_size);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const RangeFft *range = setup->stages->settings;
    KernelSource source = {range_fft_cl, NULL};
    TRY(device_fft_create(setup->device, range->fft_size, setup->cpis * sweeps_per_cpi(setup->stages), setup->pool,
                          &self->fft, error));
    TRY(sweep_tables_upload(setup->stages, setup, &self->tables, error));
    TRY(kernel_create(setup->device, source, "weigh_sweeps", setup->pool, &self->weigh, error));
    return kernel_create(setup->device, source, "pick_ranges", setup->pool, &self->pick, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const RangeFft *range = job->stage->settings;
    size_t sweeps = job->cpis * sweeps_per_cpi(job->stage), samples = job->stage->in[0]->cube.columns.length;
    size_t size = range->fft_size, pitch = device_fft_pitch(size), points = sweeps * size;
    cl_mem spectra = device_fft_rows(self->fft);
    TRY(LAUNCH(job->queue, &self->weigh, kernel_groups(&self->weigh, points), error, BUFFER(job->in[0].device),
               BUFFER(spectra), UINT(points), UINT(size), UINT(pitch), BUFFER(self->tables.window), UINT(samples),
               UINT(range->leakage != NULL)));
    TRY(device_fft_forward(self->fft, job->queue, error));
    for (SweepBatch batch = {0}; sweep_batch_next(job->stage, job, &batch);)
        TRY(LAUNCH(job->queue, &self->pick, kernel_groups(&self->pick, (batch.end - batch.first) * range->bins), error,
                   BUFFER(spectra), BUFFER(job->out[0].device), STRUCT(batch), UINT(size), UINT(pitch),
                   BUFFER(self->tables.leakage), BUFFER(self->tables.alignment)));
    return OK;
}

const Implementation range_fft_opencl = {
    .method = "general: clFFT",
    .state_size = sizeof(State),
    .scratch_bytes = scratch_bytes,
    .prepare = prepare,
    .run = run,
};

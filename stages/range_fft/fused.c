#include "pipeline/opencl/group_fft.h"
#include "stages/range_fft/device_sweeps.h"
#include "stages/unpack/unpack.h"

extern const char range_fft_fused_cl[];

enum { LARGEST_SIZE = 4096 };

typedef struct {
    const Stage *stage; // range_fft's
    SweepTables tables;
    cl_mem twiddles;
    size_t group_sweeps;
    Decoding decoding;
    bool swap_iq;
    Kernel kernel;
} State;

static bool reads_as_stored(const Stage *first) {
    Element stored = first->in[0]->cube.element;
    return first->type != &unpack_stage ||
           (!((const Unpack *)first->settings)->table && (stored == ELEMENT_INT16 || stored == ELEMENT_REAL_INT16));
}

Status range_fft_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    size_t size = ((const RangeFft *)stages[count - 1].settings)->fft_size;
    if (!reads_as_stored(stages))
        return FAIL(why_not, "only plain 16-bit samples are unpacked in the same kernel");
    if (size < 2 || size > LARGEST_SIZE || group_fft_lanes(size, limits) == 0)
        return FAIL(why_not, "an FFT of %zu points has a prime factor above 31, or does not suit a work-group", size);
    return OK;
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Stage *first = setup->stages;
    KernelSource source = {range_fft_fused_cl, NULL};
    self->stage = &first[setup->stage_count - 1];
    size_t size = ((const RangeFft *)self->stage->settings)->fft_size;
    // Half as many as would fit leave room for each one's padding.
    self->group_sweeps = divide_up(group_fft_lanes(size, &setup->device->info.limits), 2);
    if (first->type == &unpack_stage) {
        self->decoding = unpack_decoding(first);
        self->swap_iq = ((const Unpack *)first->settings)->swap_iq;
    }
    TRY(sweep_tables_upload(self->stage, setup, &self->tables, error));
    TRY(group_fft_prepare(setup->device, size, 1, setup->pool, &source.options, &self->twiddles, error));
    TRY(pool_printf(setup->pool, &source.options, error, "%s -DGROUP_SWEEPS=%zu", source.options, self->group_sweeps));
    return kernel_create(setup->device, source, "range_fft_fused", setup->pool, &self->kernel, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    for (SweepBatch batch = {0}; sweep_batch_next(self->stage, job, &batch);)
        TRY(LAUNCH(job->queue, &self->kernel, divide_up(batch.end - batch.first, self->group_sweeps), error,
                   BUFFER(job->in[0].device), BUFFER(job->out[0].device), STRUCT(batch), BUFFER(self->tables.window),
                   BUFFER(self->twiddles), BUFFER(self->tables.leakage), BUFFER(self->tables.alignment),
                   UINT(element_size(job->stage->in[0]->cube.element)), UINT(self->decoding.flipped_bits),
                   UINT(self->decoding.unused_bits), UINT(self->swap_iq), FLOAT(self->decoding.q_sign)));
    return OK;
}

const Implementation range_fft_fused = {
    .method = "fused: one range kernel", .state_size = sizeof(State), .prepare = prepare, .run = run};

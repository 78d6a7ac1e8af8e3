#include "pipeline/marks.h"
#include "stages/map_shape.h"
#include "stages/plots/plots.h"

extern const char plots_cl[];

enum { GROUP_WORDS = 5 }; // the size of a Group in kernels/plots.cl

typedef struct {
    size_t detections; // at most
    cl_mem positions, parents, groups, wide, wide_count;
    Marks peaks;
    size_t row_bitmap_bytes;
    Kernel start, join, pool, mark, blank, describe, wrap;
} State;

static size_t scratch_bytes(const Stage *stage) {
    size_t detections = stage->in[PLOTS_DETECTIONS]->capacity, plots = stage->out[0]->capacity;
    return (detections * (2 + GROUP_WORDS) + plots) * sizeof(cl_uint) + marks_bytes(detections, plots);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    Device *device = setup->device;
    Pool *pool = setup->pool;
    const Value *out = setup->stages->out[0];
    size_t plots = setup->cpis * out->capacity, word = sizeof(cl_uint);
    self->detections = setup->cpis * setup->stages->in[PLOTS_DETECTIONS]->capacity;
    self->row_bitmap_bytes = out->cube.rows.wraps ? divide_up(out->cube.rows.length, 32) * word : 0;
    if (self->row_bitmap_bytes > device->info.limits.local_bytes)
        return FAIL(error,
                    "%zu Doppler bins do not fit the device's local memory; give this stage \"backend\": \"cpu\"",
                    out->cube.rows.length);

    TRY(device_buffer(device, self->detections * word, NULL, pool, &self->positions, error));
    TRY(device_buffer(device, self->detections * word, NULL, pool, &self->parents, error));
    TRY(device_buffer(device, self->detections * GROUP_WORDS * word, NULL, pool, &self->groups, error));
    TRY(device_buffer(device, plots * word, NULL, pool, &self->wide, error));
    TRY(device_buffer(device, word, NULL, pool, &self->wide_count, error));
    TRY(marks_create(device, self->detections, plots, pool, &self->peaks, error));

    KernelSource source = {plots_cl, NULL};
    TRY(kernel_create(device, source, "plots_start", pool, &self->start, error));
    TRY(kernel_create(device, source, "plots_join", pool, &self->join, error));
    TRY(kernel_create(device, source, "plots_pool", pool, &self->pool, error));
    TRY(kernel_create(device, source, "plots_mark", pool, &self->mark, error));
    TRY(kernel_create(device, source, "plots_blank", pool, &self->blank, error));
    TRY(kernel_create(device, source, "plots_describe", pool, &self->describe, error));
    return kernel_create(device, source, "plots_wrap", pool, &self->wrap, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Plots *settings = job->stage->settings;
    MapShape shape = map_shape(&job->stage->out[0]->cube);
    size_t groups = kernel_striding_groups(&self->start, self->detections);
    Queue *queue = job->queue;
    Argument detections = BUFFER(job->in[PLOTS_DETECTIONS].device), plots = BUFFER(job->out[0].device);
    Argument roots = BUFFER(self->positions); // which are no longer needed once detections have joined

    TRY(LAUNCH(queue, &self->start, groups, error, detections, STRUCT(shape), UINT(1 + settings->doppler_gap),
               BUFFER(self->positions), BUFFER(self->parents), BUFFER(self->groups), BUFFER(self->wide_count)));
    TRY(LAUNCH(queue, &self->join, groups, error, detections, STRUCT(shape), UINT(1 + settings->range_gap),
               UINT(1 + settings->doppler_gap), BUFFER(self->positions), BUFFER(self->parents)));
    TRY(LAUNCH(queue, &self->pool, groups, error, detections, BUFFER(self->parents), roots, BUFFER(self->groups)));
    TRY(LAUNCH(queue, &self->mark, groups, error, detections, roots, BUFFER(self->groups), UINT(settings->min_cells),
               BUFFER(self->peaks.bits), BUFFER(self->peaks.tile_counts)));
    TRY(marks_collect(&self->peaks, self->detections, job->out[0].device, queue, error));
    if (!isnan(settings->blanking_db)) {
        TRY(LAUNCH(queue, &self->blank, groups, error, detections, plots, BUFFER(self->peaks.list),
                   STRUCT(settings->blanking), BUFFER(self->peaks.bits), BUFFER(self->peaks.tile_counts)));
        TRY(marks_collect(&self->peaks, self->detections, job->out[0].device, queue, error));
    }
    TRY(LAUNCH(queue, &self->describe, groups, error, detections, BUFFER(job->in[PLOTS_POWER].device), STRUCT(shape),
               FLOAT(job->stage->in[PLOTS_DETECTIONS]->detector.noise_bias), BUFFER(self->peaks.list), roots,
               BUFFER(self->groups), plots, BUFFER(self->wide), BUFFER(self->wide_count)));
    if (!shape.rows_wrap)
        return OK;
    return LAUNCH(queue, &self->wrap, groups, error, detections, STRUCT(shape), BUFFER(self->peaks.list), roots,
                  BUFFER(self->groups), plots, BUFFER(self->wide), BUFFER(self->wide_count),
                  LOCAL(self->row_bitmap_bytes));
}

const Implementation plots_opencl = {
    .method = "parallel union-find",
    .state_size = sizeof(State),
    .scratch_bytes = scratch_bytes,
    .prepare = prepare,
    .run = run,
};

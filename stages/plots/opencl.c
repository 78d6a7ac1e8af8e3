#include "stages/map_shape.h"
#include "stages/plots/plots.h"

extern const char plots_cl[];

enum { GROUP_WORDS = 6 };     // the size of a Group in kernels/plots_group.cl
enum { OWN_LOCAL_WORDS = 5 }; // that plots_describe takes for each work-item, besides its bitmap

typedef struct {
    size_t detections; // at most
    cl_mem links, groups, tile_counts, roots;
    size_t row_bitmap_bytes;
    Kernel join, pool, blank, describe;
} State;

static size_t scratch_bytes(const Stage *stage) {
    return stage->in[PLOTS_DETECTIONS]->capacity * (2 + GROUP_WORDS) * sizeof(cl_uint);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    Device *device = setup->device;
    Pool *pool = setup->pool;
    const Axis *rows = &setup->stages->out[0]->cube.rows;
    size_t word = sizeof(cl_uint), items = device->info.limits.group_items;
    self->detections = setup->cpis * setup->stages->in[PLOTS_DETECTIONS]->capacity;
    self->row_bitmap_bytes = (rows->wraps ? divide_up(rows->length, 32) : 1) * word;
    if (self->row_bitmap_bytes + items * OWN_LOCAL_WORDS * word > device->info.limits.local_bytes)
        return FAIL(error,
                    "%zu Doppler bins do not fit the device's local memory; give this stage \"backend\": \"cpu\"",
                    rows->length);

    TRY(device_zeros(device, self->detections * word, pool, &self->links, error));
    TRY(device_buffer(device, self->detections * GROUP_WORDS * word, NULL, pool, &self->groups, error));
    TRY(device_buffer(device, divide_up(self->detections, items) * word, NULL, pool, &self->tile_counts, error));
    TRY(device_buffer(device, self->detections * word, NULL, pool, &self->roots, error));

    KernelSource source = {plots_cl, NULL};
    TRY(kernel_create(device, source, "plots_join", pool, &self->join, error));
    TRY(kernel_create(device, source, "plots_pool", pool, &self->pool, error));
    TRY(kernel_create(device, source, "plots_blank", pool, &self->blank, error));
    return kernel_create(device, source, "plots_describe", pool, &self->describe, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Plots *settings = job->stage->settings;
    MapShape shape = map_shape(&job->stage->out[0]->cube);
    size_t groups = kernel_striding_groups(&self->join, self->detections);
    Queue *queue = job->queue;
    Argument detections = BUFFER(job->in[PLOTS_DETECTIONS].device), min_cells = UINT(settings->min_cells);
    Argument doppler_reach = UINT(1 + settings->doppler_gap);
#define FOREST BUFFER(self->links), BUFFER(self->groups), BUFFER(self->tile_counts)

    TRY(LAUNCH(queue, &self->join, groups, error, detections, STRUCT(shape), doppler_reach,
               UINT(1 + settings->range_gap), FOREST));
    TRY(LAUNCH(queue, &self->pool, groups, error, detections, STRUCT(shape), doppler_reach, min_cells, FOREST,
               BUFFER(self->roots)));
    if (!isnan(settings->blanking_db))
        TRY(LAUNCH(queue, &self->blank, groups, error, detections, STRUCT(settings->blanking), min_cells,
                   BUFFER(self->groups), BUFFER(self->tile_counts)));
    return LAUNCH(queue, &self->describe, groups, error, detections, STRUCT(shape), BUFFER(job->in[PLOTS_POWER].device),
                  FLOAT(job->stage->in[PLOTS_DETECTIONS]->detector.noise_bias), min_cells, FOREST, BUFFER(self->roots),
                  BUFFER(job->out[0].device), LOCAL(self->row_bitmap_bytes));
}

const Implementation plots_opencl = {
    .method = "parallel union-find",
    .state_size = sizeof(State),
    .scratch_bytes = scratch_bytes,
    .prepare = prepare,
    .run = run,
};

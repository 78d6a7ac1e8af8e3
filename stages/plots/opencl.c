#include "stages/map_shape.h"
#include "stages/plots/plots.h"

extern const char plots_cl[];

enum { GROUP_WORDS = 8 }; // the size of a Group in kernels/plots_forest.cl

enum { OWN_LOCAL_WORDS = 5 }; // that plots_describe takes for each work-item, besides its bitmap

typedef struct {
    size_t detections; // at most
    cl_mem links, groups, tile_counts, peaks, zones;
    cl_mem lattice, row_gains, bounds[MAP_AXES], leakage;
    size_t row_bitmap_bytes;
    Kernel join, resolve, pool, blank, describe;
} State;

static size_t scratch_bytes(const Stage *stage) {
    return stage->in[PLOTS_DETECTIONS]->capacity * (2 + GROUP_WORDS) * sizeof(cl_uint) +
           stage->out[0]->cube.channels * MAX_ZONES * sizeof(Zone);
}

static Status upload_rules(State *self, const Setup *setup, Error *error) {
    const Plots *settings = setup->stages->settings;
    const Value *detections = setup->stages->in[PLOTS_DETECTIONS];
    Device *device = setup->device;
    Pool *pool = setup->pool;
    for (int axis = 0; axis < MAP_AXES; axis++) {
        const Envelope *envelope = &settings->response.along[axis];
        TRY(device_buffer(device, envelope_size(&envelope->shape) * sizeof(float), envelope->bounds, pool,
                          &self->bounds[axis], error));
    }
    size_t beams = detections->cube.channels;
    if (settings->leakage)
        TRY(device_buffer(device, beams * beams * sizeof(float), settings->leakage, pool, &self->leakage, error));
    TRY(device_buffer(device, FLOOR_SAMPLES * sizeof(FloorSample), settings->lattice, pool, &self->lattice, error));
    return device_buffer(device, detections->cube.rows.length * sizeof(float), detections->detector.row_gains, pool,
                         &self->row_gains, error);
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
    TRY(device_buffer(device, self->detections * word, NULL, pool, &self->peaks, error));
    TRY(device_buffer(device, setup->cpis * setup->stages->out[0]->cube.channels * MAX_ZONES * sizeof(Zone), NULL, pool,
                      &self->zones, error));
    TRY(upload_rules(self, setup, error));

    KernelSource source = {plots_cl, NULL};
    TRY(kernel_create(device, source, "plots_join", pool, &self->join, error));
    TRY(kernel_create(device, source, "plots_resolve", pool, &self->resolve, error));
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
    Argument doppler_reach = UINT(1 + settings->doppler_gap), power = BUFFER(job->in[PLOTS_POWER].device);
    Argument floor_rule = STRUCT(settings->floor), zones = BUFFER(self->zones), row_gains = BUFFER(self->row_gains);
#define FOREST BUFFER(self->links), BUFFER(self->groups), BUFFER(self->tile_counts)

    TRY(LAUNCH(queue, &self->join, groups, error, detections, STRUCT(shape), doppler_reach,
               UINT(1 + settings->range_gap), power, floor_rule, BUFFER(self->lattice),
               UINT(job->cpis * shape.channels * settings->floor.zones), zones, FOREST));
    if (settings->resolve)
        TRY(LAUNCH(queue, &self->resolve,
                   min_size(divide_up(self->detections, SHORTEST_RESOLVE_TILE), self->resolve.resident_groups), error,
                   detections, STRUCT(shape), doppler_reach, power, STRUCT(settings->rule),
                   BUFFER(self->bounds[ALONG_RANGE]), BUFFER(self->bounds[ALONG_ROWS]), BUFFER(self->leakage),
                   row_gains, zones, UINT(settings->floor.zones), BUFFER(self->links), BUFFER(self->groups)));
    TRY(LAUNCH(queue, &self->pool, groups, error, detections, STRUCT(shape), doppler_reach, power, min_cells, FOREST,
               BUFFER(self->peaks)));
    if (!isnan(settings->blanking_db))
        TRY(LAUNCH(queue, &self->blank, groups, error, detections, STRUCT(settings->blanking), min_cells,
                   BUFFER(self->groups), BUFFER(self->tile_counts)));
    return LAUNCH(queue, &self->describe, groups, error, detections, STRUCT(shape), power, floor_rule, zones, row_gains,
                  STRUCT(settings->clutter), min_cells, FOREST, BUFFER(self->peaks), BUFFER(job->out[0].device),
                  LOCAL(self->row_bitmap_bytes));
}

const Implementation plots_opencl = {
    .method = "parallel union-find",
    .state_size = sizeof(State),
    .scratch_bytes = scratch_bytes,
    .prepare = prepare,
    .run = run,
};

#include "stages/cfar/tiling.h"
#include "stages/map_shape.h"

extern const char cfar_cl[];

enum { ITEMS_PER_WINDOW = 4, MOST_WINDOW_BYTES = 32 << 10 };

typedef struct {
    CfarTiling tiling;
    cl_mem offsets, rows, factors, tile_offsets, inverse_factors, bits, tile_counts, found;
    size_t tile_marks, capacity;
    size_t windows, window_bytes; // that a work-group measures at a time, and their size in all
    Kernel detect, list, measure, maps;
} State;

static size_t scratch_bytes(const Stage *stage) {
    return cube_cells(&stage->in[0]->cube) / 8 + stage->out[CFAR_DETECTIONS]->capacity * sizeof(cl_uint);
}

static size_t coefficient_bytes(const Stage *stage, const DeviceLimits *limits) {
    (void)limits;
    const CfarRule *rule = &((const Cfar *)stage->settings)->rule;
    return (size_t)rule->cells * (size_t)CFAR_WINDOW_FORMS(*rule) * sizeof(CfarOffset);
}

static Status upload_window_forms(const Setup *setup, cl_mem *buffer, Error *error) {
    SCOPED Pool scratch = {0};
    const Cfar *cfar = setup->stages->settings;
    int columns = (int)setup->stages->in[0]->cube.columns.length, forms = CFAR_WINDOW_FORMS(cfar->rule);
    size_t bytes = coefficient_bytes(setup->stages, NULL);
    CfarOffset *offsets;
    TRY(NEW(offsets, bytes / sizeof *offsets, &scratch, error));
    for (int slot = 0; slot < cfar->rule.cells; slot++) {
        for (int form = 0; form < forms; form++) {
            int column = 2 * form < forms ? form : columns - forms + form;
            int training = cfar_training_column(&cfar->rule, columns, column, cfar->offsets[slot]);
            offsets[slot * forms + form] = (CfarOffset){cfar->offsets[slot].rows, training - column};
        }
    }
    return device_buffer(setup->device, bytes, offsets, setup->pool, buffer, error);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    Device *device = setup->device;
    Pool *pool = setup->pool;
    const Stage *stage = setup->stages;
    const Cube *cube = &stage->in[0]->cube;
    const Cfar *cfar = stage->settings;
    size_t items = device->info.limits.group_items;
    TRY(cfar_tiling(stage, &device->info.limits, pool, &self->tiling, error));
    size_t each_bytes = ((size_t)cfar->rule.cells + 1) * sizeof(float);
    self->windows = max_size(items / ITEMS_PER_WINDOW, 1);
    while (self->windows > 1 &&
           self->windows * each_bytes > min_size(MOST_WINDOW_BYTES, device->info.limits.local_bytes))
        self->windows /= 2;
    self->window_bytes = self->windows * each_bytes;

    self->tile_marks = items * CFAR_ITEM_MARKS;
    self->capacity = setup->cpis * stage->out[CFAR_DETECTIONS]->capacity;
    size_t tiles = divide_up(setup->cpis * cube_cells(cube), self->tile_marks);
    TRY(upload_window_forms(setup, &self->offsets, error));
    TRY(device_buffer(device, cube->rows.length * sizeof(CfarRow), cfar->rows, pool, &self->rows, error));
    TRY(device_buffer(device, cube->columns.length * sizeof(float), cfar->factors, pool, &self->factors, error));
    TRY(device_buffer(device, 2 * (size_t)cfar->rule.cells * sizeof(int), self->tiling.offsets, pool,
                      &self->tile_offsets, error));
    TRY(device_buffer(device, self->tiling.stretches * sizeof(float), self->tiling.inverse_factors, pool,
                      &self->inverse_factors, error));
    TRY(device_zeros(device, tiles * self->tile_marks / 8, pool, &self->bits, error));
    TRY(device_zeros(device, tiles * sizeof(cl_uint), pool, &self->tile_counts, error));
    TRY(device_buffer(device, self->capacity * sizeof(cl_uint), NULL, pool, &self->found, error));

    KernelSource source = {cfar_cl, NULL};
    TRY(kernel_create(device, source, self->tiling.kernel, pool, &self->detect, error));
    TRY(kernel_create(device, source, "cfar_list", pool, &self->list, error));
    TRY(kernel_create(device, source, "cfar_measure", pool, &self->measure, error));
    return kernel_create(device, source, "cfar_maps", pool, &self->maps, error);
}

#define DETECTOR                                                                                                       \
    BUFFER(job->in[0].device), STRUCT(shape), STRUCT(cfar->rule), BUFFER(self->offsets), BUFFER(self->rows),           \
        BUFFER(self->factors)
#define WINDOWS LOCAL(self->window_bytes), UINT(self->windows)

static Status detect(const State *self, const Job *job, MapShape shape, Error *error) {
    const Cfar *cfar = job->stage->settings;
    const CfarTiling *tiling = &self->tiling;
    Argument arguments[] = {DETECTOR,
                            UINT(job->cpis * shape.channels * shape.rows),
                            BUFFER(self->bits),
                            BUFFER(self->tile_counts),
                            STRUCT(tiling->tile),
                            LOCAL(tiling->local_bytes),
                            BUFFER(self->tile_offsets),
                            BUFFER(self->inverse_factors),
                            FLOAT(1 / tiling->least_scale)};
    size_t groups = cfar_tiling_groups(tiling, job->stage, job->cpis, self->detect.group_items);
    return queue_launch(job->queue, &self->detect, groups, arguments, self->detect.arguments, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Cfar *cfar = job->stage->settings;
    const Cube *cube = &job->stage->in[0]->cube;
    MapShape shape = map_shape(cube);
    size_t cells = job->cpis * cube_cells(cube), tiles = divide_up(cells, self->tile_marks);
    cl_mem table = job->out[CFAR_DETECTIONS].device;

    TRY(detect(self, job, shape, error));
    TRY(LAUNCH(job->queue, &self->list, tiles, error, BUFFER(self->bits), BUFFER(self->tile_counts), STRUCT(shape),
               UINT(self->capacity), BUFFER(self->found), BUFFER(table)));
    TRY(LAUNCH(job->queue, &self->measure, kernel_striding_groups(&self->measure, cells), error, DETECTOR, WINDOWS,
               BUFFER(self->found), BUFFER(table), BUFFER(self->tile_counts), UINT(tiles)));
    if (!job->out[CFAR_NOISE].device)
        return OK;
    return LAUNCH(job->queue, &self->maps, divide_up(cells, self->windows), error, DETECTOR, WINDOWS, UINT(cells),
                  BUFFER(job->out[CFAR_NOISE].device), BUFFER(job->out[CFAR_THRESHOLD].device));
}

const Implementation cfar_opencl = {
    .method = "direct; OS by counting, and by bisection for its noise",
    .state_size = sizeof(State),
    .scratch_bytes = scratch_bytes,
    .coefficient_bytes = coefficient_bytes,
    .prepare = prepare,
    .run = run,
};

#include "pipeline/marks.h"
#include "stages/cfar/cfar.h"
#include "stages/map_shape.h"

extern const char cfar_cl[];

enum { RUN = 12 }; // as in kernels/cfar.cl

typedef struct {
    cl_mem offsets, rows, suspects, suspect_count;
    Marks marks;
    size_t screen_bytes;       // of local memory
    size_t network, sort_tile; // floats in one sorted list, and in a work-group's worth
    Kernel screen, decide, measure, maps;
} State;

static size_t suspects_bytes(size_t cells) {
    return divide_up(cells, RUN) * sizeof(cl_uint);
}

static size_t scratch_bytes(const Stage *stage) {
    size_t cells = cube_cells(&stage->in[0]->cube);
    return suspects_bytes(cells) + marks_bytes(cells, stage->out[CFAR_DETECTIONS]->capacity);
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    Device *device = setup->device;
    const Stage *stage = setup->stages;
    const Cfar *cfar = stage->settings;
    const CfarRule *rule = &cfar->rule;
    size_t cells = setup->cpis * cube_cells(&stage->in[0]->cube), items = device->info.limits.group_items;
    self->screen_bytes = (items * RUN + divide_up((size_t)rule->guard + (size_t)rule->train, 4) * 8) * sizeof(float);
    self->network = rule->method == CFAR_OS ? power_of_two((size_t)rule->cells) : 1;
    self->sort_tile = max_size(self->network, 2 * items);
    if (max_size(self->screen_bytes, self->sort_tile * sizeof(float)) > device->info.limits.local_bytes)
        return FAIL(error, "the window does not fit the device's local memory");

    KernelSource source = {cfar_cl, NULL};
    TRY(device_buffer(device, (size_t)rule->cells * sizeof(CfarOffset), cfar->offsets, setup->pool, &self->offsets,
                      error));
    TRY(device_buffer(device, stage->in[0]->cube.rows.length * sizeof(CfarRow), cfar->rows, setup->pool, &self->rows,
                      error));
    TRY(device_buffer(device, suspects_bytes(cells), NULL, setup->pool, &self->suspects, error));
    TRY(device_zeros(device, sizeof(cl_uint), setup->pool, &self->suspect_count, error));
    TRY(marks_create(device, cells, setup->cpis * stage->out[CFAR_DETECTIONS]->capacity, setup->pool, &self->marks,
                     error));
    TRY(kernel_create(device, source, "cfar_screen", setup->pool, &self->screen, error));
    TRY(kernel_create(device, source, "cfar_decide", setup->pool, &self->decide, error));
    TRY(kernel_create(device, source, "cfar_measure", setup->pool, &self->measure, error));
    return kernel_create(device, source, "cfar_maps", setup->pool, &self->maps, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Cfar *cfar = job->stage->settings;
    const Cube *cube = &job->stage->in[0]->cube;
    MapShape shape = map_shape(cube);
    size_t cells = job->cpis * cube_cells(cube), striding = kernel_striding_groups(&self->decide, cells);
    bool screened = cfar->rule.method == CFAR_OS && !cfar_spans_doppler(&cfar->rule);
    cl_mem power = job->in[0].device, table = job->out[CFAR_DETECTIONS].device;
#define DETECTOR BUFFER(power), STRUCT(shape), STRUCT(cfar->rule), BUFFER(self->offsets), BUFFER(self->rows)
#define SORTING LOCAL(self->sort_tile * sizeof(float)), UINT(self->sort_tile), UINT(self->network)

    if (screened)
        TRY(LAUNCH(job->queue, &self->screen, kernel_groups(&self->screen, divide_up(cells, RUN)), error, BUFFER(power),
                   UINT(cells), UINT(shape.columns), STRUCT(cfar->rule),
                   FLOAT(nextafterf(1 / (float)cfar->nominal_scale, INFINITY)), LOCAL(self->screen_bytes),
                   BUFFER(self->suspects), BUFFER(self->suspect_count)));
    TRY(LAUNCH(job->queue, &self->decide, striding, error, DETECTOR, UINT(cells), UINT(screened),
               BUFFER(self->suspects), BUFFER(self->suspect_count), BUFFER(self->marks.bits),
               BUFFER(self->marks.tile_counts)));
    TRY(marks_collect(&self->marks, cells, table, job->queue, error));
    TRY(LAUNCH(job->queue, &self->measure, striding, error, DETECTOR, SORTING, BUFFER(self->marks.list), BUFFER(table),
               BUFFER(self->suspect_count)));
    if (!job->out[CFAR_NOISE].device)
        return OK;
    return LAUNCH(job->queue, &self->maps, divide_up(cells, self->sort_tile / self->network), error, DETECTOR, SORTING,
                  UINT(cells), BUFFER(job->out[CFAR_NOISE].device), BUFFER(job->out[CFAR_THRESHOLD].device));
}

const Implementation cfar_opencl = {
    .method = "direct; OS by counting, and a bitonic sort for its noise",
    .state_size = sizeof(State),
    .scratch_bytes = scratch_bytes,
    .prepare = prepare,
    .run = run,
};

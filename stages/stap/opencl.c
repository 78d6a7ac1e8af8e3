#include "stages/stap/stap.h"

extern const char stap_cl[];

enum { STACK, SUM_BLOCKS, WHITEN, NOISE, CAPON, SCREEN, SOLVE, FORM_BEAMS, KERNELS };
static const char *const kernel_names[KERNELS] = {"stap_stack", "stap_sum_blocks", "stap_whiten",  "stap_noise",
                                                  "stap_capon", "stap_screen",     "stap_weights", "stap_form_beams"};

enum { SNAPSHOTS, PILOTS, WHITENING, WHITENING_COLUMNS, WHITE, TRIANGLES, NOISES, POWERS, SHARES, WEIGHTS, BUFFERS };

typedef struct {
    Kernel kernels[KERNELS];
    cl_mem buffers[BUFFERS], steering, decorrelation;
} State;

static size_t padded_size(const StapRule *rule) {
    return STAP_TILE * divide_up(rule->size, STAP_TILE);
}

// The cells that a line's whitening is found from: runs that are spread over it, four for each value of a snapshot.
typedef struct {
    size_t step, cells, blocks;
} Pilot;

static Pilot pilot_of(const StapRule *rule) {
    size_t runs = rule->columns / STAP_PILOT_RUN, step = divide_up(runs, 4 * max_size(padded_size(rule), 16));
    size_t cells = STAP_PILOT_RUN * divide_up(runs, step);
    return (Pilot){step, cells, divide_up(cells, STAP_ITEMS)};
}

// For one CPI.
static size_t buffer_bytes(const Stap *stap, int buffer) {
    const StapRule *rule = &stap->rule;
    size_t size = padded_size(rule), triangle = size * (size + 1), tasks = (size_t)rule->beams * rule->blocks;
    const size_t words_in_a_line[BUFFERS] = {
        [SNAPSHOTS] = stap->neighbours ? (size_t)2 * rule->size * rule->columns : 0,
        [PILOTS] = pilot_of(rule).blocks * triangle,
        [WHITENING] = 2 * size * size,
        [WHITENING_COLUMNS] = 1,
        [WHITE] = triangle,
        [TRIANGLES] = rule->blocks * triangle,
        [NOISES] = 1,
        [POWERS] = tasks,
        [SHARES] = tasks,
        [WEIGHTS] = 2 * tasks * size,
    };
    return rule->rows * words_in_a_line[buffer] * sizeof(float);
}

static size_t scratch_bytes(const Stage *stage) {
    size_t bytes = 0;
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        bytes += buffer_bytes(stage->settings, buffer);
    return bytes;
}

static size_t steering_bytes(const Stage *stage, const DeviceLimits *limits) {
    (void)limits;
    const StapRule *rule = &((const Stap *)stage->settings)->rule;
    return sizeof(float complex) * rule->rows * rule->beams * rule->channels;
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Stap *stap = setup->stages->settings;
    Device *device = setup->device;
    size_t parts = stap_parts(stap);
    KernelSource source = {stap_cl};
    size_t size = padded_size(&stap->rule), local_bytes = size * (size + 2) * sizeof(float complex); // two triangles
    if (device->info.limits.group_items < STAP_ITEMS || device->info.limits.local_bytes < local_bytes)
        return FAIL(error, "%u weights do not fit the device's work-groups; give this stage \"backend\": \"cpu\"",
                    stap->rule.size);
    TRY(pool_printf(setup->pool, &source.options, error, "-DSIZE=%zu", size));
    for (int k = 0; k < KERNELS; k++)
        TRY(kernel_create(device, source, kernel_names[k], setup->pool, &self->kernels[k], error));
    for (int b = 0; b < BUFFERS; b++)
        if (buffer_bytes(stap, b))
            TRY(device_buffer(device, setup->cpis * buffer_bytes(stap, b), NULL, setup->pool, &self->buffers[b],
                              error));
    if (stap->neighbours)
        TRY(device_buffer(device, stap->rule.rows * parts * parts * sizeof(float complex), stap->decorrelation,
                          setup->pool, &self->decorrelation, error));
    return device_buffer(device, steering_bytes(setup->stages, NULL), stap->steering, setup->pool, &self->steering,
                         error);
}

static Status sum_whitened_blocks(const State *self, const Job *job, cl_mem snapshots, Error *error) {
    StapRule rule = ((const Stap *)job->stage->settings)->rule;
    const cl_mem *buffers = self->buffers;
    size_t lines = job->cpis * rule.rows;
    Pilot pilot = pilot_of(&rule);
    Argument whitening = BUFFER(buffers[WHITENING]), columns = BUFFER(buffers[WHITENING_COLUMNS]);
    TRY(LAUNCH(job->queue, &self->kernels[SUM_BLOCKS], lines * pilot.blocks, error, BUFFER(snapshots),
               BUFFER(buffers[PILOTS]), STRUCT(rule), UINT(pilot.cells), UINT(STAP_ITEMS), UINT(pilot.step), whitening,
               BUFFER(NULL)));
    TRY(LAUNCH(job->queue, &self->kernels[WHITEN], lines, error, BUFFER(buffers[PILOTS]), STRUCT(rule),
               UINT(pilot.blocks), FLOAT(pilot.cells), whitening, columns, BUFFER(buffers[WHITE])));
    return LAUNCH(job->queue, &self->kernels[SUM_BLOCKS], lines * rule.blocks, error, BUFFER(snapshots),
                  BUFFER(buffers[TRIANGLES]), STRUCT(rule), UINT(rule.columns), UINT(rule.block_cells), UINT(1),
                  whitening, columns);
}

static Status find_weights(const State *self, const Job *job, Error *error) {
    StapRule rule = ((const Stap *)job->stage->settings)->rule;
    const cl_mem *buffers = self->buffers;
    size_t lines = job->cpis * rule.rows, beams = lines * rule.beams;
    size_t groups = kernel_groups(&self->kernels[SOLVE], beams * rule.blocks * padded_size(&rule));
    TRY(LAUNCH(job->queue, &self->kernels[NOISE], lines, error, BUFFER(buffers[TRIANGLES]), STRUCT(rule),
               BUFFER(buffers[WHITENING]), BUFFER(buffers[NOISES])));
    TRY(LAUNCH(job->queue, &self->kernels[CAPON], groups, error, BUFFER(buffers[TRIANGLES]), STRUCT(rule), UINT(lines),
               BUFFER(self->steering), BUFFER(buffers[WHITENING]), BUFFER(buffers[WHITE]), BUFFER(buffers[NOISES]),
               BUFFER(buffers[POWERS])));
    TRY(LAUNCH(job->queue, &self->kernels[SCREEN], beams, error, BUFFER(buffers[POWERS]), STRUCT(rule),
               BUFFER(buffers[SHARES])));
    return LAUNCH(job->queue, &self->kernels[SOLVE], groups, error, BUFFER(buffers[TRIANGLES]), STRUCT(rule),
                  UINT(lines), BUFFER(self->steering), BUFFER(buffers[WHITENING]), BUFFER(buffers[WHITE]),
                  BUFFER(buffers[NOISES]), BUFFER(buffers[SHARES]), BUFFER(buffers[WEIGHTS]));
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Stap *stap = job->stage->settings;
    StapRule rule = stap->rule;
    size_t places = job->cpis * rule.rows * rule.columns, cells = places * rule.channels;
    cl_mem snapshots = stap->neighbours ? self->buffers[SNAPSHOTS] : job->in[0].device;
    if (stap->neighbours)
        TRY(LAUNCH(job->queue, &self->kernels[STACK], kernel_groups(&self->kernels[STACK], cells), error,
                   BUFFER(job->in[0].device), BUFFER(snapshots), UINT(cells), STRUCT(rule),
                   BUFFER(self->decorrelation)));
    TRY(sum_whitened_blocks(self, job, snapshots, error));
    TRY(find_weights(self, job, error));
    return LAUNCH(job->queue, &self->kernels[FORM_BEAMS], kernel_groups(&self->kernels[FORM_BEAMS], places), error,
                  BUFFER(snapshots), BUFFER(job->out[0].device), UINT(places), STRUCT(rule),
                  BUFFER(self->buffers[WEIGHTS]));
}

const Implementation stap_opencl = {.method = "whitened Cholesky",
                                    .state_size = sizeof(State),
                                    .scratch_bytes = scratch_bytes,
                                    .coefficient_bytes = steering_bytes,
                                    .prepare = prepare,
                                    .run = run};

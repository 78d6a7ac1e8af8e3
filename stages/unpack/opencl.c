#include "stages/unpack/unpack.h"

extern const char unpack_cl[];

typedef struct {
    cl_mem table;
    Kernel kernel;
} State;

static size_t coefficient_bytes(const Stage *stage, const DeviceLimits *limits) {
    (void)limits;
    const Unpack *unpack = stage->settings;
    return unpack->table ? unpack_table_length(stage->in[0]->cube.element) * sizeof *unpack->table : 0;
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    static const char *const names[][2] = {[ELEMENT_COMPLEX64] = {"unpack_float"},
                                           [ELEMENT_INT8] = {"unpack_uchar", "look_up_uchar"},
                                           [ELEMENT_INT16] = {"unpack_ushort", "look_up_ushort"},
                                           [ELEMENT_INT32] = {"unpack_uint"},
                                           [ELEMENT_REAL_INT8] = {"unpack_real_uchar", "look_up_real_uchar"},
                                           [ELEMENT_REAL_INT16] = {"unpack_real_ushort", "look_up_real_ushort"},
                                           [ELEMENT_REAL_INT32] = {"unpack_real_uint"},
                                           [ELEMENT_REAL_FLOAT32] = {"unpack_real_float"}};
    State *self = state;
    const float *table = ((const Unpack *)setup->stages->settings)->table;
    Element element = setup->stages->in[0]->cube.element;
    if (table)
        TRY(device_buffer(setup->device, coefficient_bytes(setup->stages, NULL), table, setup->pool, &self->table,
                          error));
    return kernel_create(setup->device, (KernelSource){unpack_cl, NULL}, names[element][table != NULL], setup->pool,
                         &self->kernel, error);
}

static Status run(void *state, const Job *job, Error *error) {
    const State *self = state;
    const Cube *cube = &job->stage->in[0]->cube;
    const Unpack *unpack = job->stage->settings;
    Decoding how = unpack_decoding(job->stage);
    size_t cells = job->cpis * cube_cells(cube);
#define LAUNCH_WITH(...)                                                                                               \
    LAUNCH(job->queue, &self->kernel, kernel_groups(&self->kernel, cells), error, BUFFER(job->in[0].device),           \
           BUFFER(job->out[0].device), UINT(cells), UINT(unpack->swap_iq), FLOAT(how.q_sign), __VA_ARGS__)
    if (unpack->table)
        return LAUNCH_WITH(BUFFER(self->table));
    if (cube_is_float(cube))
        return LAUNCH_WITH(FLOAT(how.lowered_from), FLOAT(how.lowered_by));
    return LAUNCH_WITH(UINT(how.flipped_bits), UINT(how.unused_bits));
}

const Implementation unpack_opencl = {.method = "direct",
                                      .state_size = sizeof(State),
                                      .coefficient_bytes = coefficient_bytes,
                                      .prepare = prepare,
                                      .run = run};

#include "stages/unpack/unpack.h"

extern const char unpack_cl[];

static Status prepare(void *kernel, const Setup *setup, Error *error) {
    static const char *const names[] = {[ELEMENT_COMPLEX64] = "unpack_float",
                                        [ELEMENT_INT8] = "unpack_char",
                                        [ELEMENT_INT16] = "unpack_short",
                                        [ELEMENT_INT32] = "unpack_int"};
    return kernel_create(setup->device, (KernelSource){unpack_cl, NULL}, names[setup->stages->in[0]->cube.element],
                         setup->pool, kernel, error);
}

static Status run(void *kernel, const Job *job, Error *error) {
    size_t cells = job->cpis * cube_cells(&job->stage->in[0]->cube);
    return LAUNCH(job->queue, kernel, kernel_groups(kernel, cells), error, BUFFER(job->in[0].device),
                  BUFFER(job->out[0].device), UINT(cells), UINT(unpack_flipped_bits(job->stage)),
                  FLOAT(unpack_q_sign(job->stage)));
}

const Implementation unpack_opencl = {.method = "direct", .state_size = sizeof(Kernel), .prepare = prepare, .run = run};

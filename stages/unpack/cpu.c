#include "stages/unpack/unpack.h"

static inline float component(const void *in, Element element, size_t i, uint32_t flipped) {
    switch (element) {
    case ELEMENT_INT8: return (int8_t)(((const uint8_t *)in)[i] ^ flipped);
    case ELEMENT_INT16: return (int16_t)(((const uint16_t *)in)[i] ^ flipped);
    case ELEMENT_INT32: return (float)(int32_t)(((const uint32_t *)in)[i] ^ flipped);
    default: return ((const float *)in)[i];
    }
}

static Status run(void *state, const Job *job, Error *error) {
    (void)state, (void)error;
    const Cube *cube = &job->stage->in[0]->cube;
    const void *in = job->in[0].host;
    float *out = job->out[0].host, q_sign = unpack_q_sign(job->stage);
    uint32_t flipped = unpack_flipped_bits(job->stage);
    Element element = cube->element;
#pragma omp parallel for
    for (size_t i = 0; i < job->cpis * cube_cells(cube); i++) {
        out[2 * i] = component(in, element, 2 * i, flipped);
        out[2 * i + 1] = component(in, element, 2 * i + 1, flipped) * q_sign;
    }
    return OK;
}

const Implementation unpack_cpu = {.method = "direct", .run = run};

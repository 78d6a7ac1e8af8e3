#include "stages/unpack/unpack.h"

#include "pipeline/base/numeric.h"

#include <string.h>

enum { BLOCK_CELLS = 4096 };

static inline float integer_value(uint32_t code, Decoding how) {
    return (float)((int32_t)((code ^ how.flipped_bits) << how.unused_bits) >> how.unused_bits);
}

// The compiler would make a branch of a choice between floats, and then leave the loop scalar.
static inline float float_value(float stored, Decoding how) {
    uint32_t bits;
    memcpy(&bits, &how.lowered_by, sizeof bits);
    bits &= -(uint32_t)(stored >= how.lowered_from);
    memcpy(&how.lowered_by, &bits, sizeof bits);
    return stored - how.lowered_by;
}

static inline float component(const void *in, Element element, size_t i, const float *table, Decoding how) {
    switch (element) {
    case ELEMENT_INT8: return table ? table[((const uint8_t *)in)[i]] : integer_value(((const uint8_t *)in)[i], how);
    case ELEMENT_INT16: return table ? table[((const uint16_t *)in)[i]] : integer_value(((const uint16_t *)in)[i], how);
    case ELEMENT_INT32: return integer_value(((const uint32_t *)in)[i], how);
    default: return float_value(((const float *)in)[i], how);
    }
}

// `element` is the pair of the stored type of number, even if the samples are real.
__attribute__((always_inline)) static inline void unpack_all(const Job *job, Element element, const float *table,
                                                             size_t first, size_t end) {
    const void *in = job->in[0].host;
    float *out = job->out[0].host;
    bool swap = ((const Unpack *)job->stage->settings)->swap_iq;
    Decoding how = unpack_decoding(job->stage);
    if (element_parts(job->stage->in[0]->cube.element) == 1) {
#pragma omp simd
        for (size_t i = first; i < end; i++) {
            out[2 * i] = component(in, element, i, table, how);
            out[2 * i + 1] = 0;
        }
        return;
    }
#pragma omp simd
    for (size_t i = first; i < end; i++) {
        float a = component(in, element, 2 * i, table, how), b = component(in, element, 2 * i + 1, table, how);
        out[2 * i] = swap ? b : a;
        out[2 * i + 1] = (swap ? a : b) * how.q_sign;
    }
}

// With a constant element and no table, the loop vectorises.
WIDE_VECTORS static void unpack_block(const Job *job, size_t first, size_t end) {
    const float *table = ((const Unpack *)job->stage->settings)->table;
    Element element = element_with_parts(job->stage->in[0]->cube.element, 2);
    if (table)
        unpack_all(job, element, table, first, end);
    else if (element == ELEMENT_INT8)
        unpack_all(job, ELEMENT_INT8, NULL, first, end);
    else if (element == ELEMENT_INT16)
        unpack_all(job, ELEMENT_INT16, NULL, first, end);
    else if (element == ELEMENT_INT32)
        unpack_all(job, ELEMENT_INT32, NULL, first, end);
    else
        unpack_all(job, ELEMENT_COMPLEX64, NULL, first, end);
}

static Status run(void *state, const Job *job, Error *error) {
    (void)state, (void)error;
    size_t cells = job->cpis * cube_cells(&job->stage->in[0]->cube);
#pragma omp parallel for if (cells > BLOCK_CELLS)
    for (size_t first = 0; first < cells; first += BLOCK_CELLS)
        unpack_block(job, first, min_size(first + BLOCK_CELLS, cells));
    return OK;
}

Status unpack_samples(const void *unpacking, Element element, const void *in, size_t count, void *out, Error *error) {
    Unpack unpack = *(const Unpack *)unpacking;
    unpack.invert_doppler = false;
    Value stored = {.cube = {.element = element, .channels = 1, .rows.length = 1, .columns.length = count}};
    Stage stage = {&unpack_stage, .settings = &unpack, .in = {&stored}};
    Job job = {&stage, 1, .in = {{.host = (void *)in}}, .out = {{.host = out}}};
    if (count > BLOCK_CELLS)
        return run(NULL, &job, error);
    unpack_block(&job, 0, count); // even a team of one thread takes longer to start
    return OK;
}

const Implementation unpack_cpu = {.method = "direct", .run = run};

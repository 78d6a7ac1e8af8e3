#include "stages/unpack/unpack.h"

#include <math.h>

bool unpack_needed(const Unpack *unpack, Element stored) {
    return stored != ELEMENT_COMPLEX64 || unpack->conjugate || unpack->invert_doppler || unpack->swap_iq ||
           unpack->code_bits;
}

bool unpack_decodes(const void *unpacking) {
    const Unpack *unpack = unpacking;
    return unpack->offset_binary || unpack->code_bits || unpack->table;
}

Decoding unpack_decoding(const Stage *stage) {
    const Unpack *unpack = stage->settings;
    uint32_t bits = (uint32_t)(unpack->code_bits ? unpack->code_bits : element_bits(stage->in[0]->cube.element));
    uint32_t sign_bit = (uint32_t)1 << (bits - 1);
    float middle = unpack->code_bits ? (float)sign_bit : 0;
    float q_sign = unpack->conjugate != unpack->invert_doppler ? -1 : 1;
    return unpack->offset_binary ? (Decoding){sign_bit, 32 - bits, -INFINITY, middle, q_sign}
                                 : (Decoding){0, 32 - bits, middle, 2 * middle, q_sign};
}

size_t unpack_table_length(Element stored) {
    return (size_t)1 << element_bits(stored);
}

// Conjugating mirrors both Doppler and the pulse. To invert Doppler alone, compression is told to expect that pulse.
static Status plan(Stage *stage, Pool *pool, Error *error) {
    (void)pool, (void)error;
    const Unpack *unpack = stage->settings;
    stage->out[0]->cube.element = ELEMENT_COMPLEX64;
    stage->out[0]->cube.pulse_mirrored = unpack->invert_doppler;
    DESCRIBE(stage, "from %s%s%s%s", element_name(stage->in[0]->cube.element), unpack->table ? " through a table" : "",
             unpack->swap_iq ? ", I and Q swapped" : "", unpack_decoding(stage).q_sign < 0 ? ", conjugated" : "");
    return OK;
}

const StageType unpack_stage = {
    .name = "unpack",
    .settings_size = sizeof(Unpack),
    .inputs = {{"iq", QUANTITY_IQ}},
    .plan = plan,
    .on = {&unpack_cpu, &unpack_opencl},
};

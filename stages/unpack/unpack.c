#include "stages/unpack/unpack.h"

bool unpack_needed(const Unpack *unpack, Element stored) {
    return stored != ELEMENT_COMPLEX64 || unpack->conjugate || unpack->invert_doppler;
}

uint32_t unpack_flipped_bits(const Stage *stage) {
    const Unpack *unpack = stage->settings;
    size_t bits = 4 * element_size(stage->in[0]->cube.element);
    return unpack->offset_binary ? (uint32_t)1 << (bits - 1) : 0;
}

float unpack_q_sign(const Stage *stage) {
    const Unpack *unpack = stage->settings;
    return unpack->conjugate != unpack->invert_doppler ? -1 : 1;
}

// Conjugating mirrors both Doppler and the pulse. To invert Doppler alone, compression is told to expect that pulse.
static Status plan(Stage *stage, Pool *pool, Error *error) {
    (void)pool, (void)error;
    const Unpack *unpack = stage->settings;
    stage->out[0]->cube.element = ELEMENT_COMPLEX64;
    stage->out[0]->cube.pulse_mirrored = unpack->invert_doppler;
    DESCRIBE(stage, "from %s%s", element_name(stage->in[0]->cube.element),
             unpack_q_sign(stage) < 0 ? ", conjugated" : "");
    return OK;
}

const StageType unpack_stage = {
    .name = "unpack",
    .settings_size = sizeof(Unpack),
    .inputs = {QUANTITY_IQ},
    .plan = plan,
    .on = {&unpack_cpu, &unpack_opencl},
};

// Stored samples to complex64. A config does not name this stage: it is put first when the input needs it, so that
// integers cross the bus as they were stored.
#pragma once

#include "pipeline/stage.h"

typedef struct {
    bool offset_binary, conjugate, invert_doppler;
} Unpack;

extern const StageType unpack_stage;
extern const Implementation unpack_cpu, unpack_opencl;

bool unpack_needed(const Unpack *unpack, Element stored);

// Flipping the sign bit turns offset binary into two's complement.
uint32_t unpack_flipped_bits(const Stage *stage);
float unpack_q_sign(const Stage *stage);

// The value of one stored number, for kernels that read samples as they were recorded. The arguments are those of a
// Decoding, in stages/unpack/unpack.h.
#pragma once

#include "kernels/common.cl"

INLINE float integer_value(uint code, uint flipped_bits, uint unused_bits) {
    return (float)(as_int((code ^ flipped_bits) << unused_bits) >> unused_bits);
}

INLINE float float_value(float stored, float lowered_from, float lowered_by) {
    return stored - step(lowered_from, stored) * lowered_by;
}

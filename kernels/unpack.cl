// Stored samples to complex floats. Flipping the sign bit turns offset binary into two's complement.
#include "kernels/common.cl"

#define UNPACK(Code, Pair)                                                                                             \
    KERNEL unpack_##Code(global const Pair *in, global cfloat *out, uint count, uint flipped_bits, float q_sign) {     \
        uint i = get_global_id(0);                                                                                     \
        if (i < count)                                                                                                 \
            out[i] = convert_float2(in[i] ^ (Pair)((Code)flipped_bits)) * (cfloat)(1, q_sign);                         \
    }

UNPACK(char, char2)
UNPACK(short, short2)
UNPACK(int, int2)

KERNEL unpack_float(global const cfloat *in, global cfloat *out, uint count, uint flipped_bits, float q_sign) {
    uint i = get_global_id(0);
    if (i < count)
        out[i] = in[i] * (cfloat)(1, q_sign);
}

// Stored samples to complex floats. stages/unpack/unpack.h explains the arguments.
#include "kernels/common.cl"

static inline cfloat orient(cfloat z, uint swap_iq, float q_sign) {
    return (swap_iq ? z.yx : z) * (cfloat)(1, q_sign);
}

#define UNPACK(Code)                                                                                                   \
    KERNEL unpack_##Code(global const Code##2 * in, global cfloat * out, uint count, uint swap_iq, float q_sign,       \
                         uint flipped_bits, uint unused_bits) {                                                        \
        uint i = get_global_id(0);                                                                                     \
        if (i < count) {                                                                                               \
            int2 at_top = as_int2((convert_uint2(in[i]) ^ flipped_bits) << unused_bits);                               \
            out[i] = orient(convert_float2(at_top >> (int)unused_bits), swap_iq, q_sign);                              \
        }                                                                                                              \
    }

#define LOOK_UP(Code)                                                                                                  \
    KERNEL look_up_##Code(global const Code##2 * in, global cfloat * out, uint count, uint swap_iq, float q_sign,      \
                          global const float *table) {                                                                 \
        uint i = get_global_id(0);                                                                                     \
        if (i < count)                                                                                                 \
            out[i] = orient((cfloat)(table[in[i].x], table[in[i].y]), swap_iq, q_sign);                                \
    }

UNPACK(uchar)
UNPACK(ushort)
UNPACK(uint)
LOOK_UP(uchar)
LOOK_UP(ushort)

KERNEL unpack_float(global const cfloat *in, global cfloat *out, uint count, uint swap_iq, float q_sign,
                    float lowered_from, float lowered_by) {
    uint i = get_global_id(0);
    if (i < count)
        out[i] = orient(in[i] - step(lowered_from, in[i]) * lowered_by, swap_iq, q_sign);
}

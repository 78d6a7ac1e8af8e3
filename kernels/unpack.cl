// Stored samples to complex floats. stages/unpack/unpack.h explains the arguments.
#include "kernels/common.cl"
#include "kernels/decoding.cl"

static inline cfloat orient(cfloat z, uint swap_iq, float q_sign) {
    return (swap_iq ? z.yx : z) * (cfloat)(1, q_sign);
}

// A kernel for pairs and one for real samples. VALUE makes a float of one stored number, with VALUE_ARGUMENTS.
#define UNPACK(verb, Code, VALUE)                                                                                      \
    KERNEL verb##_##Code(global const Code##2 * in, global cfloat * out, uint count, uint swap_iq, float q_sign,       \
                         VALUE##_ARGUMENTS) {                                                                          \
        uint i = get_global_id(0);                                                                                     \
        if (i < count) {                                                                                               \
            Code##2 pair = in[i];                                                                                      \
            out[i] = orient((cfloat)(VALUE(pair.x), VALUE(pair.y)), swap_iq, q_sign);                                  \
        }                                                                                                              \
    }                                                                                                                  \
    KERNEL verb##_real_##Code(global const Code *in, global cfloat *out, uint count, uint swap_iq, float q_sign,       \
                              VALUE##_ARGUMENTS) {                                                                     \
        uint i = get_global_id(0);                                                                                     \
        if (i < count)                                                                                                 \
            out[i] = (cfloat)(VALUE(in[i]), 0);                                                                        \
    }

#define INTEGER(code) integer_value(code, flipped_bits, unused_bits)
#define INTEGER_ARGUMENTS uint flipped_bits, uint unused_bits
#define FLOATING(stored) float_value(stored, lowered_from, lowered_by)
#define FLOATING_ARGUMENTS float lowered_from, float lowered_by
#define LISTED(code) table[code]
#define LISTED_ARGUMENTS global const float *table

UNPACK(unpack, uchar, INTEGER)
UNPACK(unpack, ushort, INTEGER)
UNPACK(unpack, uint, INTEGER)
UNPACK(unpack, float, FLOATING)
UNPACK(look_up, uchar, LISTED)
UNPACK(look_up, ushort, LISTED)

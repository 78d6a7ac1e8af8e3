// Forward FFTs of FFT_SIZE points, a power of two, inside one work-group: FFT_LANES of them side by side.
//
// FFT_ITEMS work-items share a transform. Before and after it, item t holds points t + k * FFT_ITEMS in registers, so
// neighbouring items touch neighbouring addresses. The passes are Stockham's: a first one of radix 2 to 16, which needs
// no twiddles, and then radix 16, with an exchange through local memory between them.
#pragma once
#include "kernels/common.cl"

#define FFT_POINTS (FFT_SIZE < 16 ? FFT_SIZE : 16)
#define FFT_ITEMS (FFT_SIZE / FFT_POINTS)
#define FFT_GROUP (FFT_ITEMS * FFT_LANES)
#define FFT_FIRST_RADIX (FFT_SIZE > 256 ? FFT_SIZE / 256 : FFT_SIZE > 16 ? FFT_SIZE / 16 : FFT_SIZE)
#define FFT_LOCAL_POINTS (FFT_SIZE > 16 ? FFT_ITEMS * (16 + FFT_PADDED) * FFT_LANES : 1)

INLINE cfloat quarter_turn(cfloat a) { // times exp(-j pi / 2)
    return (cfloat)(a.y, -a.x);
}

INLINE cfloat eighth_turn(cfloat a) { // times exp(-j pi / 4)
    return M_SQRT1_2_F * (a + quarter_turn(a));
}

// The butterflies work in place on v[0], v[stride], v[2 * stride], ..., in natural order.

INLINE void butterfly2(cfloat *v, int stride) {
    cfloat a = v[0], b = v[stride];
    v[0] = a + b;
    v[stride] = a - b;
}

INLINE void butterfly4(cfloat *v, int stride) {
    cfloat even_sum = v[0] + v[2 * stride], even_difference = v[0] - v[2 * stride];
    cfloat odd_sum = v[stride] + v[3 * stride], odd_difference = quarter_turn(v[stride] - v[3 * stride]);
    v[0] = even_sum + odd_sum;
    v[stride] = even_difference + odd_difference;
    v[2 * stride] = even_sum - odd_sum;
    v[3 * stride] = even_difference - odd_difference;
}

INLINE void butterfly8(cfloat *v, int stride) {
    butterfly4(v, 2 * stride);
    butterfly4(v + stride, 2 * stride);
    cfloat even[4] = {v[0], v[2 * stride], v[4 * stride], v[6 * stride]};
    cfloat odd[4] = {v[stride], eighth_turn(v[3 * stride]), quarter_turn(v[5 * stride]),
                     quarter_turn(eighth_turn(v[7 * stride]))};
    UNROLL for (int k = 0; k < 4; k++) {
        v[k * stride] = even[k] + odd[k];
        v[(k + 4) * stride] = even[k] - odd[k];
    }
}

// Four by four: columns, twiddles, rows, and a transposition that costs nothing in registers.
INLINE void butterfly16(cfloat *v) {
    const cfloat w1 = (cfloat)(0.92387953251f, -0.38268343237f), w3 = (cfloat)(0.38268343237f, -0.92387953251f);
    UNROLL for (int column = 0; column < 4; column++) {
        butterfly4(v + column, 4);
    }
    // clang-format off
    cfloat m[16] = {v[0],  v[1],                v[2],                             v[3],
                    v[4],  multiply(v[5], w1),  eighth_turn(v[6]),                multiply(v[7], w3),
                    v[8],  eighth_turn(v[9]),   quarter_turn(v[10]),              quarter_turn(eighth_turn(v[11])),
                    v[12], multiply(v[13], w3), quarter_turn(eighth_turn(v[14])), multiply(v[15], -w1)};
    // clang-format on
    UNROLL for (int row = 0; row < 4; row++) {
        butterfly4(m + 4 * row, 1);
    }
    UNROLL for (int k = 0; k < 16; k++) {
        v[k] = m[k % 4 * 4 + k / 4];
    }
}

INLINE void first_pass(cfloat *v) {
    const int count = FFT_POINTS / FFT_FIRST_RADIX;
    UNROLL for (int b = 0; b < count; b++) {
#if FFT_FIRST_RADIX == 2
        butterfly2(v + b, count);
#elif FFT_FIRST_RADIX == 4
        butterfly4(v + b, count);
#elif FFT_FIRST_RADIX == 8
        butterfly8(v + b, count);
#else
        butterfly16(v);
#endif
    }
}

// Joins 16 transforms of `span` points. Four twiddles are loaded, and the rest are their products: arithmetic is
// cheaper than loads, and none is more than three roundings from exact.
INLINE void twiddled_pass(cfloat *v, uint item, uint span, global const cfloat *twiddles) {
    cfloat w[16];
    UNROLL for (int bit = 0; bit < 4; bit++) {
        w[1 << bit] = twiddles[(4 + bit) * span + item % span];
    }
    UNROLL for (int k = 1; k < 16; k++) {
        int lowest_bit = k & -k;
        if (k != lowest_bit)
            w[k] = multiply(w[lowest_bit], w[k - lowest_bit]);
        v[k] = multiply(v[k], w[k]);
    }
    butterfly16(v);
}

// Where a point waits between passes. Short spans would send neighbouring items to one memory bank. Padding spreads
// them at least cost; scrambling does it without extra room, so that 4096 points fit in 32 KiB.
INLINE uint local_place(uint point, uint lane, uint span) {
    if (FFT_LANES < 16 && span < 16)
        point = FFT_PADDED ? point + point / 16 : point ^ (point / 16 % 16);
    return point * FFT_LANES + lane;
}

// Follows a pass of `radix` that joined transforms of `span` points.
INLINE void exchange(cfloat *v, uint item, uint lane, uint radix, uint span, local cfloat *shared) {
    const uint count = FFT_POINTS / radix;
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        uint butterfly = item + k % count * FFT_ITEMS;
        shared[local_place((butterfly / span * radix + k / count) * span + butterfly % span, lane, span)] = v[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        v[k] = shared[local_place(item + k * FFT_ITEMS, lane, span)];
    }
}

// Every item of the group must call this. Put a barrier between two calls.
INLINE void group_fft(cfloat *v, uint item, uint lane, global const cfloat *twiddles, local cfloat *shared) {
    first_pass(v);
#if FFT_SIZE > 16
    exchange(v, item, lane, FFT_FIRST_RADIX, 1, shared);
    twiddled_pass(v, item, FFT_FIRST_RADIX, twiddles);
#endif
#if FFT_SIZE > 256
    barrier(CLK_LOCAL_MEM_FENCE);
    exchange(v, item, lane, 16, FFT_FIRST_RADIX, shared);
    twiddled_pass(v, item, 16 * FFT_FIRST_RADIX, twiddles);
#endif
}

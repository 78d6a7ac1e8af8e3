// Forward FFTs of FFT_SIZE points inside one work-group: FFT_LANES of them side by side. This file has the powers of
// two.
//
// FFT_ITEMS work-items share a transform. Before and after it, item t holds points t + k * FFT_ITEMS in registers, so
// neighbouring items touch neighbouring addresses. The passes are Stockham's: a first one of radix 2 to 16, which needs
// no twiddles, and then radix 16, with an exchange through local memory between them.
#pragma once
#include "kernels/common.cl"

#ifdef FFT_RADIX_1
#include "kernels/mixed_radix_fft.cl"
#else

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

// Times exp(-j 2 pi count / 16), for a count below 8.
INLINE cfloat sixteenth_turns(cfloat a, int count) {
    const cfloat one = (cfloat)(0.92387953251f, -0.38268343237f), three = (cfloat)(0.38268343237f, -0.92387953251f);
    a = count % 4 == 0 ? a : count % 4 == 2 ? eighth_turn(a) : multiply(a, count % 4 == 1 ? one : three);
    return count < 4 ? a : quarter_turn(a);
}

// a + w b and a - w b, in six multiply-adds.
INLINE void twiddled_butterfly2(cfloat a, cfloat b, cfloat w, cfloat *sum, cfloat *difference) {
    *sum = (cfloat)(a.x + w.x * b.x - w.y * b.y, a.y + w.x * b.y + w.y * b.x);
    *difference = 2 * a - *sum;
}

INLINE void butterfly16(cfloat *v) {
    cfloat m[16];
    butterfly8(v, 2);
    butterfly8(v + 1, 2);
    UNROLL for (int k = 0; k < 8; k++) {
        cfloat even = v[2 * k], odd = v[2 * k + 1];
        if (k % 4) {
            twiddled_butterfly2(even, odd, sixteenth_turns((cfloat)(1, 0), k), m + k, m + k + 8);
        } else {
            m[k] = even + sixteenth_turns(odd, k);
            m[k + 8] = even - sixteenth_turns(odd, k);
        }
    }
    UNROLL for (int k = 0; k < 16; k++) {
        v[k] = m[k];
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

// Joins 16 transforms of `span` points, in four rounds of radix 2. Each round loads one power of the twiddle, and folds
// it into its butterflies, which takes a quarter less arithmetic than multiplying the points first.
INLINE void twiddled_pass(cfloat *v, uint item, uint span, global const cfloat *twiddles) {
    UNROLL for (int bit = 3; bit >= 0; bit--) {
        const int apart = 1 << bit;
        cfloat w = twiddles[(4 + bit) * span + item % span], m[16];
        UNROLL for (int k = 0; k < 8; k++) {
            int rest = k % apart, turns = k - rest;
            twiddled_butterfly2(v[2 * turns + rest], v[2 * turns + rest + apart], sixteenth_turns(w, turns), m + k,
                                m + k + 8);
        }
        UNROLL for (int k = 0; k < 16; k++) {
            v[k] = m[k];
        }
    }
}

// Where point `first + step` waits between passes. Short spans would send neighbouring items to one memory bank.
// Padding spreads them at least cost; scrambling does it without extra room, so that 4096 points fit in 32 KiB. The two
// terms share no bit, and are kept apart so that an item needs one address, and not one for each of its constant steps.
INLINE local cfloat *local_place(local cfloat *shared, uint first, uint step, uint span) {
    bool crowded = FFT_LANES < 16 && span < 16;
    if (crowded && FFT_PADDED == 0)
        return shared + ((first ^ (first / 16 % 16)) ^ (step ^ (step / 16 % 16))) * FFT_LANES;
    return shared + (first + (crowded ? first / 16 : 0)) * FFT_LANES + (step + (crowded ? step / 16 : 0)) * FFT_LANES;
}

// Follows a pass of `radix` that joined transforms of `span` points.
INLINE void exchange(cfloat *v, uint item, uint lane, uint radix, uint span, local cfloat *shared) {
    const uint count = FFT_POINTS / radix, first = item / span * radix * span + item % span;
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        *local_place(shared + lane, first, k % count * FFT_ITEMS * radix + k / count * span, span) = v[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        v[k] = *local_place(shared + lane, item, k * FFT_ITEMS, span);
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

#endif

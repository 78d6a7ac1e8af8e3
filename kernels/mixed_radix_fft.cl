// The FFTs of group_fft.cl for a size that is no power of two, but FFT_RADIX_1 x FFT_RADIX_2 x FFT_RADIX_3. Unused
// radices are 1. As there, item t holds points t + k * FFT_ITEMS before and after, and the passes are Stockham's.
// `twiddles` has exp(-j 2 pi k / FFT_SIZE) for every k.
#pragma once
#include "kernels/common.cl"

#define FFT_ITEMS (FFT_SIZE / FFT_POINTS)
#define FFT_GROUP (FFT_ITEMS * FFT_LANES)
#define FFT_LOCAL_POINTS (FFT_RADIX_2 > 1 ? FFT_SIZE * FFT_LANES : 1)

// The DFT of x, in place. Points n and radix - n meet conjugate factors, so their sum takes the cosine and their
// difference the sine, and bins k and radix - k share both products.
INLINE void small_dft(cfloat *x, uint radix, global const cfloat *twiddles) {
    cfloat sums[FFT_RADIX_1], differences[FFT_RADIX_1], roots[FFT_RADIX_1];
    UNROLL for (uint n = 0; n <= radix / 2; n++) {
        bool paired = n > 0 && 2 * n < radix;
        sums[n] = paired ? x[n] + x[radix - n] : x[n];
        differences[n] = paired ? x[n] - x[radix - n] : (cfloat)0;
        roots[n] = n == 0 ? (cfloat)(1, 0) : paired ? twiddles[n * (FFT_SIZE / radix)] : (cfloat)(-1, 0);
    }
    UNROLL for (uint k = 0; k <= radix / 2; k++) {
        cfloat even = sums[0], odd = 0;
        UNROLL for (uint n = 1; n <= radix / 2; n++) {
            uint turn = n * k % radix;
            cfloat root = 2 * turn > radix ? conjugate(roots[radix - turn]) : roots[turn];
            even += root.x * sums[n];
            if (2 * turn % radix)
                odd += root.y * differences[n];
        }
        x[k] = even + (cfloat)(-odd.y, odd.x);
        x[(radix - k) % radix] = even - (cfloat)(-odd.y, odd.x);
    }
}

// Joins transforms of `span` points, `radix` at a time. The first pass reads v, and the last leaves its points there if
// they are the item's own. All others go through `shared`, which points at the item's lane.
INLINE void mixed_pass(cfloat *v, uint item, uint radix, uint span, global const cfloat *twiddles,
                       local cfloat *shared) {
    const uint butterflies = FFT_SIZE / radix, count = divide_up(FFT_POINTS, radix);
    const bool is_last = span == butterflies, stays = is_last && FFT_POINTS % radix == 0;
    cfloat x[2 * FFT_POINTS];
    UNROLL for (uint i = 0; i < count * radix; i++) {
        uint b = min(item + i / radix * FFT_ITEMS, butterflies - 1), n = i % radix;
        x[i] = span == 1 ? v[i / radix + n * count] : (shared + b * FFT_LANES)[n * butterflies * FFT_LANES];
        if (span > 1 && n > 0)
            x[i] = multiply(x[i], twiddles[n * (b % span) * (butterflies / span)]);
    }
    if (span > 1 && !stays)
        barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint j = 0; j < count; j++) {
        uint b = item + j * FFT_ITEMS;
        small_dft(x + j * radix, radix, twiddles);
        UNROLL for (uint k = 0; k < radix; k++) {
            if (stays)
                v[j + k * count] = x[j * radix + k];
            else if (b < butterflies)
                (shared + (b / span * radix * span + b % span) * FFT_LANES)[k * span * FFT_LANES] = x[j * radix + k];
        }
    }
    if (stays)
        return;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        v[k] = is_last ? (shared + item * FFT_LANES)[k * FFT_ITEMS * FFT_LANES] : v[k];
    }
}

// Every item of the group must call this. Put a barrier between two calls.
INLINE void group_fft(cfloat *v, uint item, uint lane, global const cfloat *twiddles, local cfloat *shared) {
    mixed_pass(v, item, FFT_RADIX_1, 1, twiddles, shared + lane);
#if FFT_RADIX_2 > 1
    mixed_pass(v, item, FFT_RADIX_2, FFT_RADIX_1, twiddles, shared + lane);
#endif
#if FFT_RADIX_3 > 1
    mixed_pass(v, item, FFT_RADIX_3, FFT_RADIX_1 * FFT_RADIX_2, twiddles, shared + lane);
#endif
}

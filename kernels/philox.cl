// The device's twin of sim/random.c.
#pragma once

#include "kernels/common.cl"

INLINE uint4 philox(uint4 c, ulong key) {
    uint2 k = (uint2)((uint)key, (uint)(key >> 32));
    UNROLL for (int pass = 0; pass < 10; pass++) {
        c = (uint4)(mul_hi(0xCD9E8D57u, c.z) ^ c.y ^ k.x, 0xCD9E8D57u * c.z, mul_hi(0xD2511F53u, c.x) ^ c.w ^ k.y,
                    0xD2511F53u * c.x);
        k += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return c;
}

// A phase in units of 2^-32 turn.
INLINE cfloat word_phasor(uint phase) {
    float radians = as_int(phase) * (M_PI_F * 0x1p-31f);
    return (cfloat)(cos(radians), sin(radians));
}

// A float cannot hold a uniform number close to 1, so there the logarithm is taken from its distance to 1.
INLINE cfloat gaussian(uint2 words) {
    float power = words.x >> 31 ? -log1p((~words.x + 0.5f) * -0x1p-32f) : -log((words.x + 0.5f) * 0x1p-32f);
    return sqrt(power) * word_phasor(words.y);
}

// A block of random words makes two Gaussian numbers.
INLINE cfloat nth_gaussian(uint n, uint3 place, ulong key) {
    uint4 random = philox((uint4)(n / 2, place), key);
    return gaussian(n % 2 ? random.zw : random.xy);
}

// Compensated arithmetic on pairs of floats, for devices without doubles. Each step keeps its own rounding error, so
// the compiler must not contract any.
#pragma once
#include "kernels/common.cl"
#include "kernels/simulate_sar_records.h"

INLINE Wide wide(float value) {
    return (Wide){value, 0};
}

// Knuth's sum, which is exact.
INLINE Wide two_sum(float a, float b) {
#pragma OPENCL FP_CONTRACT OFF
    float sum = a + b, from_b = sum - a;
    return (Wide){sum, (a - (sum - from_b)) + (b - from_b)};
}

INLINE Wide wide_add(Wide a, Wide b) {
    Wide sum = two_sum(a.high, b.high);
    return two_sum(sum.high, sum.low + a.low + b.low);
}

INLINE Wide wide_subtract(Wide a, Wide b) {
    return wide_add(a, (Wide){-b.high, -b.low});
}

// The product is an fma too, since some back ends fuse a plain one with a later sum whatever the source says.
INLINE Wide wide_multiply(Wide a, Wide b) {
    float product = fma(a.high, b.high, 0);
    return two_sum(product, fma(a.high, b.high, -product) + (a.high * b.low + a.low * b.high));
}

// One step of Newton's method doubles the digits of the float root.
INLINE Wide wide_sqrt(Wide a) {
    float root = sqrt(a.high);
    return two_sum(root, (fma(-root, root, a.high) + a.low) / (2 * root));
}

INLINE float wide_ceil(Wide a) {
    float whole = ceil(a.high);
    return whole == a.high ? whole + ceil(a.low) : whole;
}

// The fraction of a number of turns, where 2^32 is one.
INLINE uint wide_turns(Wide a) {
    return (uint)convert_int_sat_rte((a.high - rint(a.high)) * 0x1p32f) +
           (uint)convert_int_sat_rte((a.low - rint(a.low)) * 0x1p32f);
}

// Phases in fixed point, where 2^64 is one turn. Sums and products with integers wrap exactly as phases do, so a
// device needs no doubles to keep a phase of millions of turns. This file is C and OpenCL C at once.
#pragma once

#ifdef __OPENCL_VERSION__
typedef ulong Turns;
#else
#include <math.h>
#include <stdint.h>

typedef uint64_t Turns;

static inline Turns fixed_turns(double turns) {
    return 2 * (Turns)llround(ldexp(remainder(turns, 1), 63));
}
#endif

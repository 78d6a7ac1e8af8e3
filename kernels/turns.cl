// From fixed-point phases to phasors.
#pragma once
#include "kernels/common.cl"
#include "kernels/turns.h"

// Where 2^32 is one turn.
INLINE uint short_turns(Turns phase) {
    return (phase + 0x80000000) >> 32;
}

// exp(j 2 pi phase / 2^32), within 5e-7. OpenCL promises nothing of the native functions, but NVIDIA's are that good
// within half a turn of zero. Elsewhere, polynomials cover a quarter turn to each side, and the rest is a sign.
INLINE cfloat phasor(uint phase) {
#ifdef __NV_CL_C_VERSION
    float angle = as_int(phase) * (M_PI_F * 0x1p-31f);
    return (cfloat)(native_cos(angle), native_sin(angle));
#else
    float x = as_int(phase << 1) * 0x1p-33f, y = x * x;
    float cosine = 0.999999953f + y * (-19.7391713f + y * (64.9345816f + y * (-85.2401004f + y * 56.2405404f)));
    float sine = x * (6.28318516f + y * (-41.3416549f + y * (81.6009982f + y * (-76.5496568f + y * 39.5358137f))));
    uint sign = (phase + 0x40000000) & 0x80000000;
    return (cfloat)(as_float(as_uint(cosine) ^ sign), as_float(as_uint(sine) ^ sign));
#endif
}

// What every kernel uses. All launches are one-dimensional, and the host defines GROUP from the device's limits.
#pragma once

#define KERNEL_OF(items) kernel __attribute__((reqd_work_group_size(items, 1, 1))) void
#define KERNEL KERNEL_OF(GROUP)
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

// Unrolling is a hint for GPUs. PoCL cannot follow it in every loop, and would say so on standard error.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

// Shares a list out among all work-items of a launch.
#define STRIDE(i, count) for (uint i = get_global_id(0); i < (count); i += get_global_size(0))

// The same, for items whose paths differ. A GPU runs neighbouring work-items in step, and so takes all their paths one
// after another. A short list therefore goes to every second, fourth, ... or at most 32nd of them.
#define SPREAD(i, count)                                                                                               \
    for (uint spacing = clamp((int)clz((uint)(count)) - (int)clz((uint)get_global_size(0)), 0, 5),                     \
              i = get_global_id(0) % (1 << spacing) ? (count) : get_global_id(0) >> spacing;                           \
         i < (count); i += get_global_size(0) >> spacing)

typedef float2 cfloat;

INLINE cfloat multiply(cfloat a, cfloat b) {
    return (cfloat)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

INLINE cfloat conjugate(cfloat a) {
    return (cfloat)(a.x, -a.y);
}

INLINE float power_of(cfloat a) {
    return a.x * a.x + a.y * a.y;
}

INLINE uint divide_up(uint a, uint b) {
    return (a + b - 1) / b;
}

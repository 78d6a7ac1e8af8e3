// Vectors that hold one number of each of several independent signals, so that scalar formulas work on all at once.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SIMD_LANES = 8 };

// They may lie anywhere in an array of floats. Functions take them by pointer, since how they are passed depends on the
// instruction set.
typedef float Lanes __attribute__((vector_size(SIMD_LANES * sizeof(float)), aligned(sizeof(float)), may_alias));
// From a comparison: each lane is all ones or all zeros.
typedef int32_t LaneMask __attribute__((vector_size(SIMD_LANES * sizeof(int32_t)), aligned(sizeof(int32_t))));

typedef struct {
    Lanes real, imaginary;
} ComplexLanes;

#define LANES_WHERE(mask, a, b) ((Lanes)(((mask) & (LaneMask)(a)) | (~(mask) & (LaneMask)(b))))
#define LANES_POWER(z) ((z).real * (z).real + (z).imaginary * (z).imaginary)

static inline bool lanes_any(const LaneMask *mask) {
    typedef int64_t Words __attribute__((vector_size(sizeof *mask)));
    Words words = (Words)*mask;
    return (words[0] | words[1] | words[2] | words[3]) != 0;
}

// A vector of the numbered lanes of two, in which those of `b` follow those of `a`.
#ifdef __clang__
#define LANES_PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define LANES_PICK(a, b, ...) __builtin_shuffle(a, b, (LaneMask){__VA_ARGS__})
#endif

// Transposes 8 x 8 floats, by pairs, fours and halves.
static inline void lanes_transpose(Lanes rows[SIMD_LANES]) {
    Lanes pairs[SIMD_LANES], fours[SIMD_LANES];
#pragma GCC unroll 4
    for (int r = 0; r < SIMD_LANES; r += 2) {
        pairs[r] = LANES_PICK(rows[r], rows[r + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        pairs[r + 1] = LANES_PICK(rows[r], rows[r + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
#pragma GCC unroll 4
    for (int r = 0; r < SIMD_LANES; r += 2) {
        int from = r / 4 * 4 + r / 2 % 2;
        fours[r] = LANES_PICK(pairs[from], pairs[from + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        fours[r + 1] = LANES_PICK(pairs[from], pairs[from + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
#pragma GCC unroll 4
    for (int r = 0; r < 4; r++) {
        rows[r] = LANES_PICK(fours[r], fours[r + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        rows[r + 4] = LANES_PICK(fours[r], fours[r + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}

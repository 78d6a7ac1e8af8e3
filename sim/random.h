// Counter-based random numbers: each is a function of a seed and a place, so any of them can be made in any order.
#pragma once

#include <complex.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t word[4];
} RandomBlock;

// Philox 4x32-10, of Salmon, Moraes, Dror and Shaw.
RandomBlock philox(RandomBlock counter, uint64_t key);

// Circular Gaussian noise of unit power, from two random words.
double complex gaussian(uint32_t amplitude_word, uint32_t phase_word);

// Number n of a series of those, which the counter's first word counts. A block makes two, so they must be taken in
// order from 0, and `block` holds the last one between calls.
double complex next_gaussian(size_t n, RandomBlock counter, uint64_t key, RandomBlock *block);

// In (0, 1).
static inline double uniform(uint32_t word) {
    return (word + 0.5) * 0x1p-32;
}

// A gamma variate of mean 1. It uses the counter's last word to count its attempts.
double unit_gamma(double shape, RandomBlock counter, uint64_t key);

enum { SEED_BITS = 53 }; // that a JSON number holds
#define LARGEST_SEED ((double)(((uint64_t)1 << SEED_BITS) - 1))

// The rest of the key keeps the uses of a seed apart; patch c of clutter has STREAM_SPECKLE + c.
enum { STREAM_NOISE, STREAM_TARGETS, STREAM_TEXTURE, STREAM_SPECKLE, STREAMS = 2048 };

// A passive scene has no targets or clutter, and takes their streams.
enum { STREAM_EMISSION = STREAM_TARGETS, STREAM_PLACES = STREAM_TEXTURE };

static inline uint64_t stream_key(uint64_t seed, uint64_t stream) {
    return seed | stream << SEED_BITS;
}

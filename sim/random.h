// Counter-based random numbers: each is a function of a seed and a place, so any of them can be made in any order.
#pragma once

#include <complex.h>
#include <stdint.h>

typedef struct {
    uint32_t word[4];
} RandomBlock;

// Philox 4x32-10, of Salmon, Moraes, Dror and Shaw.
RandomBlock philox(RandomBlock counter, uint64_t key);

// Circular Gaussian noise of unit power, from two random words.
double complex gaussian(uint32_t amplitude_word, uint32_t phase_word);

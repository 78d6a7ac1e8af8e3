#include "sim/random.h"

#include <math.h>

RandomBlock philox(RandomBlock counter, uint64_t key) {
    uint32_t low_key = (uint32_t)key, high_key = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++) {
        const uint32_t *c = counter.word;
        uint64_t first = (uint64_t)0xD2511F53 * c[0], second = (uint64_t)0xCD9E8D57 * c[2];
        counter = (RandomBlock){{(uint32_t)(second >> 32) ^ c[1] ^ low_key, (uint32_t)second,
                                 (uint32_t)(first >> 32) ^ c[3] ^ high_key, (uint32_t)first}};
        low_key += 0x9E3779B9;
        high_key += 0xBB67AE85;
    }
    return counter;
}

// Box and Muller: the power is exponential and the phase uniform.
double complex gaussian(uint32_t amplitude_word, uint32_t phase_word) {
    double amplitude = sqrt(-log((amplitude_word + 0.5) * 0x1p-32)), phase = 2 * M_PI * phase_word * 0x1p-32;
    return amplitude * cos(phase) + amplitude * sin(phase) * I;
}

double complex next_gaussian(size_t n, RandomBlock counter, uint64_t key, RandomBlock *block) {
    counter.word[0] = (uint32_t)(n / 2);
    if (n % 2 == 0)
        *block = philox(counter, key);
    return gaussian(block->word[n % 2 * 2], block->word[n % 2 * 2 + 1]);
}

// Marsaglia and Tsang's rejection method, which needs a shape of 1 or more: it draws with shape + 1, and a power of a
// uniform number takes that down.
double unit_gamma(double shape, RandomBlock counter, uint64_t key) {
    double d = shape + 2.0 / 3;
    for (;; counter.word[3]++) {
        RandomBlock random = philox(counter, key);
        double x = M_SQRT2 * creal(gaussian(random.word[0], random.word[1])), v = pow(1 + x / sqrt(9 * d), 3);
        if (v > 0 && log(uniform(random.word[2])) < x * x / 2 + d - d * v + d * log(v))
            return d * v * pow(uniform(random.word[3]), 1 / shape) / shape;
    }
}

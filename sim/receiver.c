#include "sim/receiver.h"

#include "sim/random.h"

void fill_noise(const Scene *scene, size_t cpi, size_t channel, size_t pulse, float complex *row) {
    double rms = sqrt(scene->noise_power);
    RandomBlock place = {{0, (uint32_t)pulse, (uint32_t)channel, (uint32_t)cpi}}, random = {0};
    for (size_t n = 0; n < scene->samples; n++)
        row[n] = (float complex)(rms * next_gaussian(n, place, stream_key(scene->seed, STREAM_NOISE), &random));
}

void quantise(const float *parts, size_t count, size_t bits, int16_t *codes) {
    float limit = (float)(1 << (bits - 1));
    for (size_t i = 0; i < count; i++)
        codes[i] = (int16_t)fminf(fmaxf(rintf(parts[i]), -limit), limit - 1);
}

size_t count_saturated(const int16_t *codes, size_t count, size_t bits) {
    size_t saturated = 0;
    int limit = (1 << bits) / 2;
    for (size_t i = 0; bits && i < count; i++)
        saturated += codes[i] == -limit || codes[i] == limit - 1;
    return saturated;
}

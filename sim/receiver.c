#include "sim/receiver.h"

#include "kernels/simulate_records.h"
#include "sim/random.h"

void fill_noise(const Scene *scene, size_t cpi, size_t channel, size_t pulse, float complex *row) {
    double rms = sqrt(scene->noise_power);
    RandomBlock place = {{0, (uint32_t)pulse, (uint32_t)channel, (uint32_t)cpi}}, random = {0};
    for (size_t n = 0; n < scene->samples; n++)
        row[n] = (float complex)(rms * next_gaussian(n, place, stream_key(scene->seed, STREAM_NOISE), &random));
}

void add_jamming(const Scene *scene, size_t jammer, size_t cpi, size_t slot, double complex gain, float complex *row) {
    RandomBlock place = {{0, (uint32_t)slot, FIRST_JAMMER_CHANNEL + (uint32_t)jammer, (uint32_t)cpi}}, random = {0};
    for (size_t n = 0; n < scene->samples; n++)
        row[n] += (float complex)(gain * next_gaussian(n, place, stream_key(scene->seed, STREAM_NOISE), &random));
}

double oscillator_turns(const Scene *scene, const SentPulse *sent) {
    return fold(scene->if_hz * pulse_time_s(&sent->cpi, sent_place(sent)), 1);
}

void sample_row(const Scene *scene, const SentPulse *sent, const float complex *row, float *parts) {
    double start = oscillator_turns(scene, sent), step = scene->if_hz / scene->radar.sample_rate_hz;
    for (size_t n = 0; n < scene->samples; n++) {
        double complex sample = scene->if_hz == 0 ? row[n] : row[n] * phasor(start + step * (double)n);
        if (scene->real)
            parts[n] = (float)(M_SQRT2 * creal(sample));
        else
            ((float complex *)parts)[n] = (float complex)sample;
    }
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

// Floats that the chain cannot process as they are. All of them are seen, through the peak that reading finds.
#include "io/capture/health/checks.h"
#include "io/capture/health/examine.h"

// Power is float32. Between these it has 80 dB of room either way, for the chain's gain and for the noise below a peak.
#define LOWEST_SAFE_PEAK 1e-15
#define HIGHEST_SAFE_PEAK 1e15

enum { PIECE_FLOATS = 1 << 14 };

// Magnitudes order as their bits do, with infinity and then NaN above all others.
WIDE_VECTORS static int32_t largest_bits(const float *parts, size_t count) {
    int32_t largest = 0, bits;
    for (size_t i = 0; i < count; i++) {
        memcpy(&bits, &parts[i], sizeof bits);
        largest = (bits & INT32_MAX) > largest ? bits & INT32_MAX : largest;
    }
    return largest;
}

float peak_of_floats(const float *parts, size_t count) {
    int32_t largest = 0;
    float peak;
#pragma omp parallel for reduction(max : largest) if (count > PIECE_FLOATS)
    for (size_t first = 0; first < count; first += PIECE_FLOATS) {
        int32_t bits = largest_bits(parts + first, min_size(PIECE_FLOATS, count - first));
        largest = bits > largest ? bits : largest;
    }
    memcpy(&peak, &largest, sizeof peak);
    return peak;
}

// One NaN would spread through every FFT that meets it, and differently on each path. Returns the peak of the rest.
static float zero_non_finite(Map map) {
    const SampleBlock *block = map.block;
    size_t width = block->samples + 2 * block->margin, count = 0, first = 0;
    size_t parts = element_parts(block->examiner->element);
    float peak = 0;
    for (size_t pulse = 0; pulse < block->pulses; pulse++) {
        float *row = (float *)block->data + parts * map_offset(map, pulse * block->samples) - parts * block->margin;
        for (size_t n = 0; n < width; n++) {
            float *sample = row + parts * n;
            if (isfinite(sample[0]) && isfinite(sample[parts - 1]))
                continue;
            sample[0] = sample[parts - 1] = 0;
            if (n >= block->margin && n < width - block->margin && pulse >= block->shared_pulses && count++ == 0)
                first = pulse * block->samples + n - block->margin;
        }
        peak = fmaxf(peak, peak_of_floats(row, parts * width));
    }
    if (count)
        map_note(map, first, FAULT_NOT_FINITE, 0, count);
    return peak;
}

void check_floats(SampleBlock *block) {
    double peak = block->peak;
    if (!isfinite(peak)) {
        block->has_known_gaps = true;
        peak = 0;
        for (size_t channel = 0; channel < block->examiner->channels.count; channel++)
            peak = fmax(peak, zero_non_finite(block_map(block, channel)));
    }
    peak *= block->examiner->scale;
    if (peak > HIGHEST_SAFE_PEAK || (peak > 0 && peak < LOWEST_SAFE_PEAK))
        map_note(block_map(block, 0), 0, peak > 1 ? FAULT_LOUD : FAULT_FAINT, peak, 0);
}

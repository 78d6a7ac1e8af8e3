#include "io/framing/screening.h"

#include "pipeline/numeric.h"

#include <stdio.h>
#include <string.h>

enum { BLOCK_FLOATS = 1 << 14 };

// Magnitudes order as their bits do, with infinity and then NaN above all others.
WIDE_VECTORS static int32_t largest_bits(const float *parts, size_t count) {
    int32_t largest = 0, bits;
    for (size_t i = 0; i < count; i++) {
        memcpy(&bits, &parts[i], sizeof bits);
        largest = (bits & INT32_MAX) > largest ? bits & INT32_MAX : largest;
    }
    return largest;
}

static float peak_of(const float *parts, size_t count) {
    int32_t largest = 0;
    float peak;
#pragma omp parallel for reduction(max : largest) if (count > BLOCK_FLOATS)
    for (size_t first = 0; first < count; first += BLOCK_FLOATS) {
        int32_t bits = largest_bits(parts + first, min_size(BLOCK_FLOATS, count - first));
        largest = bits > largest ? bits : largest;
    }
    memcpy(&peak, &largest, sizeof peak);
    return peak;
}

// Pulses that the CPI before has had already.
static double shared_pulses(const Source *source, size_t index) {
    if (index == 0)
        return 0;
    return round(cube_first_pulse(&source->cube, (size_t)numbering_number(source->cpis, index - 1)) +
                 (double)source->cube.cpi_pulses -
                 cube_first_pulse(&source->cube, (size_t)numbering_number(source->cpis, index)));
}

// One NaN would spread through every FFT that meets it, and differently on each path.
static void zero_non_finite(Source *source, size_t index, const CpiRequest *request, float complex *rows) {
    const Layout *layout = request->layout;
    size_t width = layout->gate.count + 2 * request->margin;
    double shared = shared_pulses(source, index);
    for (size_t i = 0; i < request->channels.count * layout->pulses * width; i++) {
        if (isfinite(crealf(rows[i])) && isfinite(cimagf(rows[i])))
            continue;
        rows[i] = 0;
        size_t column = i % width, pulse = i / width % layout->pulses;
        if (column < request->margin || column >= width - request->margin || (double)pulse < shared)
            continue;
        if (source->non_finite_samples++ > 0)
            continue;
        source->first_non_finite_cpi = numbering_number(source->cpis, index);
        snprintf(source->first_non_finite, sizeof source->first_non_finite, "CPI %d, channel %d, pulse %zu, sample %zu",
                 source->first_non_finite_cpi, numbering_number(request->channels, i / width / layout->pulses), pulse,
                 layout->gate.first + column - request->margin);
    }
}

static void count_cpi(CpiTally *tally, int cpi, double peak) {
    if (tally->count++ == 0)
        *tally = (CpiTally){1, cpi, peak};
}

// Which code means zero is for unpacking to know, and a CPI of any one code is as empty.
static bool is_one_code(const Cube *cube, const char *codes) {
    size_t size = element_size(cube->element);
    return memcmp(codes, codes + size, cube_bytes(cube) - size) == 0;
}

void screen_cpi(Source *source, size_t index, const CpiRequest *request, double scale, void *rows) {
    const Cube *cube = &source->cube;
    int cpi = numbering_number(source->cpis, index);
    if (cube->element != ELEMENT_COMPLEX64) {
        if (is_one_code(cube, rows))
            count_cpi(&source->silent, cpi, 0);
        return;
    }
    size_t parts = 2 * cube->channels * cube->rows.length * (cube->columns.length + 2 * request->margin);
    double peak = request->peak ? *request->peak : peak_of(rows, parts); // the reader saw them while they were in cache
    if (!isfinite(peak)) {
        zero_non_finite(source, index, request, rows);
        peak = peak_of(rows, parts);
    }
    peak *= scale;
    if (peak > HIGHEST_SAFE_PEAK || peak < LOWEST_SAFE_PEAK)
        count_cpi(peak == 0 ? &source->silent : peak > 1 ? &source->loud : &source->faint, cpi, peak);
}

static void add_level(Findings *findings, CpiTally tally, const char *fault, const char *rescale) {
    if (tally.count)
        error_set(&findings->lines[findings->count++],
                  "%zu CPIs have samples so %s float32, which loses targets; the first is CPI %d, whose peak is %.3g. "
                  "%s to bring that nearer 1",
                  tally.count, fault, tally.first, tally.peak, rescale);
}

Findings screening_findings(const Source *source, const char *rescale) {
    Findings findings = {0};
    if (source->silent.count)
        error_set(&findings.lines[findings.count++], "%zu CPIs are all zeros%s; the first is CPI %d",
                  source->silent.count, source->cube.element == ELEMENT_COMPLEX64 ? "" : ", or one code throughout",
                  source->silent.first);
    add_level(&findings, source->loud, "large that power may overflow", rescale);
    add_level(&findings, source->faint, "small that power may underflow", rescale);
    if (source->non_finite_samples)
        error_set(&findings.lines[findings.count++],
                  "%zu samples are not finite and were read as zero; the first is at %s", source->non_finite_samples,
                  source->first_non_finite);
    return findings;
}

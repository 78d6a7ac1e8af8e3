// Reading a few samples of a map, and noting what they show.
#include "io/capture/health/checks.h"

static void unpack(const Examiner *examiner, const void *stored, size_t count, void *samples) {
    Error never; // unpacking on the host cannot fail
    if (!examiner->unpacker.run ||
        examiner->unpacker.run(examiner->unpacker.context, examiner->element, stored, count, samples, &never) != OK)
        memcpy(samples, stored, count * element_size(examiner->element));
}

// With a constant size, the copies are single moves.
static inline void gather(Map map, Comb comb, size_t count, size_t size, char *restrict stored) {
    for (size_t n = 0; n < count; n++)
        memcpy(stored + n * size, (const char *)map.block->data + map_offset(map, comb.first + n * comb.stride) * size,
               size);
}

void map_probe(Map map, Comb comb, Probes *probes) {
    const Examiner *examiner = map.block->examiner;
    uint64_t stored[MAX_PROBES];
    probes->count = min_size(divide_up(comb.end - comb.first, comb.stride), MAX_PROBES);
    switch (element_size(examiner->element)) {
    case 1: gather(map, comb, probes->count, 1, (char *)stored); break;
    case 2: gather(map, comb, probes->count, 2, (char *)stored); break;
    case 4: gather(map, comb, probes->count, 4, (char *)stored); break;
    default: gather(map, comb, probes->count, 8, (char *)stored);
    }
    unpack(examiner, stored, probes->count, probes->parts);
}

static size_t common_factor(size_t a, size_t b) {
    while (b) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

size_t stride_across_rows(size_t most, size_t samples) {
    while (common_factor(most, samples) > 1)
        most--;
    return most;
}

void map_overview(Map map, Probes *probes) {
    size_t stride = stride_across_rows(divide_up(map.size, MAX_PROBES / 2), map.block->samples);
    map_probe(map, (Comb){0, map.size, stride}, probes);
    for (size_t n = 0; n < probes->count && map.block->examiner->real_samples; n++)
        probes->parts[2 * n + 1] = probes->parts[2 * n];
}

void map_unpack(Map map, size_t first, size_t count, float complex *samples) {
    const SampleBlock *block = map.block;
    size_t size = element_size(block->examiner->element);
    for (size_t done = 0, piece; done < count; done += piece) {
        piece = min_size(count - done, MAX_PROBES);
        if (block->pulse_stride != block->samples)
            piece = min_size(piece, block->samples - (first + done) % block->samples);
        unpack(block->examiner, (const char *)block->data + map_offset(map, first + done) * size, piece,
               samples + done);
    }
}

size_t map_run_end(Map map, uint64_t bits, size_t first, size_t end) {
    const SampleBlock *block = map.block;
    size_t size = element_size(block->examiner->element), i = first;
    while (i < end && map_bits(map, i) == bits) {
        size_t row_end = min_size(end, i + block->samples - i % block->samples);
        const char *rest = (const char *)block->data + map_offset(map, i) * size;
        if (memcmp(rest, rest + size, (row_end - i - 1) * size) == 0)
            i = row_end;
        while (i < row_end && map_bits(map, i) == bits)
            i++;
    }
    return i;
}

void map_note(Map map, size_t i, SampleFault fault, double value, size_t extent) {
    SampleBlock *block = map.block;
    int channel = numbering_number(block->examiner->channels, map.channel);
    bool is_limit = fault == FAULT_FILL || fault == FAULT_CLIPPING;
    bool is_counted = !is_limit || block_is_scanned(block); // see block_follows_fault
    FaultTally found = {.places = {{block->cpi, channel, block->first_pulse + i / block->samples,
                                    block->first_sample + i % block->samples, value, extent}},
                        .place_count = 1,
                        .samples = is_counted ? extent : 0};
    if (channel < LISTED_CHANNELS)
        found.channels[channel / 64] = (uint64_t)1 << channel % 64;
#pragma omp critical(findings)
    {
        found.cpis = is_counted && !block_has(block, fault);
        block->faults |= 1U << fault;
        tally_add(&block->examiner->findings->of[fault], &found);
    }
}

bool block_follows_fault(const SampleBlock *block, SampleFault fault) {
    const FaultTally *tally = &block->examiner->findings->of[fault];
    bool follows;
#pragma omp critical(findings)
    follows = tally->place_count && tally->places[0].cpi < block->cpi;
    return follows;
}

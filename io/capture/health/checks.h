// The parts of the health check, and their access to samples.
#pragma once

#include "io/capture/health/block.h"
#include "pipeline/base/numeric.h"

#include <string.h>

// One channel of a block. Its samples are numbered from 0, row after row.
typedef struct {
    SampleBlock *block;
    size_t channel; // its index
    size_t size;    // in samples
} Map;

// The samples first, first + stride and so on, before end.
typedef struct {
    size_t first, end, stride;
} Comb;

enum {
    MAX_PROBES = 1024,
    TILE_SAMPLES = 1 << 16, // at most, in the part of a map that one thread scans at a time
    LEAST_RUN = 24,         // samples of one value, that may be a gap
    RUN_GLANCE = 8,         // samples from a probe on that are compared, before a run is followed to its ends
    LEAST_PILE = 3,         // samples at the lowest or highest value, that may be clipped
};

// The samples of a comb, unpacked.
typedef struct {
    size_t count;
    float parts[2 * MAX_PROBES]; // I and Q in turn
} Probes;

// The highest of some numbers, and how many of them have that value.
typedef struct {
    float size;
    size_t count;
} Extreme;

void extreme_add(Extreme *extreme, Extreme other);

// How far some samples reach.
typedef struct {
    Extreme ends[2][2]; // of I and of Q: as they are, and negated
    float smallest;     // magnitude of an I or Q, other than 0
} Extent;

extern const Extent no_extent;

void extent_add(Extent *extent, const Extent *other);
void extent_add_comb(Extent *extent, Map map, Comb comb);

// Takes in the ends of up to TILE_SAMPLES samples. A count of LEAST_PILE or more may fall short.
void extent_add_all(Extent *extent, Map map, size_t first, size_t end);

static inline float extent_width(const Extent *extent, size_t part) {
    return extent->ends[part][0].size + extent->ends[part][1].size;
}

static inline Map block_map(SampleBlock *block, size_t channel) {
    return (Map){block, channel, block->pulses * block->samples};
}

// Where a sample is in its block's data, in samples.
static inline size_t map_offset(Map map, size_t i) {
    const SampleBlock *block = map.block;
    if (block->pulse_stride != block->samples)
        i = i / block->samples * block->pulse_stride + i % block->samples;
    return map.channel * block->channel_stride + i;
}

// Equal samples have equal bits, and need no unpacking to be compared.
static inline uint64_t sample_bits(const char *data, Element element, size_t offset) {
    uint64_t bits = 0;
    switch (element) {
    case ELEMENT_REAL_INT8: memcpy(&bits, data + offset, 1); return bits;
    case ELEMENT_REAL_INT16:
    case ELEMENT_INT8: memcpy(&bits, data + 2 * offset, 2); return bits;
    case ELEMENT_REAL_FLOAT32: memcpy(&bits, data + 4 * offset, 4); return bits & 0x7fffffff ? bits : 0;
    case ELEMENT_REAL_INT32:
    case ELEMENT_INT16: memcpy(&bits, data + 4 * offset, 4); return bits;
    case ELEMENT_INT32: memcpy(&bits, data + 8 * offset, 8); return bits;
    default: memcpy(&bits, data + 8 * offset, 8); return bits & 0x7fffffff7fffffff ? bits : 0; // -0 is 0
    }
}

static inline uint64_t map_bits(Map map, size_t i) {
    return sample_bits(map.block->data, map.block->examiner->element, map_offset(map, i));
}

// Takes up to MAX_PROBES of a comb's samples.
void map_probe(Map map, Comb comb, Probes *probes);

// Takes probes from all over the map. Real samples stand in for their own Q.
void map_overview(Map map, Probes *probes);

// Unpacks samples that follow one another.
void map_unpack(Map map, size_t first, size_t count, float complex *samples);

// The widest stride up to `most` with which the probes of successive rows fall in different columns.
size_t stride_across_rows(size_t most, size_t samples);

// The first sample from `first` on that differs from `bits`, or `end`.
size_t map_run_end(Map map, uint64_t bits, size_t first, size_t end);

// Notes a fault at a sample. pipeline/model/findings.h says what `value` and `extent` are for each.
void map_note(Map map, size_t i, SampleFault fault, double value, size_t extent);

static inline bool block_has(const SampleBlock *block, SampleFault fault) {
    return block->faults >> fault & 1;
}

// Whether the fault has been found in an earlier CPI. That depends on the order of reading, so a check that is left out
// for this reason must add nothing to the warning but its first place.
bool block_follows_fault(const SampleBlock *block, SampleFault fault);

// Of every CPI:
void check_floats(SampleBlock *block);
void check_runs(Map map, Comb comb);
bool check_codes(Map map, const Extent *extent); // true if the numbers do not mean what they seem to
void check_limits(Map map, const Extent *extent);
void check_dead_part(Map map, const Extent *extent);
void check_constant(SampleBlock *block, const bool *is_constant); // which says so of each channel

// Of some CPIs, and of the first `samples` in some pulses of the map:
Status check_pulse_starts(Map map, size_t from, size_t pulses, size_t samples, Error *error);
Status check_pulse_slips(Map map, size_t samples, Error *error);
Status check_sweeps(Map map, size_t pulses, size_t samples, Error *error);

Codes guess_codes(const Probes *probes);
void decode_codes(Codes codes, float *parts, size_t count);

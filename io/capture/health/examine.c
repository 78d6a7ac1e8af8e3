// Each map is cut into tiles that threads share. A tile is scanned or, since a GPU takes a long recording as fast as
// memory gives it, only probed. A check reads more where either shows cause. What is seen of a CPI depends on its place
// in the recording alone.
#include "io/capture/health/examine.h"

#include "io/capture/health/checks.h"

enum {
    WIDEST_STRIDE = 1015,   // so that any run of 1024 samples has a probe and a glance
    LEAST_PROBES = 1 << 18, // a recording is probed as closely as would give it this many
    MAP_PROBES = 12,        // at least
    PROBED_ROWS = 1 << 21,  // a recording of no more rows has a probe in each
    // For comparing pulses with each other:
    COMPARED_SAMPLES = 1 << 17, // in a recording
    COMPARED_CPIS = 2,          // at least
    COMPARED_WIDTH = 1 << 14,   // of a row, at most
    COMPARED_PULSES = 8,        // of a CPI, at least
};

// How the maps of a block are cut, and what is found of each.
typedef struct {
    size_t stride, tiles; // in each map
    size_t end;           // the tiles of all blocks, up to and with this one
    Extent *extents;      // of each tile
    bool *is_constant;    // of each channel
} Tiling;

static Tiling tile_block(const SampleBlock *block) {
    size_t map = block->pulses * block->samples, most = min_size(WIDEST_STRIDE, divide_up(map, MAP_PROBES));
    if (recording_rows(block) <= PROBED_ROWS)
        most = min_size(most, block->samples);
    if (!block_is_scanned(block))
        most = min_size(most, (size_t)(recording_rows(block) * (double)block->samples / LEAST_PROBES));
    size_t stride = stride_across_rows(most, block->samples), tile = stride * MAX_PROBES;
    return (Tiling){stride, divide_up(map, block_is_scanned(block) ? min_size(tile, TILE_SAMPLES) : tile)};
}

static Extent examine_tile(Map map, size_t tile, const Tiling *tiling) {
    Extent extent = no_extent;
    size_t first = tile * map.size / tiling->tiles, end = (tile + 1) * map.size / tiling->tiles;
    size_t stride = tiling->stride;
    size_t phase = (map.block->index * 73 + map.channel * 118) % stride; // others probe what this one misses
    Comb comb = {first + (phase + stride - first % stride) % stride, end, stride};
    if (block_is_scanned(map.block))
        extent_add_all(&extent, map, first, end);
    extent_add_comb(&extent, map, comb);
    if (!map.block->has_known_gaps)
        check_runs(map, block_is_scanned(map.block) ? (Comb){first, end, LEAST_RUN - RUN_GLANCE + 1} : comb);
    return extent;
}

// Returns whether all of the map has one value.
static bool examine_map(Map map, const Extent *tiles, size_t count) {
    Extent extent = no_extent;
    for (size_t t = 0; t < count; t++)
        extent_add(&extent, &tiles[t]);
    if (extent_width(&extent, 0) == 0 && extent_width(&extent, 1) == 0)
        return map_run_end(map, map_bits(map, 0), 0, map.size) == map.size;
    if (!check_codes(map, &extent))
        check_limits(map, &extent);
    if (!map.block->examiner->real_samples)
        check_dead_part(map, &extent);
    return false;
}

static void examine_maps(SampleBlock *blocks, const Tiling *tilings, size_t count) {
    size_t tiles = tilings[count - 1].end, channels = blocks->examiner->channels.count;
#pragma omp parallel if (tiles > 1)
    {
        size_t b = 0;
#pragma omp for schedule(static)
        for (size_t t = 0; t < tiles; t++) {
            while (tilings[b].end <= t)
                b++;
            const Tiling *tiling = &tilings[b];
            size_t own = t - (b ? tiling[-1].end : 0);
            tiling->extents[own] =
                examine_tile(block_map(&blocks[b], own / tiling->tiles), own % tiling->tiles, tiling);
        }
#pragma omp for schedule(static) nowait
        for (size_t m = 0; m < count * channels; m++) {
            const Tiling *tiling = &tilings[m / channels];
            size_t channel = m % channels;
            tiling->is_constant[channel] = examine_map(block_map(&blocks[m / channels], channel),
                                                       tiling->extents + channel * tiling->tiles, tiling->tiles);
        }
    }
}

// How the radar and its recorder were set up holds from CPI to CPI, so a few of them are enough to judge it by. They
// take the channels in turn. A slip can come at any time, and takes only a few pulses to rule out.
static Status compare_pulses(SampleBlock *block, Error *error) {
    const Radar *radar = block->examiner->radar;
    size_t samples = min_size(block->samples, COMPARED_WIDTH), channels = block->examiner->channels.count;
    size_t pulses = min_size(block->pulses, max_size(COMPARED_SAMPLES / COMPARED_CPIS / samples, COMPARED_PULSES));
    size_t cpis = max_size(COMPARED_SAMPLES / (pulses * samples), COMPARED_CPIS);
    size_t spacing = power_of_two(divide_up(block->among, cpis));
    double excess_hz = radar ? radar->bandwidth_hz - radar->sample_rate_hz : NAN; // above 0 only if dechirped
    if (radar && (fabs(radar->slope_hz_per_s) > 0 || radar->sweep == SWEEP_TRIANGLE))
        excess_hz = INFINITY;
    if (block->index % spacing == 0) {
        Map map = block_map(block, block->index / spacing % channels);
        if (!(excess_hz > 0))
            TRY(check_pulse_starts(map, 0, pulses, samples, error));
        if (!(excess_hz <= 0))
            TRY(check_sweeps(map, pulses, samples, error));
    }
    if (excess_hz > 0 || !block_is_scanned(block) || block_has(block, FAULT_SHIFTED_PULSES))
        return OK;
    return check_pulse_slips(block_map(block, block->index % channels), samples, error);
}

Status health_examine(SampleBlock *blocks, size_t count, Error *error) {
    SCOPED Pool scratch = {0};
    const Examiner *examiner = blocks->examiner;
    size_t channels = examiner->channels.count, tiles = 0;
    Tiling *tilings;
    Extent *extents;
    bool *is_constant;
    TRY(NEW(tilings, count, &scratch, error));
    for (size_t b = 0; b < count; b++) {
        if (element_with_parts(examiner->element, 2) == ELEMENT_COMPLEX64)
            check_floats(&blocks[b]);
        tilings[b] = tile_block(&blocks[b]);
        tilings[b].end = tiles += channels * tilings[b].tiles;
    }
    TRY(NEW(extents, tiles, &scratch, error));
    TRY(NEW(is_constant, count * channels, &scratch, error));
    for (size_t b = 0; b < count; b++) {
        tilings[b].extents = extents + (b ? tilings[b - 1].end : 0);
        tilings[b].is_constant = is_constant + b * channels;
    }
    examine_maps(blocks, tilings, count);
    for (size_t b = 0; b < count; b++) {
        check_constant(&blocks[b], tilings[b].is_constant);
        TRY(compare_pulses(&blocks[b], error));
    }
    return OK;
}

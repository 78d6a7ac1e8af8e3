// The passes over the cube. A "line" is one Doppler row of one CPI, and SIZE is a snapshot's, rounded up to whole
// tiles.
#pragma once

#include "kernels/common.cl"
#include "kernels/stap_rule.h"

// Hermitian matrices are kept as their lower triangles, row after row.
#define TRIANGLE(n) ((n) * ((n) + 1) / 2)
#define ENTRIES TRIANGLE(SIZE)

// A group sums CHUNK cells at a time. Its work-items take a tile of the triangle each, or several; where there are
// more work-items than tiles, the LANES of a tile share out the cells.
#define BANDS (SIZE / STAP_TILE)
#define TILES TRIANGLE(BANDS)
#define LANES (TILES < STAP_ITEMS ? STAP_ITEMS / TILES : 1)
#define TILES_EACH ((TILES + STAP_ITEMS - 1) / STAP_ITEMS)
#define TILE_ENTRIES (STAP_TILE * STAP_TILE)
#define CHUNK (SIZE > 48 ? 32 : 64)
#define PITCH (SIZE / 2 + 1) // of a snapshot in local memory, in pairs; it is odd, to spread the banks
#define PARTIAL_PITCH (STAP_ITEMS + 1)
#define MOST(a, b) ((a) > (b) ? (a) : (b))

INLINE cfloat add_product(cfloat sum, cfloat a, cfloat b) {
    return (cfloat)(sum.x + a.x * b.x - a.y * b.y, sum.y + a.x * b.y + a.y * b.x);
}

// The row of the entry with this index in a triangle.
INLINE uint triangle_row(uint index) {
    return (uint)(0.5f * sqrt(8.0f * index + 2) - 0.5f);
}

// Where a line starts in the first map of a batch of cubes with `maps` channels.
INLINE size_t line_start(StapRule rule, uint line, uint maps) {
    return ((size_t)(line / rule.rows) * maps * rule.rows + line % rule.rows) * rule.columns;
}

// Makes a cube whose channels are a snapshot's. One work-item for each cell of the input.
KERNEL stap_stack(global const cfloat *restrict in, global cfloat *restrict out, uint cells, StapRule rule,
                  global const cfloat *restrict decorrelation) {
    uint cell = get_global_id(0), parts = rule.size / rule.channels, map_cells = rule.rows * rule.columns;
    if (cell >= cells)
        return;
    uint map = cell / map_cells, row = cell % map_cells / rule.columns;
    in += map * map_cells + cell % rule.columns;
    out += ((size_t)(map / rule.channels) * rule.size + map % rule.channels) * map_cells + cell % map_cells;
    for (uint part = 0; part < parts; part++) {
        cfloat sum = 0;
        for (uint from = 0; from <= part; from++)
            sum = add_product(sum, decorrelation[(row * parts + part) * parts + from],
                              in[stap_row_of(rule, row, from) * rule.columns]);
        out[(size_t)part * rule.channels * map_cells] = sum;
    }
}

INLINE void load_snapshot(cfloat *x, global const cfloat *cell, StapRule rule) {
    UNROLL for (uint k = 0; k < SIZE; k++) {
        x[k] = k < rule.size ? cell[(size_t)k * rule.rows * rule.columns] : 0;
    }
}

// Turns x into T x. `whitening` is T - I, column after column, and only its first `columns` are not zero.
INLINE void whiten(cfloat *x, global const cfloat *cell, StapRule rule, global const float4 *whitening, uint columns) {
    for (uint k = 0; k < columns; k++, whitening += SIZE / 2) {
        cfloat source = cell[(size_t)k * rule.rows * rule.columns];
        UNROLL for (uint i = 0; i < SIZE; i += 2) {
            if (i / 16 >= k / 16) {
                x[i] = add_product(x[i], whitening[i / 2].lo, source);
                x[i + 1] = add_product(x[i + 1], whitening[i / 2].hi, source);
            }
        }
    }
}

// The first pair of a snapshot that a tile's rows take, and that its columns do.
INLINE uint2 tile_corner(uint tile) {
    uint band = triangle_row(tile);
    return 2 * (uint2)(band, tile - TRIANGLE(band));
}

INLINE void add_outer_product(cfloat *sums, local const float4 *z, uint2 corner) {
    float4 a = z[corner.x], b = z[corner.x + 1], c = z[corner.y], d = z[corner.y + 1];
    cfloat down[STAP_TILE] = {a.lo, a.hi, b.lo, b.hi}, across[STAP_TILE] = {c.lo, c.hi, d.lo, d.hi};
    UNROLL for (uint e = 0; e < TILE_ENTRIES; e++) {
        sums[e] = add_product(sums[e], down[e / STAP_TILE], conjugate(across[e % STAP_TILE]));
    }
}

// Adds up the lanes of the tiles from `first` on, in a fixed order.
INLINE void store_tiles(const cfloat *sums, uint first, local cfloat *partial, global cfloat *triangle) {
    uint item = get_local_id(0), tiles = min(TILES - first, (uint)STAP_ITEMS);
    UNROLL for (uint e = 0; e < TILE_ENTRIES; e++) {
        partial[e * PARTIAL_PITCH + item] = sums[e];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint n = item; n < tiles * TILE_ENTRIES; n += STAP_ITEMS) {
        uint tile = n / TILE_ENTRIES, e = n % TILE_ENTRIES;
        uint2 at = 2 * tile_corner(first + tile) + (uint2)(e / STAP_TILE, e % STAP_TILE);
        cfloat sum = 0;
        for (uint lane = 0; lane < LANES; lane++)
            sum += partial[e * PARTIAL_PITCH + lane * TILES + tile];
        if (at.y <= at.x)
            triangle[TRIANGLE(at.x) + at.y] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// The column of a line's n-th cell, where runs of them start `step` runs apart.
INLINE uint column_of(uint n, uint step) {
    return n / STAP_PILOT_RUN * STAP_PILOT_RUN * step + n % STAP_PILOT_RUN;
}

// A group for each block of each line, which has `line_cells`: the sum of z z^H over the block's. Without
// `whitening_columns`, z is the snapshot itself.
KERNEL_OF(STAP_ITEMS)
stap_sum_blocks(global const cfloat *restrict in, global cfloat *restrict triangles, StapRule rule, uint line_cells,
                uint block_cells, uint step, global const float4 *restrict whitening,
                global const uint *restrict whitening_columns) {
    local float4 z[MOST(CHUNK * PITCH, TILE_ENTRIES * PARTIAL_PITCH / 2)];
    uint item = get_local_id(0), blocks = divide_up(line_cells, block_cells), line = get_group_id(0) / blocks;
    uint first = get_group_id(0) % blocks * block_cells, end = min(first + block_cells, line_cells);
    uint columns = whitening_columns ? whitening_columns[line] : 0;
    cfloat x[SIZE], sums[TILES_EACH][TILE_ENTRIES] = {{(cfloat)0}};
    in += line_start(rule, line, rule.size);
    whitening += (size_t)line * SIZE * SIZE / 2;
    load_snapshot(x, in + column_of(min(first + item, end - 1), step), rule);
    for (; first < end; first += CHUNK) {
        uint cells = min(end - first, (uint)CHUNK);
        if (item < cells) {
            whiten(x, in + column_of(first + item, step), rule, whitening, columns);
            UNROLL for (uint k = 0; k < SIZE; k += 2) {
                z[item * PITCH + k / 2] = (float4)(x[k], x[k + 1]);
            }
            if (first + CHUNK + item < end) // the next chunk is on its way while this one is summed
                load_snapshot(x, in + column_of(first + CHUNK + item, step), rule);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint t = 0; t < TILES_EACH; t++) {
            uint slot = t * STAP_ITEMS + item;
            uint2 corner = tile_corner(slot % TILES);
            for (uint cell = slot < TILES * LANES ? slot / TILES : cells; cell < cells; cell += LANES)
                add_outer_product(sums[t], z + cell * PITCH, corner);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    UNROLL for (uint t = 0; t < TILES_EACH; t++) {
        store_tiles(sums[t], t * STAP_ITEMS, (local cfloat *)z, triangles + (size_t)get_group_id(0) * ENTRIES);
    }
}

// One work-item for each cell of each line. `weights` is lines x beams x blocks x SIZE, and is already conjugated.
// Lines are taken last first, since the end of the cube may still be in the cache.
KERNEL stap_form_beams(global const cfloat *restrict in, global cfloat *restrict out, uint places, StapRule rule,
                       global const float4 *restrict weights) {
    uint place = (get_num_groups(0) - 1 - get_group_id(0)) * GROUP + get_local_id(0);
    if (place >= places)
        return;
    uint line = place / rule.columns, column = place % rule.columns, map_cells = rule.rows * rule.columns;
    in += line_start(rule, line, rule.size) + column;
    out += line_start(rule, line, rule.beams) + column;
    weights += ((size_t)line * rule.beams * rule.blocks + column / rule.block_cells) * (SIZE / 2);
    cfloat x[SIZE];
    load_snapshot(x, in, rule);
    for (uint beam = 0; beam < rule.beams; beam++, weights += rule.blocks * (SIZE / 2)) {
        cfloat sum = 0;
        UNROLL for (uint k = 0; k < SIZE; k += 2) {
            sum = add_product(add_product(sum, weights[k / 2].lo, x[k]), weights[k / 2].hi, x[k + 1]);
        }
        out[beam * map_cells] = sum;
    }
}

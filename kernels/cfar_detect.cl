// The kernels that decide which cells are detections. A work-group loads a tile of the map and screens it in blocks. It
// then shares out the cells of the few blocks that pass, and tests each as the definition says. Cells whose windows
// reach the ends of their rows are left to test_ends.
//
// A cell exceeds scale * X(rank) exactly when at least `rank` of its training cells have scale * x < power, so OS
// decides by counting, and never sorts.
#pragma once
#include "kernels/cfar_window.cl"

// A bit for each position, and a count for each tile of them.
#define MARKS global uint *bits, global uint *tile_counts

INLINE void mark(const Window *w, MapShape shape, uint offset, MARKS) {
    uint position = position_at(shape, offset / shape.columns / shape.rows, w->row, w->column);
    atomic_or(&bits[position / 32], 1u << position % 32);
    atomic_inc(&tile_counts[position / (CFAR_ITEM_MARKS * GROUP)]);
}

// Stops once too few slots are left to reach the rank.
INLINE bool exceeds_order_statistic(const Window *w, float cell) {
    CfarRule rule = w->rule;
    float values[AT_ONCE];
    int below = 0;
    for (int first = 0; first < rule.cells && first - below <= rule.cells - rule.rank; first += AT_ONCE) {
        training_values(w, first, 1, values);
        EACH_SLOT(k) below += (first + k < rule.cells) & (threshold_from(w, values[k]) < cell);
    }
    return below >= rule.rank;
}

INLINE void test_cell(const Window *w, MapShape shape, uint offset, MARKS) {
    float cell = w->map[w->row * w->column_count + w->column];
    if (!ignored(w) &
        (w->rule.method == CFAR_OS ? exceeds_order_statistic(w, cell) : cell > threshold_from(w, mean_estimate(w))))
        mark(w, shape, offset, bits, tile_counts);
}

// These cells are slow, so some work-groups take them all, and no other group waits for a few of its items. Those
// groups are spaced out, so that the ones between them keep the memory busy.
INLINE void test_ends(DETECTOR_OF(), uint lines, CfarTile tile, MARKS) {
    uint reach = rule.guard + rule.train, ends = 2 * reach, taker = get_group_id(0) >> tile.end_shift;
    uint takers = ((get_num_groups(0) - 1) >> tile.end_shift) + 1;
    uint count = taker << tile.end_shift == get_group_id(0) ? lines * ends : 0;
    for (uint i = taker * GROUP + get_local_id(0); i < count; i += takers * GROUP) {
        uint offset = i / ends * shape.columns + (i % ends < reach ? i % ends : shape.columns - ends + i % ends);
        Window w = WINDOW_AT(offset);
        test_cell(&w, shape, offset, bits, tile_counts);
    }
}

INLINE void test_in_tile(DETECTOR_OF(), uint offset, local const float *centre, constant int *tile_offsets, MARKS) {
    Window w = WINDOW_AT(offset);
    w.in_tile = true;
    w.centre = centre;
    w.tile_offsets = tile_offsets;
    if (!near_an_end(rule, shape.columns, w.column))
        test_cell(&w, shape, offset, bits, tile_counts);
}

// For a window too large for a tile.
KERNEL cfar_direct(DETECTOR_ARGUMENTS, uint lines, MARKS) {
    if (get_global_id(0) < lines * shape.columns) {
        Window w = WINDOW_AT(get_global_id(0));
        test_cell(&w, shape, get_global_id(0), bits, tile_counts);
    }
}

// Summing a window in another order, or weighting a cell, changes it by less than this share.
#define ROUNDING 1e-3f

#define EACH_BLOCK(b) UNROLL for (int b = 0; b < CFAR_ITEM_BLOCKS; b++)

// The cells of a work-item's blocks, which are `apart` from each other.
typedef struct {
    local const float *first;
    uint apart;
} Blocks;

// These two give a bit for each block whose samples alone put its noise estimate above its bound. A difference's sign
// takes fewer instructions to count than a comparison does.
INLINE uint cleared_by_count(CfarRule rule, CfarTile tile, constant int *samples, Blocks blocks, const float *bounds) {
    uint above[CFAR_ITEM_BLOCKS] = {0}, cleared = 0;
#pragma unroll 6
    for (int s = 0; s < tile.samples[0] + tile.samples[1]; s++)
        EACH_BLOCK(b) above[b] += as_uint(bounds[b] - (blocks.first + samples[s])[b * blocks.apart]) >> 31;
    EACH_BLOCK(b) cleared |= (uint)(above[b] > (uint)(rule.cells - rule.rank)) << b;
    return cleared;
}

INLINE uint cleared_by_sums(CfarRule rule, CfarTile tile, constant int *samples, Blocks blocks, const float *bounds) {
    float halves[2][CFAR_ITEM_BLOCKS] = {{0}};
    uint cleared = 0;
    UNROLL for (int side = 0; side < 2; side++) {
#pragma unroll 8
        for (int s = 0; s < tile.samples[side]; s++)
            EACH_BLOCK(b) halves[side][b] += (blocks.first + samples[side * tile.samples[0] + s])[b * blocks.apart];
    }
    EACH_BLOCK(b) cleared |= (uint)(mean_of_halves(rule, halves[0][b], halves[1][b]) > bounds[b]) << b;
    return cleared;
}

// `samples` lists cells that are in the window of every cell of a block, from the block's first. A block holds no
// detection if these alone put the noise estimate above its strongest cell, divided by the scale. The others are listed
// in `suspects`, where blocks are numbered as the items are. Power is never negative.
INLINE void screen(CfarRule rule, CfarTile tile, constant int *samples, Blocks blocks, const float *inverse_scales,
                   local ushort *suspects, local uint *suspect_count) {
    float bounds[CFAR_ITEM_BLOCKS];
    uint open = 0;
    EACH_BLOCK(b) {
        float strongest = blocks.first[b * blocks.apart];
        UNROLL for (int c = 1; c < CFAR_BLOCK; c++) {
            strongest = fmax(strongest, blocks.first[b * blocks.apart + c]);
        }
        bounds[b] = fma(strongest, inverse_scales[b] * (1 + ROUNDING), FLT_MIN);
        open |= (uint)((strongest > 0) & (bounds[b] > 0)) << b;
    }
    open &= ~(rule.method == CFAR_OS ? cleared_by_count(rule, tile, samples, blocks, bounds)
                                     : cleared_by_sums(rule, tile, samples, blocks, bounds));
    for (; open; open &= open - 1)
        suspects[atomic_inc(suspect_count)] = popcount(~open & (open - 1)) * GROUP + get_local_id(0);
}

// `tile_offsets` has the whole window, and then the samples.
#define TILE_ARGUMENTS                                                                                                 \
    DETECTOR_ARGUMENTS, uint lines, MARKS, CfarTile tile, local float4 *quads, constant int *tile_offsets,             \
        global const float *restrict inverse_factors

// A window along range. The batch is read as one long row, which keeps loads aligned. `inverse_scale` is the greatest
// of any row. All loads start before any is stored, so that the group waits for memory once.
KERNEL cfar_line(TILE_ARGUMENTS, float inverse_scale) {
    local ushort suspects[CFAR_ITEM_BLOCKS * GROUP];
    local uint suspect_count;
    enum { ITEM_QUADS = CFAR_ITEM_BLOCKS * CFAR_BLOCK / 4, APART = CFAR_BLOCK * GROUP };
    global const float4 *in = (global const float4 *)power;
    uint cells = lines * shape.columns, first = get_group_id(0) * CFAR_ITEM_BLOCKS * APART;
    int halo = divide_up(rule.guard + rule.train, 4), item = get_local_id(0);
    int first_quad = first / 4, last_quad = (cells - 1) / 4;
    float4 loaded[ITEM_QUADS];
    UNROLL for (int q = 0; q < ITEM_QUADS; q++) {
        loaded[q] = in[min(first_quad + q * GROUP + item, last_quad)];
    }
    float inverse_scales[CFAR_ITEM_BLOCKS];
    uint column = first % shape.columns + item * CFAR_BLOCK;
    EACH_BLOCK(b) inverse_scales[b] = inverse_factors[(column + b * APART) / CFAR_STRETCH];
#pragma unroll 1
    for (int h = item; h < 2 * halo; h += GROUP) {
        int q = h < halo ? h : h + GROUP * ITEM_QUADS;
        quads[q] = in[clamp(first_quad + q - halo, 0, last_quad)];
    }
    UNROLL for (int q = 0; q < ITEM_QUADS; q++) {
        quads[halo + q * GROUP + item] = loaded[q];
    }
    EACH_BLOCK(b) inverse_scales[b] *= inverse_scale;
    if (item == 0)
        suspect_count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    local const float *own = (local const float *)(quads + halo);
    screen(rule, tile, tile_offsets + rule.cells, (Blocks){own + item * CFAR_BLOCK, APART}, inverse_scales, suspects,
           &suspect_count);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = item; i < suspect_count * CFAR_BLOCK; i += GROUP) {
        uint cell = suspects[i / CFAR_BLOCK] * CFAR_BLOCK + i % CFAR_BLOCK;
        if (first + cell < cells)
            test_in_tile(DETECTOR, first + cell, own + cell, tile_offsets, bits, tile_counts);
    }
    test_ends(DETECTOR, lines, tile, bits, tile_counts);
}

// The items that load a row of a tile together, and the loads that each has under way.
#define ROW_ITEMS (GROUP < 32 ? GROUP : 32)
#define LOADS_AT_ONCE 6

// Weights the cells around `corner`, a window at the tile's first cell. What lies beyond the map is never used.
INLINE void load_plane(const Window *corner, CfarTile tile, local float *cells) {
    int reach = corner->rule.guard + corner->rule.train, rise = corner->rule.doppler_guard + corner->rule.doppler_train;
    for (int row = get_local_id(0) / ROW_ITEMS; row < (int)tile.rows + 2 * rise; row += GROUP / ROW_ITEMS) {
        int down = min(row - rise, corner->row_count - 1 - corner->row + rise);
        for (int first = get_local_id(0) % ROW_ITEMS; first < (int)tile.pitch; first += LOADS_AT_ONCE * ROW_ITEMS) {
            float values[LOADS_AT_ONCE];
            UNROLL for (int k = 0; k < LOADS_AT_ONCE; k++) {
                int column = corner->column - reach + first + k * ROW_ITEMS;
                values[k] = weighted_power(corner, down, clamp(column, 0, corner->column_count - 1));
            }
            UNROLL for (int k = 0; k < LOADS_AT_ONCE; k++) {
                if (first + k * ROW_ITEMS < (int)tile.pitch)
                    cells[row * tile.pitch + first + k * ROW_ITEMS] = values[k];
            }
        }
    }
}

// A window over range and Doppler.
KERNEL cfar_plane(TILE_ARGUMENTS) {
    local ushort suspects[CFAR_ITEM_BLOCKS * GROUP];
    local uint suspect_count;
    uint item = get_local_id(0), width = tile.row_blocks * CFAR_BLOCK, shift = 31 - clz(tile.row_blocks);
    uint across = divide_up(shape.columns, width), down = divide_up(shape.rows, tile.rows), group = get_group_id(0);
    uint left = group % across * width, top = group / across % down * tile.rows;
    uint first = offset_at(shape, group / across / down, top, left);
    Window corner = WINDOW_AT(first);
    uint row = item >> shift, column = (item & (tile.row_blocks - 1)) * CFAR_BLOCK, rows_apart = GROUP >> shift;
    float inverse_scales[CFAR_ITEM_BLOCKS];
    EACH_BLOCK(b) {
        inverse_scales[b] = inverse_factors[min(left + column, shape.columns - 1) / CFAR_STRETCH] /
                            rows[min(top + row + b * rows_apart, shape.rows - 1)].scale;
    }
    load_plane(&corner, tile, (local float *)quads);
    if (item == 0)
        suspect_count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    local const float *own =
        (local const float *)quads + (rule.doppler_guard + rule.doppler_train) * tile.pitch + rule.guard + rule.train;
    screen(rule, tile, tile_offsets + rule.cells, (Blocks){own + row * tile.pitch + column, rows_apart * tile.pitch},
           inverse_scales, suspects, &suspect_count);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = item; i < suspect_count * CFAR_BLOCK; i += GROUP) {
        uint block = suspects[i / CFAR_BLOCK];
        row = block >> shift;
        column = (block & (tile.row_blocks - 1)) * CFAR_BLOCK + i % CFAR_BLOCK;
        if (top + row < shape.rows && left + column < shape.columns)
            test_in_tile(DETECTOR, first + row * shape.columns + column, own + row * tile.pitch + column, tile_offsets,
                         bits, tile_counts);
    }
    test_ends(DETECTOR, lines, tile, bits, tile_counts);
}

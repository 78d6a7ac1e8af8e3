// OS-CFAR. A cell exceeds scale * X(rank) exactly when at least `rank` of its training cells have scale * x < power,
// so deciding takes a count and no sort. Three steps, each on far fewer cells than the last:
//   cfar_screen   reads every cell once, and keeps the runs of cells that could hold a detection;
//   cfar_decide   counts for each cell of those runs;
//   cfar_measure  sorts the window of each detection, to report its order statistic.
#include "kernels/cfar_rule.h"
#include "kernels/map.cl"
#include "kernels/marks.cl"

// An odd number of vectors, so that neighbouring work-items read different banks of local memory.
#define RUN_QUADS 3
#define RUN (4 * RUN_QUADS)

INLINE int training_column(CfarRule rule, int columns, int column, int slot) {
    int before = rule.train;
    if (rule.edge == EDGE_SHIFT) {
        int room_before = max(column - rule.guard, 0), room_after = max(columns - 1 - column - rule.guard, 0);
        before = min(max(rule.train, 2 * rule.train - room_after), room_before);
    }
    int c = column + slot - before + (slot < before ? -rule.guard : rule.guard + 1);
    int reach = rule.guard + rule.train;
    if (c < 0)
        return rule.edge == EDGE_MIRROR ? -c : rule.edge == EDGE_COPY ? c + reach : c + columns;
    if (c >= columns)
        return rule.edge == EDGE_MIRROR ? 2 * (columns - 1) - c : rule.edge == EDGE_COPY ? c - reach : c - columns;
    return c;
}

INLINE bool ignored(CfarRule rule, int row, int column) {
    return (column >= rule.ignored_first_column && column < rule.ignored_end_column) ||
           (row >= rule.ignored_first_row && row < rule.ignored_end_row);
}

// A work-item tests its run's strongest cell against all cells within reach of the run. If too few lie below that,
// no cell of the run has enough in its own window. The batch is read as one long row, which keeps loads aligned and
// free of edge rules; runs near the end of a real row are always kept.
KERNEL cfar_screen(global const float4 *restrict power, uint cells, uint columns, CfarRule rule, float inverse_scale,
                   local float4 *tile, global uint *restrict suspects, global uint *restrict suspect_count) {
    int reach = rule.guard + rule.train, halo = divide_up(reach, 4), item = get_local_id(0);
    int first_quad = get_group_id(0) * GROUP * RUN_QUADS, last_quad = (cells - 1) / 4;
    UNROLL for (int q = 0; q < RUN_QUADS; q++) {
        tile[halo + q * GROUP + item] = power[min(first_quad + q * GROUP + item, last_quad)];
    }
    for (int h = item; h < 2 * halo; h += GROUP) {
        int q = h < halo ? h : h + GROUP * RUN_QUADS;
        tile[q] = power[clamp(first_quad + q - halo, 0, last_quad)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    local const float4 *near = tile + item * RUN_QUADS;
    float4 strongest = 0;
    UNROLL for (int q = 0; q < RUN_QUADS; q++) {
        strongest = fmax(strongest, near[halo + q]);
    }
    float peak = fmax(fmax(strongest.x, strongest.y), fmax(strongest.z, strongest.w));
    float bound = peak * inverse_scale; // the host rounds that factor up
    int4 below = 0;
    for (int q = 0; q < RUN_QUADS + 2 * halo; q++)
        below -= near[q] <= bound; // true is -1

    uint first = get_global_id(0) * RUN, column = first % columns;
    bool at_edge = column < reach || column + RUN + reach > columns;
    if (first < cells && (at_edge || (peak > 0 && below.x + below.y + below.z + below.w >= rule.rank)))
        suspects[atomic_inc(suspect_count)] = first;
}

KERNEL cfar_decide(global const float *restrict power, uint cells, MapShape shape, CfarRule rule,
                   global const uint *restrict suspects, global const uint *restrict suspect_count, global uint *bits,
                   global uint *tile_counts) {
    STRIDE(i, *suspect_count * RUN) {
        uint offset = suspects[i / RUN] + i % RUN;
        uint line = offset / shape.columns, row = line % shape.rows, column = offset % shape.columns;
        if (offset >= cells || ignored(rule, row, column))
            continue;
        float cell = power[offset];
        int below = 0, reach = rule.guard + rule.train;
        if (column >= reach && column + reach < shape.columns) {
#pragma unroll 8
            for (int distance = rule.guard + 1; distance <= reach; distance++)
                below +=
                    (rule.scale * power[offset - distance] < cell) + (rule.scale * power[offset + distance] < cell);
        } else {
#pragma unroll 8
            for (int slot = 0; slot < 2 * rule.train; slot++)
                below +=
                    rule.scale * power[offset - column + training_column(rule, shape.columns, column, slot)] < cell;
        }
        if (below >= rule.rank)
            mark(position_at(shape, line / shape.rows, row, column), bits, tile_counts);
    }
}

// The remaining kernels sort `tile_size / network` windows at a time in local memory. `network` is the power of two
// that holds a window; what is left over, and any NaN, sorts last.

INLINE float training_value(global const float *power, uint columns, CfarRule rule, uint offset, int slot) {
    if (slot >= 2 * rule.train)
        return INFINITY;
    uint column = offset % columns;
    float value = power[offset - column + training_column(rule, columns, column, slot)];
    return isnan(value) ? INFINITY : value;
}

// Batcher's bitonic network, in the form whose comparators all point one way: each merge starts by folding.
INLINE void sort_windows(local float *tile, uint tile_size, uint network) {
    for (uint merged = 2; merged <= network; merged *= 2) {
        for (uint distance = merged / 2; distance > 0; distance /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint pair = get_local_id(0); pair < tile_size / 2; pair += GROUP) {
                uint low = 2 * pair - (pair & (distance - 1));
                uint high = low ^ (2 * distance == merged ? merged - 1 : distance);
                float a = tile[low], b = tile[high];
                tile[low] = fmin(a, b);
                tile[high] = fmax(a, b);
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL cfar_measure(global const float *restrict power, MapShape shape, CfarRule rule, global const uint *positions,
                    global TableHeader *table, local float *tile, uint tile_size, uint network,
                    global uint *suspect_count) {
    if (get_global_id(0) == 0)
        *suspect_count = 0; // for the next batch
    uint count = table->count, windows = tile_size / network;
    for (uint first = get_group_id(0) * windows; first < count; first += get_num_groups(0) * windows) {
        for (uint i = get_local_id(0); i < tile_size; i += GROUP) {
            Cell cell = cell_at(shape, positions[min(first + i / network, count - 1)]);
            tile[i] = training_value(power, shape.columns, rule, offset_of(shape, cell), i % network);
        }
        sort_windows(tile, tile_size, network);
        for (uint w = get_local_id(0); w < windows && first + w < count; w += GROUP) {
            Cell cell = cell_at(shape, positions[first + w]);
            float noise = tile[w * network + rule.rank - 1];
            TABLE_ROWS(Detection, table)
            [first + w] = (Detection){cell, power[offset_of(shape, cell)], noise, rule.scale * noise};
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// The order statistic and threshold of every cell, for a tap.
KERNEL cfar_maps(global const float *restrict power, uint cells, MapShape shape, CfarRule rule,
                 global float *restrict noise, global float *restrict threshold, local float *tile, uint tile_size,
                 uint network) {
    uint windows = tile_size / network, first = get_group_id(0) * windows;
    for (uint i = get_local_id(0); i < tile_size; i += GROUP)
        tile[i] = training_value(power, shape.columns, rule, min(first + i / network, cells - 1), i % network);
    sort_windows(tile, tile_size, network);
    for (uint w = get_local_id(0); w < windows && first + w < cells; w += GROUP) {
        uint offset = first + w;
        float value = tile[w * network + rule.rank - 1];
        bool blanked = ignored(rule, offset / shape.columns % shape.rows, offset % shape.columns);
        noise[offset] = value;
        threshold[offset] = blanked ? INFINITY : rule.scale * value;
    }
}

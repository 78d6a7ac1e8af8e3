// MTD by a filter bank: each map of the output is bank (filters x pulses) times a map of the input (pulses x columns).
// A work-group makes one tile of it, taking both factors through local memory DEPTH pulses at a time.
#include "kernels/common.cl"
#include "kernels/filter_bank.h"

#define DEPTH 16
#define LANES BANK_LANES(GROUP)
#define TILE_COLUMNS BANK_TILE_COLUMNS(GROUP)
#define TILE_FILTERS BANK_TILE_FILTERS(GROUP)

// Copies `height` x `width` cells from (top, left) of a matrix, with zeros for those outside it.
INLINE void load_tile(local cfloat *tile, uint height, uint width, global const cfloat *matrix, uint rows, uint columns,
                      uint top, uint left) {
    for (uint i = get_local_id(0); i < height * width; i += GROUP) {
        uint row = top + i / width, column = left + i % width;
        tile[i] = row < rows && column < columns ? matrix[row * columns + column] : (cfloat)0;
    }
}

// An item's columns are LANES apart, so that neighbouring items touch neighbouring cells.
INLINE void accumulate(cfloat sums[BANK_SHARE][BANK_SHARE], local const cfloat *taps, local const cfloat *samples) {
    for (uint p = 0; p < DEPTH; p++) {
        UNROLL for (uint f = 0; f < BANK_SHARE; f++) {
            cfloat tap = taps[f * DEPTH + p];
            UNROLL for (uint c = 0; c < BANK_SHARE; c++) {
                cfloat sample = samples[p * TILE_COLUMNS + c * LANES];
                sums[f][c] += tap.x * sample;
                sums[f][c] += tap.y * (cfloat)(-sample.y, sample.x);
            }
        }
    }
}

KERNEL filter_bank(global const cfloat *restrict in, global cfloat *restrict out, global const cfloat *restrict bank,
                   uint filters, uint pulses, uint columns) {
    local cfloat taps[TILE_FILTERS * DEPTH], samples[DEPTH * TILE_COLUMNS];
    // Successive groups share their samples, which are then still in the cache.
    uint down = divide_up(filters, TILE_FILTERS), across = divide_up(columns, TILE_COLUMNS), tile = get_group_id(0);
    uint top = tile % down * TILE_FILTERS, left = tile / down % across * TILE_COLUMNS, map = tile / down / across;
    uint lane = get_local_id(0) % LANES, own_filter = get_local_id(0) / LANES * BANK_SHARE;

    cfloat sums[BANK_SHARE][BANK_SHARE];
    UNROLL for (uint k = 0; k < BANK_SHARE * BANK_SHARE; k++) {
        sums[k / BANK_SHARE][k % BANK_SHARE] = 0;
    }
    for (uint pulse = 0; pulse < pulses; pulse += DEPTH) {
        load_tile(taps, TILE_FILTERS, DEPTH, bank, filters, pulses, top, pulse);
        load_tile(samples, DEPTH, TILE_COLUMNS, in + map * pulses * columns, pulses, columns, pulse, left);
        barrier(CLK_LOCAL_MEM_FENCE);
        accumulate(sums, taps + own_filter * DEPTH, samples + lane);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    UNROLL for (uint k = 0; k < BANK_SHARE * BANK_SHARE; k++) {
        uint filter = top + own_filter + k / BANK_SHARE, column = left + lane + k % BANK_SHARE * LANES;
        if (filter < filters && column < columns)
            out[(map * filters + filter) * columns + column] = sums[k / BANK_SHARE][k % BANK_SHARE];
    }
}

// Gives a table the same order however the work-items were scheduled, without a sort. One kernel counts the rows that
// each tile of its input will give. In the next, a work-group takes a tile and finds where its rows go.
#pragma once
#include "kernels/common.cl"

typedef struct {
    uint own;  // where this work-item's rows start
    uint next; // where the next tile's do
} Place;

// The work-item has `rows` rows of `tile`. `known` rows are in the tiles before `known_tiles`, and the group adds up
// the counts of those between. Every item of the group must call this.
INLINE Place find_place(uint rows, uint tile, uint known_tiles, uint known, global const uint *tile_counts,
                        local uint2 *sums) {
    uint item = get_local_id(0);
    uint2 total = (uint2)(rows, 0);
    for (uint t = known_tiles + item; t < tile; t += GROUP)
        total.y += tile_counts[t];
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        sums[item] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        total += item >= distance ? sums[item - distance] : (uint2)0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sums[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint2 all = sums[GROUP - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return (Place){known + all.y + total.x - rows, known + all.y + all.x};
}

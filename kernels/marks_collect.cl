#include "kernels/marks.cl"
#include "kernels/records.h"

// The sum of `value` over the group's earlier items.
INLINE uint sum_before(uint value, local uint *sums) {
    uint item = get_local_id(0), total = value;
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        sums[item] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        total += item >= distance ? sums[item - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return total - value;
}

// One work-group finds where each tile's marks start in the list, and clears the counts.
KERNEL marks_scan(global uint *tile_counts, uint tiles, global uint *tile_starts, uint capacity,
                  global TableHeader *table) {
    local uint sums[GROUP];
    uint share = divide_up(tiles, GROUP), first = get_local_id(0) * share, end = min(first + share, tiles);
    uint count = 0;
    for (uint tile = first; tile < end; tile++)
        count += tile_counts[tile];
    uint start = sum_before(count, sums);
    for (uint tile = first; tile < end; tile++) {
        tile_starts[tile] = start;
        start += tile_counts[tile];
        tile_counts[tile] = 0;
    }
    if (get_local_id(0) == GROUP - 1) {
        tile_starts[tiles] = table->found = start;
        table->count = min(start, capacity);
    }
}

// A work-group lists and clears the marks of one tile.
KERNEL marks_collect(global uint4 *bits, global const uint *tile_starts, uint capacity, global uint *list) {
    local uint sums[GROUP];
    uint tile = get_group_id(0), i = get_global_id(0);
    // An empty tile is not skipped by returning early: PoCL 3.1 miscompiles branches that follow a conditional barrier.
    uint4 mine = tile_starts[tile] < tile_starts[tile + 1] ? bits[i] : (uint4)0, counts = popcount(mine);
    uint count = counts.x + counts.y + counts.z + counts.w;
    uint next = tile_starts[tile] + sum_before(count, sums);
    if (count == 0)
        return;
    bits[i] = 0;
    uint words[4] = {mine.x, mine.y, mine.z, mine.w};
    UNROLL for (uint w = 0; w < 4; w++) {
        for (uint word = words[w]; word && next < capacity; word &= word - 1)
            list[next++] = (4 * i + w) * 32 + popcount(~word & (word - 1));
    }
}

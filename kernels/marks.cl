// Marks are a bit for each position, and a count for each tile of them. Listing them gives a table the same order
// however the work-items were scheduled, without a sort.
#pragma once
#include "kernels/common.cl"

#define MARK_TILE (128 * GROUP)

// Mark a position at most once.
INLINE void mark(uint position, global uint *bits, global uint *tile_counts) {
    atomic_or(&bits[position / 32], 1u << position % 32);
    atomic_inc(&tile_counts[position / MARK_TILE]);
}

// CFAR in three steps: a kernel of cfar_detect.cl marks the detections, cfar_list puts them in order, and cfar_measure
// finds the noise of each.
#include "kernels/cfar_detect.cl"
#include "kernels/compaction.cl"

// A work-group lists the offsets of one tile's marked cells, and clears the marks.
KERNEL cfar_list(global uint4 *bits, global const uint *tile_counts, MapShape shape, uint capacity, global uint *found,
                 global TableHeader *table) {
    local uint2 sums[GROUP];
    uint tile = get_group_id(0), i = get_global_id(0);
    // An empty tile is not skipped by returning early: PoCL 3.1 miscompiles branches that follow a conditional barrier.
    uint4 mine = tile_counts[tile] ? bits[i] : (uint4)0, counts = popcount(mine);
    uint count = counts.x + counts.y + counts.z + counts.w;
    Place place = find_place(count, tile, 0, 0, tile_counts, sums);
    if (i == get_global_size(0) - 1)
        *table = (TableHeader){place.next, min(place.next, capacity)};
    if (count == 0)
        return;
    bits[i] = 0;
    uint words[4] = {mine.x, mine.y, mine.z, mine.w};
    UNROLL for (uint w = 0; w < 4; w++) {
        for (uint word = words[w]; word && place.own < capacity; word &= word - 1)
            found[place.own++] = offset_of(shape, cell_at(shape, (4 * i + w) * 32 + popcount(~word & (word - 1))));
    }
}

// The other kernels sort `tile_size / network` lists at a time in local memory, and take entry `rank` of each. For
// OS a list is the window, padded to a power of two. For the other methods it is their one estimate.
INLINE float list_entry(const Window *w, int slot) {
    if (w->rule.method != CFAR_OS)
        return mean_estimate(w);
    return slot < w->rule.cells ? training_value(w, slot) : INFINITY;
}

INLINE uint list_of(uint entry, uint network) {
    return entry >> (31 - clz(network));
}

// Batcher's bitonic network, in the form whose comparators all point one way: each merge starts by folding.
INLINE void sort_lists(local float *tile, uint tile_size, uint network) {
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

KERNEL cfar_measure(DETECTOR_ARGUMENTS, local float *tile, uint tile_size, uint network, global const uint *found,
                    global TableHeader *table, global uint *tile_counts, uint tiles) {
    STRIDE(t, tiles) {
        tile_counts[t] = 0; // for the next batch
    }
    uint count = table->count, lists = tile_size / network;
    for (uint first = get_group_id(0) * lists; first < count; first += get_num_groups(0) * lists) {
        for (uint i = get_local_id(0); i < tile_size; i += GROUP) {
            Window w = WINDOW_AT(found[min(first + list_of(i, network), count - 1)]);
            tile[i] = list_entry(&w, i & (network - 1));
        }
        sort_lists(tile, tile_size, network);
        for (uint l = get_local_id(0); l < lists && first + l < count; l += GROUP) {
            uint offset = found[first + l], map = offset / shape.columns / shape.rows;
            Window w = WINDOW_AT(offset);
            Cell cell = {map / shape.channels, map % shape.channels, w.column, w.row + shape.first_bin};
            float estimate = tile[l * network + rule.rank - 1];
            TABLE_ROWS(Detection, table)
            [first + l] = (Detection){cell, power[offset], noise_from(&w, estimate), threshold_from(&w, estimate)};
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// The noise and threshold of every cell, for a tap.
KERNEL cfar_maps(DETECTOR_ARGUMENTS, local float *tile, uint tile_size, uint network, uint cells,
                 global float *restrict noise, global float *restrict threshold) {
    uint lists = tile_size / network, first = get_group_id(0) * lists;
    for (uint i = get_local_id(0); i < tile_size; i += GROUP) {
        Window w = WINDOW_AT(min(first + list_of(i, network), cells - 1));
        tile[i] = list_entry(&w, i & (network - 1));
    }
    sort_lists(tile, tile_size, network);
    for (uint l = get_local_id(0); l < lists && first + l < cells; l += GROUP) {
        Window w = WINDOW_AT(first + l);
        float estimate = tile[l * network + rule.rank - 1];
        noise[first + l] = noise_from(&w, estimate);
        threshold[first + l] = ignored(&w) ? INFINITY : threshold_from(&w, estimate);
    }
}

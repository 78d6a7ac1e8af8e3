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

// The other kernels take `windows` at a time, a power of two. A few work-items copy each to local memory, where they
// lie an odd number of cells apart, and one item then finds its estimate.
#define OWN_WINDOW (get_local_id(0) / (GROUP / windows))

INLINE void copy_window(const Window *w, uint windows, local float *copies) {
    int items = GROUP / windows;
    float values[AT_ONCE];
    copies += OWN_WINDOW * (w->rule.cells + 1);
    for (int first = get_local_id(0) % items; first < w->rule.cells; first += AT_ONCE * items) {
        training_values(w, first, items, values);
        EACH_SLOT(k) {
            if (first + k * items < w->rule.cells)
                copies[first + k * items] = values[k];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Between two powers, about their geometric mean. Any level from `low` up to, but not at, `high` would do.
INLINE float halfway(float low, float high) {
    return low < 0 ? low : as_float(hadd(as_uint(fabs(low)), as_uint(high)));
}

// By bisection. The bounds move to values that the window has, so about log2(cells) rounds make them meet.
INLINE float order_statistic(CfarRule rule, local const float *window) {
    float low = INFINITY, high = -INFINITY;
    for (int slot = 0; slot < rule.cells; slot++) {
        low = fmin(low, window[slot]);
        high = fmax(high, window[slot]);
    }
    while (low < high) {
        float middle = halfway(low, high), next_down = low, next_up = high;
        int below = 0;
#pragma unroll 8
        for (int slot = 0; slot < rule.cells; slot++) {
            float x = window[slot];
            below += x <= middle;
            next_down = x <= middle ? fmax(next_down, x) : next_down;
            next_up = x <= middle ? next_up : fmin(next_up, x);
        }
        low = below < rule.rank ? next_up : below == rule.rank ? next_down : low;
        high = below < rule.rank ? high : next_down;
    }
    return low;
}

INLINE float estimate_from(CfarRule rule, local const float *copies) {
    local const float *window = copies + get_local_id(0) * (rule.cells + 1);
    if (rule.method == CFAR_OS)
        return order_statistic(rule, window);
    float nearer = 0, farther = 0;
    for (int slot = 0; slot < rule.cells / 2; slot++) {
        nearer += window[slot];
        farther += window[slot + rule.cells / 2];
    }
    return mean_of_halves(rule, nearer, farther);
}

KERNEL cfar_measure(DETECTOR_ARGUMENTS, local float *copies, uint windows, global const uint *found,
                    global TableHeader *table, global uint *tile_counts, uint tiles) {
    STRIDE(t, tiles) {
        tile_counts[t] = 0; // for the next batch
    }
    uint count = table->count, item = get_local_id(0);
    for (uint first = get_group_id(0) * windows; first < count; first += get_num_groups(0) * windows) {
        Window w = WINDOW_AT(found[min(first + (uint)OWN_WINDOW, count - 1)]);
        copy_window(&w, windows, copies);
        if (item < windows && first + item < count) {
            uint offset = found[first + item], map = offset / shape.columns / shape.rows;
            w = WINDOW_AT(offset);
            Cell cell = {map / shape.channels, map % shape.channels, w.column, w.row + shape.first_bin};
            float level = power[offset], estimate = estimate_from(rule, copies);
            TABLE_ROWS(Detection, table)
            [first + item] = (Detection){cell, level, noise_from(&w, estimate), threshold_from(&w, estimate)};
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// The noise and threshold of every cell, for a tap.
KERNEL cfar_maps(DETECTOR_ARGUMENTS, local float *copies, uint windows, uint cells, global float *restrict noise,
                 global float *restrict threshold) {
    uint first = get_group_id(0) * windows, item = get_local_id(0);
    Window w = WINDOW_AT(min(first + (uint)OWN_WINDOW, cells - 1));
    copy_window(&w, windows, copies);
    if (item < windows && first + item < cells) {
        w = WINDOW_AT(first + item);
        float estimate = estimate_from(rule, copies);
        noise[first + item] = noise_from(&w, estimate);
        threshold[first + item] = ignored(&w) ? INFINITY : threshold_from(&w, estimate);
    }
}

// CFAR in three steps, each on far fewer cells than the last:
//   cfar_screen   for OS along range, reads every cell once and keeps the runs of cells that could hold a detection;
//   cfar_decide   tests each cell of those runs, or for other detectors every cell;
//   cfar_measure  finds the noise of each detection.
// A cell exceeds scale * X(rank) exactly when at least `rank` of its training cells have scale * x < power, so OS
// decides by counting, and sorts only to measure.
#include "kernels/cfar_window.cl"
#include "kernels/marks.cl"

// An odd number of vectors, so that neighbouring work-items read different banks of local memory.
#define RUN_QUADS 3
#define RUN (4 * RUN_QUADS)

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

INLINE bool exceeds_order_statistic(const Window *w, float cell) {
    CfarRule rule = w->rule;
    int below = 0, reach = rule.guard + rule.train;
    if (rule.doppler_guard + rule.doppler_train == 0 && w->column >= reach && w->column + reach < w->column_count) {
        global const float *centre = w->map + w->row * w->column_count + w->column;
        float scale = w->rows[w->row].scale;
#pragma unroll 8
        for (int distance = rule.guard + 1; distance <= reach; distance++)
            below += (scale * centre[-distance] < cell) + (scale * centre[distance] < cell);
        return below >= rule.rank;
    }
    // A few slots at a time, so that loads overlap, until too few are left to reach the rank.
    for (int first = 0; first < rule.cells && first - below <= rule.cells - rule.rank; first += 8) {
        UNROLL for (int slot = first; slot < first + 8; slot++) {
            below += (slot < rule.cells) & (threshold_from(w, training_value(w, min(slot, rule.cells - 1))) < cell);
        }
    }
    return below >= rule.rank;
}

KERNEL cfar_decide(DETECTOR_ARGUMENTS, uint cells, uint screened, global const uint *restrict suspects,
                   global const uint *restrict suspect_count, global uint *bits, global uint *tile_counts) {
    STRIDE(i, screened ? *suspect_count * RUN : cells) {
        uint offset = screened ? suspects[i / RUN] + i % RUN : i;
        Window w = WINDOW_AT(offset);
        if (offset >= cells || ignored(&w))
            continue;
        float cell = power[offset];
        if (rule.method == CFAR_OS ? exceeds_order_statistic(&w, cell) : cell > threshold_from(&w, mean_estimate(&w)))
            mark(position_at(shape, offset / shape.columns / shape.rows, w.row, w.column), bits, tile_counts);
    }
}

// The remaining kernels sort `tile_size / network` lists at a time in local memory, and take entry `rank` of each. For
// OS a list is the window, padded to a power of two. For the other methods it is their one estimate.
INLINE float list_entry(const Window *w, int slot) {
    if (w->rule.method != CFAR_OS)
        return mean_estimate(w);
    return slot < w->rule.cells ? training_value(w, slot) : INFINITY;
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

KERNEL cfar_measure(DETECTOR_ARGUMENTS, local float *tile, uint tile_size, uint network, global const uint *positions,
                    global TableHeader *table, global uint *suspect_count) {
    if (get_global_id(0) == 0)
        *suspect_count = 0; // for the next batch
    uint count = table->count, lists = tile_size / network;
    for (uint first = get_group_id(0) * lists; first < count; first += get_num_groups(0) * lists) {
        for (uint i = get_local_id(0); i < tile_size; i += GROUP) {
            Window w = WINDOW_AT(offset_of(shape, cell_at(shape, positions[min(first + i / network, count - 1)])));
            tile[i] = list_entry(&w, i % network);
        }
        sort_lists(tile, tile_size, network);
        for (uint l = get_local_id(0); l < lists && first + l < count; l += GROUP) {
            Cell cell = cell_at(shape, positions[first + l]);
            Window w = WINDOW_AT(offset_of(shape, cell));
            float estimate = tile[l * network + rule.rank - 1];
            TABLE_ROWS(Detection, table)
            [first + l] = (Detection){cell, power[offset_of(shape, cell)], noise_from(&w, estimate),
                                      threshold_from(&w, estimate)};
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// The noise and threshold of every cell, for a tap.
KERNEL cfar_maps(DETECTOR_ARGUMENTS, local float *tile, uint tile_size, uint network, uint cells,
                 global float *restrict noise, global float *restrict threshold) {
    uint lists = tile_size / network, first = get_group_id(0) * lists;
    for (uint i = get_local_id(0); i < tile_size; i += GROUP) {
        Window w = WINDOW_AT(min(first + i / network, cells - 1));
        tile[i] = list_entry(&w, i % network);
    }
    sort_lists(tile, tile_size, network);
    for (uint l = get_local_id(0); l < lists && first + l < cells; l += GROUP) {
        Window w = WINDOW_AT(first + l);
        float estimate = tile[l * network + rule.rank - 1];
        noise[first + l] = noise_from(&w, estimate);
        threshold[first + l] = ignored(&w) ? INFINITY : threshold_from(&w, estimate);
    }
}

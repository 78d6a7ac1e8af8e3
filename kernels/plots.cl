// Plot extraction with a work-item for each detection, so that one large target is as parallel as many small ones.
//
// Detections are sorted by range and then Doppler. They join in a lock-free union-find forest whose roots are each
// group's first detection, and pool their measurements in the root's Group with atomics. Only integer sums, minima
// and maxima are pooled, so the order of arrival cannot change the result.
#include "kernels/blanking_rule.h"
#include "kernels/map.cl"
#include "kernels/marks.cl"

typedef struct {
    uint cells, last, peak; // the last two are detections
    int lowest_bin, highest_bin;
} Group;

// A plain read that races with atomics is undefined in OpenCL 1.2.
INLINE uint atomic_read(global uint *value) {
    return atomic_or(value, 0);
}

// Halves the path on the way. Parents only ever decrease, so a stale one is still an ancestor.
INLINE uint find_root(global uint *parents, uint i) {
    for (uint parent = atomic_read(&parents[i]); parent != i;) {
        uint grandparent = atomic_read(&parents[parent]);
        if (grandparent != parent)
            atomic_min(&parents[i], grandparent);
        i = parent;
        parent = grandparent;
    }
    return i;
}

INLINE void join(global uint *parents, uint a, uint b) {
    do {
        a = find_root(parents, a);
        b = find_root(parents, b);
    } while (a != b && atomic_cmpxchg(&parents[max(a, b)], max(a, b), min(a, b)) != max(a, b));
}

// Joins detection i to the earlier ones at positions `low` to `high` of one column. They are near, so the search
// gallops back. Those within `reach` of each other are joined already.
INLINE void join_span(global uint *parents, global const uint *positions, uint i, uint low, uint high, uint reach) {
    uint first = i, leap = 1;
    for (; leap <= first && positions[first - leap] >= low; leap *= 2)
        first -= leap;
    for (; leap > 0; leap /= 2)
        if (leap <= first && positions[first - leap] >= low)
            first -= leap;
    for (uint other = first; other < i && positions[other] <= high; other++)
        if (other == first || positions[other] - positions[other - 1] > reach)
            join(parents, i, other);
}

// Neighbours in one column are neighbours in the table, so they join here without searching or atomics.
KERNEL plots_start(global const TableHeader *table, MapShape shape, uint doppler_reach, global uint *positions,
                   global uint *parents, global Group *groups, global uint *wide_count) {
    global const Detection *detections = TABLE_ROWS(const Detection, table);
    if (get_global_id(0) == 0)
        *wide_count = 0;
    STRIDE(i, table->count) {
        Cell cell = detections[i].cell;
        uint position = positions[i] = position_of(shape, cell), row = cell.doppler_bin - shape.first_bin;
        bool follows = i > 0 && position - position_of(shape, detections[i - 1].cell) <= min(doppler_reach, row);
        parents[i] = i - follows;
        groups[i] = (Group){1, i, i, cell.doppler_bin, cell.doppler_bin};
    }
}

KERNEL plots_join(global const TableHeader *detections, MapShape shape, uint range_reach, int doppler_reach,
                  global const uint *positions, global uint *parents) {
    int rows = shape.rows;
    STRIDE(i, detections->count) {
        int row = positions[i] % rows, low = row - doppler_reach, high = row + doppler_reach;
        uint column = positions[i] / rows % shape.columns;
        for (uint back = 0; back <= min(range_reach, column); back++) {
            uint line = positions[i] - row - back * rows;
            if (back > 0)
                join_span(parents, positions, i, line + max(low, 0), line + min(high, rows - 1), doppler_reach);
            if (shape.rows_wrap && low < 0)
                join_span(parents, positions, i, line + max(low + rows, 0), line + rows - 1, doppler_reach);
            if (shape.rows_wrap && high >= rows)
                join_span(parents, positions, i, line, line + min(high - rows, rows - 1), doppler_reach);
        }
    }
}

INLINE bool stronger(global const Detection *detections, uint a, uint b) {
    return detections[a].power > detections[b].power || (detections[a].power == detections[b].power && a < b);
}

KERNEL plots_pool(global const TableHeader *table, global uint *parents, global uint *roots, global Group *groups) {
    global const Detection *detections = TABLE_ROWS(const Detection, table);
    STRIDE(i, table->count) {
        uint root = roots[i] = find_root(parents, i);
        if (root == i)
            continue;
        global Group *group = &groups[root];
        atomic_inc(&group->cells);
        atomic_max(&group->last, i);
        atomic_min(&group->lowest_bin, detections[i].cell.doppler_bin);
        atomic_max(&group->highest_bin, detections[i].cell.doppler_bin);
        for (uint peak = root; stronger(detections, i, peak);) {
            uint seen = atomic_cmpxchg(&group->peak, peak, i);
            peak = seen == peak ? i : seen;
        }
    }
}

KERNEL plots_mark(global const TableHeader *detections, global const uint *roots, global const Group *groups,
                  uint min_cells, global uint *bits, global uint *tile_counts) {
    STRIDE(i, detections->count) {
        if (roots[i] == i && groups[i].cells >= min_cells)
            mark(groups[i].peak, bits, tile_counts);
    }
}

INLINE bool blanking_reaches(BlankingRule rule, Cell a, Cell b) {
    return a.cpi == b.cpi && a.channel == b.channel && (int)abs(a.range_bin - b.range_bin) <= rule.range_reach;
}

// For peaks within reach of each other. stages/plots/blanking.c has the reasons.
INLINE bool blanks(BlankingRule rule, Detection strong, Detection weak) {
    int range_bins = abs(strong.cell.range_bin - weak.cell.range_bin);
    int doppler_bins = abs(strong.cell.doppler_bin - weak.cell.doppler_bin);
    if (rule.period)
        doppler_bins = min(doppler_bins, rule.period - doppler_bins);
    bool on_cross = range_bins <= rule.range_lobe || doppler_bins <= rule.doppler_lobe;
    return strong.power > weak.power && strong.power >= weak.power * (on_cross ? rule.ratio : rule.diagonal_ratio);
}

// Marks again those of the listed peaks that are no other's sidelobe. The list is sorted by range, so those within
// reach are the neighbours on either side.
KERNEL plots_blank(global const TableHeader *table, global const TableHeader *plots, global const uint *peaks,
                   BlankingRule rule, global uint *bits, global uint *tile_counts) {
    global const Detection *detections = TABLE_ROWS(const Detection, table);
    uint count = plots->count;
    STRIDE(p, count) {
        Detection peak = detections[peaks[p]];
        bool blanked = false;
        for (uint q = p; !blanked && q > 0 && blanking_reaches(rule, detections[peaks[q - 1]].cell, peak.cell); q--)
            blanked = blanks(rule, detections[peaks[q - 1]], peak);
        for (uint q = p + 1; !blanked && q < count && blanking_reaches(rule, detections[peaks[q]].cell, peak.cell); q++)
            blanked = blanks(rule, detections[peaks[q]], peak);
        if (!blanked)
            mark(peaks[p], bits, tile_counts);
    }
}

// Where the parabola through three log powers peaks, in bins from the middle one.
INLINE float peak_offset(float before, float peak, float after) {
    float fall_before = log(fmin(peak / before, PLOT_STEEPEST_FALL));
    float fall_after = log(fmin(peak / after, PLOT_STEEPEST_FALL)), curvature = fall_before + fall_after;
    if (!(curvature > 0 && isfinite(curvature)))
        return 0;
    return clamp(0.5f * (fall_before - fall_after) / curvature, -0.5f, 0.5f);
}

KERNEL plots_describe(global const TableHeader *table, global const float *power, MapShape shape, float noise_bias,
                      global const uint *peaks, global const uint *roots, global const Group *groups,
                      global TableHeader *plots, global uint *wide, global uint *wide_count) {
    global const Detection *detections = TABLE_ROWS(const Detection, table);
    STRIDE(p, plots->count) {
        Detection peak = detections[peaks[p]];
        uint root = roots[peaks[p]];
        Group group = groups[root];
        uint map = map_of(shape, peak.cell), row = peak.cell.doppler_bin - shape.first_bin;
        uint column = peak.cell.range_bin, offset = offset_at(shape, map, row, column);

        global Plot *plot = &TABLE_ROWS(Plot, plots)[p];
        plot->cell = peak.cell;
        plot->cells = group.cells;
        plot->range_bin_min = detections[root].cell.range_bin;
        plot->range_bin_max = detections[group.last].cell.range_bin;
        plot->doppler_bin_start = group.lowest_bin;
        plot->doppler_bins = group.highest_bin - group.lowest_bin + 1;
        plot->snr_db = 10 * log10(peak.power / peak.noise * noise_bias);
        plot->range_offset = plot->doppler_offset = 0;
        if (column > 0 && column + 1 < shape.columns)
            plot->range_offset = peak_offset(power[offset - 1], peak.power, power[offset + 1]);
        if (!shape.rows_wrap && (row == 0 || row + 1 == shape.rows))
            continue;
        plot->doppler_offset = peak_offset(power[offset_at(shape, map, (row + shape.rows - 1) % shape.rows, column)],
                                           peak.power, power[offset_at(shape, map, (row + 1) % shape.rows, column)]);
        if (shape.rows_wrap && 2 * (group.highest_bin - group.lowest_bin) > shape.rows)
            wide[atomic_inc(wide_count)] = p;
    }
}

// Takes the plot's Doppler extent to be all but its longest run of empty rows.
INLINE void shorten_arc(global Plot *plot, MapShape shape, local const uint *occupied) {
    uint previous = plot->doppler_bin_start - shape.first_bin;
    for (uint w = previous / 32; w < divide_up(shape.rows, 32); w++) {
        for (uint word = occupied[w]; word; word &= word - 1) {
            uint row = 32 * w + popcount(~word & (word - 1));
            int arc = shape.rows - (row - previous) + 1;
            if (arc < plot->doppler_bins) {
                plot->doppler_bin_start = (int)row + shape.first_bin;
                plot->doppler_bins = arc;
            }
            previous = row;
        }
    }
}

// A plot that spans over half the rows may be shorter the other way round. A work-group finds the rows that it holds.
KERNEL plots_wrap(global const TableHeader *table, MapShape shape, global const uint *peaks, global const uint *roots,
                  global const Group *groups, global TableHeader *plots, global const uint *wide,
                  global const uint *wide_count, local uint *occupied) {
    uint item = get_local_id(0);
    for (uint w = get_group_id(0); w < *wide_count; w += get_num_groups(0)) {
        uint root = roots[peaks[wide[w]]];
        for (uint word = item; word < divide_up(shape.rows, 32); word += GROUP)
            occupied[word] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = root + item; i <= groups[root].last; i += GROUP) {
            uint row = TABLE_ROWS(const Detection, table)[i].cell.doppler_bin - shape.first_bin;
            if (roots[i] == root)
                atomic_or(&occupied[row / 32], 1u << row % 32);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item == 0)
            shorten_arc(&TABLE_ROWS(Plot, plots)[wide[w]], shape, occupied);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

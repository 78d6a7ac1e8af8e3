#include "tests/unit/oracle.h"

#include "stages/cfar/cfar.h"
#include "stages/plots/plots.h"
#include "tests/unit/support.h"

#include <stdlib.h>

static int ascending_with_nan_last(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x > y) - (x < y);
}

// What the row would hold at column c, if it were padded by the edge rule.
static float padded(const Cfar *cfar, const float *row, long columns, long c) {
    long pad = (long)(cfar->guard + cfar->train);
    if (c >= 0 && c < columns)
        return row[c];
    if (cfar->edge == EDGE_WRAP)
        return row[(c + columns) % columns];
    if (cfar->edge == EDGE_MIRROR)
        return row[c < 0 ? -c : (columns - 1) - (c - (columns - 1))];
    return c < 0 ? row[pad + c] : row[columns - pad + (c - columns)];
}

// Walks outwards on both sides until there are enough cells. Under "shift", those that are not there do not count.
static float order_statistic(const Cfar *cfar, const float *row, long columns, long column, float *window) {
    size_t count = 0;
    for (long distance = (long)cfar->guard + 1; count < 2 * cfar->train; distance++)
        for (long c = column - distance; c <= column + distance; c += 2 * distance)
            if (cfar->edge != EDGE_SHIFT || (c >= 0 && c < columns))
                window[count++] = padded(cfar, row, columns, c);
    qsort(window, count, sizeof *window, ascending_with_nan_last);
    return isnan(window[cfar->rank - 1]) ? INFINITY : window[cfar->rank - 1];
}

static bool ignored(const Cfar *cfar, const Cube *cube, Cell cell) {
    double range_m = cube->columns.origin + cell.range_bin * cube->columns.step;
    const double *zone = cfar->ignore_range_m.items;
    return (zone && range_m >= zone[0] && range_m <= zone[1]) ||
           (cfar->ignore_doppler_bins != UNSET && (size_t)abs(cell.doppler_bin) <= cfar->ignore_doppler_bins);
}

static size_t offset_of(const Cube *cube, Cell cell) {
    size_t map = (size_t)cell.cpi * cube->channels + (size_t)cell.channel;
    return (map * cube->rows.length + (size_t)(cell.doppler_bin - cube->rows.first_bin)) * cube->columns.length +
           (size_t)cell.range_bin;
}

OracleCfar oracle_cfar(const Stage *stage, const float *power, size_t cpis) {
    const Cfar *cfar = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    size_t cells = cpis * cube_cells(cube), rows = cube->rows.length, columns = cube->columns.length;
    OracleCfar out = {allocate(cells, sizeof(float)), allocate(cells, sizeof(float)),
                      allocate(cells + 1, sizeof(Detection))};
    float *window = allocate(2 * cfar->train, sizeof *window);
    Detection *next = TABLE_ROWS(out.detections);
    for (size_t position = 0; position < cells; position++) {
        size_t map = position / rows / columns;
        Cell cell = {(int)(map / cube->channels), (int)(map % cube->channels), (int)(position / rows % columns),
                     (int)(position % rows) + cube->rows.first_bin};
        size_t i = offset_of(cube, cell);
        out.noise[i] = order_statistic(cfar, power + i - cell.range_bin, (long)columns, cell.range_bin, window);
        out.threshold[i] = ignored(cfar, cube, cell) ? INFINITY : (float)cfar->scale * out.noise[i];
        if (power[i] > out.threshold[i])
            next[out.detections->count++] = (Detection){cell, power[i], out.noise[i], out.threshold[i]};
    }
    out.detections->found = out.detections->count;
    return out;
}

static bool neighbours(const Stage *stage, Cell a, Cell b) {
    const Plots *plots = stage->settings;
    const Axis *rows = &stage->out[0]->cube.rows;
    size_t apart = (size_t)abs(a.doppler_bin - b.doppler_bin);
    return a.cpi == b.cpi && a.channel == b.channel && (size_t)abs(a.range_bin - b.range_bin) <= 1 + plots->range_gap &&
           (rows->wraps ? min_size(apart, rows->length - apart) : apart) <= 1 + plots->doppler_gap;
}

// The vertex of the parabola through (-1, before), (0, peak) and (1, after), in decibels.
static float vertex(double before, double peak, double after) {
    double left = fmax(decibels(before / peak), -60), right = fmax(decibels(after / peak), -60);
    double a = (left + right) / 2, b = (right - left) / 2;
    return a < 0 ? (float)fmax(-0.5, fmin(0.5, -b / (2 * a))) : 0;
}

static void interpolate(const Cube *cube, const float *power, Plot *plot) {
    Cell below = plot->cell, above = plot->cell;
    size_t i = offset_of(cube, plot->cell);
    int first = cube->rows.first_bin, last = first + (int)cube->rows.length - 1;
    below.doppler_bin = below.doppler_bin == first ? last : below.doppler_bin - 1;
    above.doppler_bin = above.doppler_bin == last ? first : above.doppler_bin + 1;
    if (plot->cell.range_bin > 0 && (size_t)plot->cell.range_bin + 1 < cube->columns.length)
        plot->range_offset = vertex(power[i - 1], power[i], power[i + 1]);
    if (cube->rows.wraps)
        plot->doppler_offset = vertex(power[offset_of(cube, below)], power[i], power[offset_of(cube, above)]);
}

// Tries every start for the Doppler extent.
static void measure_extent(const Axis *rows, const Detection **members, Plot *plot) {
    plot->doppler_bins = INT32_MAX;
    for (int start = rows->first_bin; start < rows->first_bin + (int)rows->length; start++) {
        int needed = 0;
        for (int m = 0; m < plot->cells; m++) {
            int along = members[m]->cell.doppler_bin - start;
            along = along >= 0 ? along : rows->wraps ? along + (int)rows->length : INT32_MAX - 1;
            needed = along + 1 > needed ? along + 1 : needed;
        }
        if (needed < plot->doppler_bins) {
            plot->doppler_bins = needed;
            plot->doppler_bin_start = start;
        }
    }
}

static Plot describe(const Stage *stage, const Detection **members, size_t count, const float *power) {
    const Cube *cube = &stage->out[0]->cube;
    const Detection *peak = members[0];
    Plot plot = {.cells = (int)count, .range_bin_min = INT32_MAX};
    for (size_t m = 0; m < count; m++) {
        const Detection *member = members[m];
        if (member->power > peak->power || (member->power == peak->power && cell_compare(member, peak) < 0))
            peak = member;
        plot.range_bin_min = (int)fmin(plot.range_bin_min, member->cell.range_bin);
        plot.range_bin_max = (int)fmax(plot.range_bin_max, member->cell.range_bin);
    }
    plot.cell = peak->cell;
    plot.snr_db = (float)decibels(peak->power / (peak->noise / stage->in[PLOTS_DETECTIONS]->detector.noise_bias));
    measure_extent(&cube->rows, members, &plot);
    interpolate(cube, power, &plot);
    return plot;
}

Rows oracle_plots(const Stage *stage, Rows detections, const float *power) {
    const Detection *all = detections.rows, **members = allocate(detections.count, sizeof(Detection *));
    bool *taken = allocate(detections.count, sizeof *taken);
    Plot *plots = allocate(detections.count, sizeof *plots);
    size_t found = 0;
    for (size_t seed = 0; seed < detections.count; seed++) {
        size_t count = 0;
        if (taken[seed])
            continue;
        members[count++] = &all[seed];
        for (size_t m = 0; m < count; m++) {
            for (size_t other = seed + 1; other < detections.count; other++) {
                if (!taken[other] && neighbours(stage, members[m]->cell, all[other].cell)) {
                    taken[other] = true;
                    members[count++] = &all[other];
                }
            }
        }
        if (count >= ((const Plots *)stage->settings)->min_cells)
            plots[found++] = describe(stage, members, count, power);
    }
    qsort(plots, found, sizeof *plots, cell_compare);
    return (Rows){plots, found};
}

#include "stages/cfar/cfar.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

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
        size_t i = oracle_offset(cube, cell);
        out.noise[i] = order_statistic(cfar, power + i - cell.range_bin, (long)columns, cell.range_bin, window);
        out.threshold[i] = ignored(cfar, cube, cell) ? INFINITY : (float)cfar->scale * out.noise[i];
        if (power[i] > out.threshold[i])
            next[out.detections->count++] = (Detection){cell, power[i], out.noise[i], out.threshold[i]};
    }
    out.detections->found = out.detections->count;
    return out;
}

static const Case tiny[] = {
    {POWER(3) "," CFAR("'guard': 1, 'train': 3, 'scale': 2"), 1, 1, {1, 1, 70}, .fill = FILL_SPIKES},
};

static const Case all[] = {
    {POWER(5) "," CFAR("'scale': 5"), 1, 2, {2, 1, 1001}},
    {POWER(3) "," CFAR("'scale': 14.4"), 1, 1, {1, 1, 9000}, .fill = FILL_SPIKES},
    {POWER(4) "," CFAR("'scale': 1.2, 'edge': 'shift'"), 1, 2, {1, 1, 37}}, // the shortest row
    {POWER(4) "," CFAR("'scale': 1.2, 'edge': 'mirror'"), 1, 2, {1, 1, 37}},
    {POWER(4) "," CFAR("'scale': 1.2, 'edge': 'copy'"), 1, 2, {1, 1, 37}},
    {POWER(4) "," CFAR("'scale': 1.2, 'edge': 'wrap'"), 1, 2, {1, 1, 37}},
    {SQUARE "," CFAR("'guard': 0, 'train': 1, 'rank': 1, 'scale': 1"), 1, 3, {2, 5, 3}},
    {POWER(2) "," CFAR("'guard': 40, 'train': 5, 'rank': 10, 'scale': 1.5"), 1, 1, {1, 1, 700}},
    {POWER(2) "," CFAR("'guard': 3, 'train': 64, 'rank': 1, 'scale': 300"), 1, 1, {1, 1, 555}},
    {SQUARE "," CFAR("'guard': 1024, 'train': 1024, 'scale': 3"), 1, 1, {1, 1, 4200}},
    {POWER(6) "," CFAR("'scale': 2, 'rank': 24"), 1, 1, {1, 1, 500}, .fill = FILL_TIES},
    {POWER(6) "," CFAR("'scale': 2, 'rank': 12"), 1, 1, {1, 1, 500}, .fill = FILL_TIES},
    {POWER(6) "," CFAR("'scale': 4, 'rank': 27"), 1, 1, {1, 1, 500}, .fill = FILL_HOSTILE},
    {POWER(8) "," CFAR("'scale': 1e-6"), 1, 2, {1, 1, 3000}}, // nearly every cell
    {POWER(9) "," CFAR("'scale': 1, 'ignore_range_m': [3000, 9000], 'ignore_doppler_bins': 1"), 1, 2, {2, 1, 100}},
};

const Suite cfar_suite = {&cfar_stage, .tiny = CASES(tiny), .all = CASES(all)};

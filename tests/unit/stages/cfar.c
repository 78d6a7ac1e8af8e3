#include "stages/cfar/cfar.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

#include <stdlib.h>

// The column that stands in for column c, if the row were padded by the edge rule.
static long padded(const Cfar *cfar, long columns, long c) {
    long pad = (long)(cfar->guard.items[0] + cfar->train.items[0]);
    if (c >= 0 && c < columns)
        return c;
    if (cfar->edge == EDGE_WRAP)
        return (c + columns) % columns;
    if (cfar->edge == EDGE_MIRROR)
        return c < 0 ? -c : (columns - 1) - (c - (columns - 1));
    return c < 0 ? pad + c : columns - pad + (c - columns);
}

typedef struct {
    long order; // in the window, from near to far and then from low Doppler to high
    float value;
} Sample;

static int by_order(const void *a, const void *b) {
    const Sample *x = a, *y = b;
    return (x->order > y->order) - (x->order < y->order);
}

static int by_value(const void *a, const void *b) {
    const Sample *x = a, *y = b;
    return (x->value > y->value) - (x->value < y->value);
}

// In each row, walks outwards on both sides until there are enough cells. Under "shift", those that are not there do
// not count. The rows' weights and a calibrated scale are the stage's own; the false-alarm tests hold those to account.
static size_t gather(const Cfar *cfar, const Cube *cube, const float *map, long row, long column, Sample *window) {
    long guard = (long)cfar->guard.items[0], train = (long)cfar->train.items[0], columns = (long)cube->columns.length;
    long doppler_guard = cfar->guard.count == 2 ? (long)cfar->guard.items[1] : 0;
    long doppler_reach = cfar->guard.count == 2 ? doppler_guard + (long)cfar->train.items[1] : 0;
    size_t count = 0;
    for (long r = -doppler_reach; r <= doppler_reach; r++) {
        bool guarded = labs(r) <= doppler_guard;
        size_t line = wrap_index(row + r, cube->rows.length), first = count;
        if (!cube->rows.wraps && (long)line != row + r) // as many rows as are missing continue the other side
            line = (size_t)(r < 0 ? row + doppler_reach + 1 + (r + doppler_reach)
                                  : row - doppler_reach - 1 - (doppler_reach - r));
        size_t wanted = (size_t)(guarded ? 2 * train : 2 * (guard + train) + 1);
        const float *cells = map + line * (size_t)columns;
        for (long distance = guarded ? guard + 1 : 0; count - first < wanted; distance++)
            for (long c = column - distance; c <= column + distance; c += distance ? 2 * distance : 1)
                if (cfar->edge != EDGE_SHIFT || (c >= 0 && c < columns))
                    window[count++] =
                        (Sample){c, fminf(cfar->rows[line].weight * cells[padded(cfar, columns, c)], INFINITY)};
        qsort(window + first, wanted, sizeof *window, by_order);
        for (size_t i = 0; i < wanted; i++)
            window[first + i].order = (2 * (long)i + 1 - (long)wanted) * 1000 + r;
    }
    return count;
}

static double estimate(const Cfar *cfar, Sample *window, size_t count) {
    double halves[2] = {0};
    qsort(window, count, sizeof *window, cfar->method == CFAR_OS ? by_value : by_order);
    for (size_t i = 0; i < count; i++)
        halves[2 * i >= count] += window[i].value / ((double)count / 2);
    switch (cfar->method) {
    case CFAR_OS: return window[cfar->rank - 1].value;
    case CFAR_CA: return (halves[0] + halves[1]) / 2;
    case CFAR_GO: return fmax(halves[0], halves[1]);
    default: return fmin(halves[0], halves[1]);
    }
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
    Sample *window = allocate(CFAR_MAX_CELLS, sizeof *window);
    Detection *next = TABLE_ROWS(out.detections);
    for (size_t position = 0; position < cells; position++) {
        size_t map = position / rows / columns;
        Cell cell = {(int)(map / cube->channels), (int)(map % cube->channels), (int)(position / rows % columns),
                     (int)(position % rows) + cube->rows.first_bin};
        size_t i = oracle_offset(cube, cell);
        size_t count =
            gather(cfar, cube, power + map * rows * columns, (long)(position % rows), cell.range_bin, window);
        out.noise[i] = cfar->rows[position % rows].gain * (float)estimate(cfar, window, count);
        float scale =
            isnan(cfar->scale) ? cfar_scale(cfar, (int)(position % rows), cell.range_bin) : (float)cfar->scale;
        out.threshold[i] = ignored(cfar, cube, cell) ? INFINITY : scale * out.noise[i];
        if (power[i] > out.threshold[i])
            next[out.detections->count++] = (Detection){cell, power[i], out.noise[i], out.threshold[i]};
    }
    out.detections->found = out.detections->count;
    return out;
}

#define UNEVEN(rows) MTI("'pulses': 2") "," POWER(rows)
#define PLANE(method, edge)                                                                                            \
    CFAR("'method': '" method "', 'guard': [2, 1], 'train': [3, 2], 'scale': 2, 'edge': '" edge "'")
// Its last columns each have a scale of their own.
#define FADING(settings) COMPRESS("hamming") "," POWER(4) "," CFAR("'pfa': 0.1, " settings)

static const Case tiny[] = {
    {UNEVEN(7) "," PLANE("os", "shift"), 1, 1, {1, 5, 12}},
    {UNEVEN(7) "," PLANE("so", "wrap"), 1, 1, {1, 5, 12}},
    {POWER(3) "," CFAR("'guard': 1, 'train': 3, 'scale': 2"), 1, 1, {1, 1, 70}, .fill = FILL_SPIKES},
    {POWER(13) "," CFAR("'guard': [63, 6], 'train': [1, 0], 'scale': 3"), 1, 1, {1, 1, 129}}, // too large for a tile
};

static const Case all[] = {
    {FADING("'train': 6"), 1, 2, {2, 4, 300}, 40},
    {FADING("'train': 6, 'method': 'ca', 'edge': 'wrap'"), 1, 2, {2, 4, 300}, 40},
    {FADING("'guard': [1, 0], 'train': [2, 1], 'method': 'ca'"), 1, 1, {1, 4, 60}, 40},
    {POWER(3) "," CFAR("'method': 'ca', 'scale': 4"), 1, 2, {2, 1, 1100}, .fill = FILL_SPIKES},
    {POWER(3) "," CFAR("'method': 'go', 'scale': 3, 'train': 5"), 1, 2, {1, 1, 200}, .fill = FILL_SPIKES},
    {POWER(9) "," CFAR("'method': 'so', 'scale': 2"), 1, 2, {1, 1, 37}},
    {POWER(3) "," CFAR("'method': 'so', 'scale': 3, 'train': 2, 'edge': 'copy'"),
     1,
     1,
     {1, 1, 99},
     .fill = FILL_HOSTILE},
    {UNEVEN(16) "," PLANE("os", "shift"), 1, 1, {2, 12, 600}, .fill = FILL_SPIKES},
    {UNEVEN(7) "," PLANE("os", "mirror"), 1, 2, {2, 8, 11}}, // the smallest map
    {UNEVEN(9) "," PLANE("ca", "copy"), 1, 2, {1, 8, 50}, .fill = FILL_SPIKES},
    {UNEVEN(9) "," PLANE("go", "shift"), 1, 2, {1, 8, 50}},
    {UNEVEN(9) "," PLANE("so", "wrap"), 1, 2, {1, 8, 50}},
    {POWER(12) "," CFAR("'guard': [0, 1], 'train': [0, 4], 'scale': 1"), 1, 1, {1, 1, 1}},     // along Doppler alone
    {UNEVEN(70) "," CFAR("'guard': [2, 1], 'train': [6, 2], 'scale': 5"), 1, 1, {1, 40, 333}}, // several tiles each way
    {UNEVEN(70) "," CFAR("'method': 'go', 'guard': [0, 1], 'train': [9, 1], 'scale': 4"), 1, 1, {1, 40, 333}},
    {UNEVEN(9) "," CFAR("'method': 'so', 'guard': [1, 1], 'train': [5, 1], 'scale': 6"), 1, 2, {1, 8, 700}},
    {UNEVEN(9) "," CFAR("'method': 'ca', 'guard': [1, 1], 'train': [5, 1], 'scale': 5"), 1, 2, {1, 8, 700}},
    {POWER(40) "," CFAR("'guard': [55, 6], 'train': [9, 1], 'scale': 3"), 1, 1, {1, 1, 200}}, // too large for a tile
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

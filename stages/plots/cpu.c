// Flood fill over an image of each map's detections.
#include "stages/plots/plots.h"

#include <stdlib.h>

// A detection of the group at hand, and the peak of the plot that it goes to.
typedef struct {
    const Detection *detection, *peak;
} Member;

typedef struct {
    const Plots *settings;
    const Cube *cube;
    const Detection **ungrouped; // the image, with Doppler adjacent; all NULL between maps
    Member *members;
    float *clearances; // of the map's detections; 0 but for the targets of the group at hand
    Detection *transposed;
    int *bins;
} State;

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Value *detections = setup->stages->in[PLOTS_DETECTIONS];
    size_t cells = cube_map_cells(&detections->cube), largest = min_size(cells, setup->cpis * detections->capacity);
    self->settings = setup->stages->settings;
    self->cube = &detections->cube;
    TRY(NEW(self->ungrouped, cells, setup->pool, error));
    TRY(NEW(self->members, largest, setup->pool, error));
    TRY(NEW(self->clearances, largest, setup->pool, error));
    TRY(NEW(self->transposed, largest, setup->pool, error));
    return NEW(self->bins, largest, setup->pool, error);
}

// The place in the image of a cell's neighbour, or NULL if that is off the map.
static const Detection **neighbour(const State *self, Cell cell, long along_range, long along_doppler) {
    const Axis *rows = &self->cube->rows;
    long row = cell.doppler_bin - rows->first_bin + along_doppler, column = cell.range_bin + along_range;
    bool row_inside = row >= 0 && row < (long)rows->length;
    if (column < 0 || column >= (long)self->cube->columns.length || (!row_inside && !rows->wraps))
        return NULL;
    return &self->ungrouped[(size_t)column * rows->length + (row_inside ? (size_t)row : wrap_index(row, rows->length))];
}

static size_t fill_group(const State *self, const Detection *seed) {
    long range_reach = 1 + (long)self->settings->range_gap, doppler_reach = 1 + (long)self->settings->doppler_gap;
    size_t count = 0;
    self->members[count++].detection = seed;
    *neighbour(self, seed->cell, 0, 0) = NULL;
    for (size_t m = 0; m < count; m++) {
        for (long r = -range_reach; r <= range_reach; r++) {
            for (long d = -doppler_reach; d <= doppler_reach; d++) {
                const Detection **place = neighbour(self, self->members[m].detection->cell, r, d);
                if (place && *place) {
                    self->members[count++].detection = *place;
                    *place = NULL;
                }
            }
        }
    }
    return count;
}

static int compare_bins(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

// The shortest run of Doppler bins that holds the group: where Doppler wraps, all but its longest gap.
static void measure_doppler_extent(const State *self, const Member *members, Plot *plot) {
    int *bins = self->bins;
    for (int m = 0; m < plot->cells; m++)
        bins[m] = members[m].detection->cell.doppler_bin;
    qsort(bins, (size_t)plot->cells, sizeof *bins, compare_bins);
    plot->doppler_bin_start = bins[0];
    plot->doppler_bins = bins[plot->cells - 1] - bins[0] + 1;
    for (int m = 1; m < plot->cells && self->cube->rows.wraps; m++) {
        int arc = (int)self->cube->rows.length - (bins[m] - bins[m - 1]) + 1;
        if (arc < plot->doppler_bins) {
            plot->doppler_bin_start = bins[m];
            plot->doppler_bins = arc;
        }
    }
}

static void interpolate_peak(const Cube *cube, const float *map, Plot *plot) {
    size_t rows = cube->rows.length, columns = cube->columns.length;
    size_t row = (size_t)(plot->cell.doppler_bin - cube->rows.first_bin), column = (size_t)plot->cell.range_bin;
    const float *peak = map + row * columns + column;
    if (column > 0 && column + 1 < columns)
        plot->range_offset = peak_offset(peak[-1], *peak, peak[1]);
    if (cube->rows.wraps || (row > 0 && row + 1 < rows))
        plot->doppler_offset = peak_offset(map[(row + rows - 1) % rows * columns + column], *peak,
                                           map[(row + 1) % rows * columns + column]);
}

static float mean_around(const ClutterRule *rule, const float *row, int columns, int centre) {
    float sum = 0;
    for (int c = 0; c < CLUTTER_CELLS; c++) {
        int column = centre + rule->columns[c];
        sum += column >= 0 && column < columns ? row[column] : 0;
    }
    return sum / CLUTTER_CELLS;
}

static void measure_clutter(const ClutterRule *rule, const Cube *cube, const float *map, Plot *plot) {
    int rows = (int)cube->rows.length, columns = (int)cube->columns.length, column = plot->cell.range_bin;
    int own = plot->cell.doppler_bin - cube->rows.first_bin;
    for (int row = -cube->rows.first_bin % rule->row_step; row < rows; row += rule->row_step)
        if (abs(row - own) >= rule->own_rows && rows - abs(row - own) >= rule->own_rows)
            plot->clutter = fmaxf(plot->clutter, mean_around(rule, map + (ptrdiff_t)row * columns, columns, column));
    for (int side = 0; side < 2; side++) {
        const float *row = map + wrap_index(own + 2L * side - 1, cube->rows.length) * cube->columns.length;
        plot->beside[side].power = row[column];
        plot->beside[side].clutter = mean_around(rule, row, columns, column);
    }
}

static float *clearance_of(const State *self, const PlotMap *map, const Detection *detection) {
    return &self->clearances[detection - (const Detection *)map->detections.rows];
}

static Plot describe(const State *self, const PlotMap *map, const Member *members, size_t count) {
    const Detection *peak = members->peak;
    Plot plot = {peak->cell,
                 (int)count,
                 INT32_MAX,
                 0,
                 .snr_db = (float)decibels(peak->power / floor_at(map, peak->cell)),
                 .power = peak->power,
                 .nearby_noise = peak->noise,
                 .threshold = peak->threshold,
                 .marginality = 1 / *clearance_of(self, map, peak)};
    for (size_t m = 0; m < count; m++) {
        plot.range_bin_min = (int)fmin(plot.range_bin_min, members[m].detection->cell.range_bin);
        plot.range_bin_max = (int)fmax(plot.range_bin_max, members[m].detection->cell.range_bin);
    }
    measure_doppler_extent(self, members, &plot);
    interpolate_peak(self->cube, map->power, &plot);
    if (self->settings->clutter.row_step)
        measure_clutter(&self->settings->clutter, self->cube, map->power, &plot);
    return plot;
}

static int compare_peaks(const void *a, const void *b) {
    return cell_compare(((const Member *)a)->peak, ((const Member *)b)->peak);
}

// Each member goes to the target whose slope it is on, or else to the strongest. Ties go to the first in the table.
static void share_out(const State *self, const PlotMap *map, size_t count) {
    Member *members = self->members, *end = members + count;
    const Detection *leader = members->detection;
    bool is_split = false;
    for (const Member *m = members; m < end; m++)
        if (m->detection->power > leader->power || (m->detection->power == leader->power && m->detection < leader))
            leader = m->detection;
    *clearance_of(self, map, leader) = INFINITY;
    for (const Member *m = members; m < end && self->settings->resolve; m++) {
        float clearance = resolve_peak(map, m->detection, m->detection == leader).clearance;
        *clearance_of(self, map, m->detection) = clearance;
        is_split |= clearance > 0 && m->detection != leader;
    }
    for (Member *m = members; m < end; m++) {
        const Detection *summit = is_split ? resolve_summit(map, m->detection) : NULL;
        m->peak = summit && *clearance_of(self, map, summit) > 0 ? summit : leader;
    }
    if (is_split)
        qsort(members, count, sizeof *members, compare_peaks);
}

// Returns how many plots the group gives.
static size_t describe_group(const State *self, const PlotMap *map, size_t count, Plot *plots) {
    size_t found = 0;
    share_out(self, map, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const Detection *peak = self->members[first].peak;
        while (end < count && self->members[end].peak == peak)
            end++;
        if (*clearance_of(self, map, peak) > 0 && end - first >= self->settings->min_cells)
            plots[found++] = describe(self, map, self->members + first, end - first);
        *clearance_of(self, map, peak) = 0;
    }
    return found;
}

// Returns how many plots the map gives.
static size_t describe_map(const State *self, const PlotMap *map, Plot *plots) {
    const Detection *first = map->detections.rows, *end = first + map->detections.count;
    size_t found = 0;
    for (const Detection *detection = first; detection < end; detection++)
        *neighbour(self, detection->cell, 0, 0) = detection;
    for (const Detection *seed = first; seed < end; seed++)
        if (*neighbour(self, seed->cell, 0, 0))
            found += describe_group(self, map, fill_group(self, seed), plots + found);
    qsort(plots, found, sizeof *plots, cell_compare);
    return isnan(self->settings->blanking_db) ? found : blank_plots(&self->settings->blanking, plots, found);
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const State *self = state;
    Rows detections = table_rows(job->in[PLOTS_DETECTIONS].host);
    const float *power = job->in[PLOTS_POWER].host;
    TableHeader *out = job->out[0].host;
    size_t channels = self->cube->channels, found = 0;
    for (size_t m = 0; m < job->cpis * channels; m++) {
        Rows in_map = rows_of_map(detections, &detection_table, (int)(m / channels), (int)(m % channels));
        if (!in_map.count)
            continue;
        PlotMap map = plot_map(job->stage, power + m * cube_map_cells(self->cube), in_map, self->transposed);
        map.all_maps = detections;
        found += describe_map(self, &map, (Plot *)TABLE_ROWS(out) + found);
    }
    out->found = out->count = (unsigned)found;
    return OK;
}

const Implementation plots_cpu = {.method = "flood fill", .state_size = sizeof(State), .prepare = prepare, .run = run};

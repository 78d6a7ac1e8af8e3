// Flood fill over an image of each map's detections.
#include "stages/plots/plots.h"

#include <stdlib.h>

typedef struct {
    const Plots *settings;
    const Cube *cube;
    double noise_bias;
    const Detection **ungrouped; // the image, with Doppler adjacent; all NULL between maps
    const Detection **members;   // of the group being filled
    int *bins;
    const Detection **peaks; // of the batch's plots, while they are blanked
} State;

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Value *detections = setup->stages->in[PLOTS_DETECTIONS];
    size_t cells = cube_map_cells(&detections->cube), largest = min_size(cells, setup->cpis * detections->capacity);
    self->settings = setup->stages->settings;
    self->cube = &detections->cube;
    self->noise_bias = detections->detector.noise_bias;
    TRY(NEW(self->ungrouped, cells, setup->pool, error));
    TRY(NEW(self->members, largest, setup->pool, error));
    if (!isnan(self->settings->blanking_db))
        TRY(NEW(self->peaks, setup->cpis * setup->stages->out[0]->capacity, setup->pool, error));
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
    self->members[count++] = seed;
    *neighbour(self, seed->cell, 0, 0) = NULL;
    for (size_t m = 0; m < count; m++) {
        for (long r = -range_reach; r <= range_reach; r++) {
            for (long d = -doppler_reach; d <= doppler_reach; d++) {
                const Detection **place = neighbour(self, self->members[m]->cell, r, d);
                if (place && *place) {
                    self->members[count++] = *place;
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
static void measure_doppler_extent(const State *self, Plot *plot) {
    int *bins = self->bins;
    for (int m = 0; m < plot->cells; m++)
        bins[m] = self->members[m]->cell.doppler_bin;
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

// Where the parabola through three log powers peaks, in bins from the middle one. A stronger neighbour, which need not
// be a detection, gives half a bin. The magnitudes keep this continuous, so that rounding cannot make a plot jump.
static float peak_offset(double before, double peak, double after) {
    double fall_before = log(fmin(peak / before, PLOT_STEEPEST_FALL));
    double fall_after = log(fmin(peak / after, PLOT_STEEPEST_FALL)), falls = fabs(fall_before) + fabs(fall_after);
    return falls > 0 && isfinite(falls) ? (float)(0.5 * (fall_before - fall_after) / falls) : 0;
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

// The seed is the group's first detection in table order, which is also the order that settles ties for the peak.
static Plot describe_group(const State *self, size_t count, const float *map) {
    const Detection *seed = self->members[0], *peak = seed, *last = seed;
    for (size_t m = 1; m < count; m++) {
        const Detection *member = self->members[m];
        if (member->power > peak->power || (member->power == peak->power && member < peak))
            peak = member;
        if (member > last)
            last = member;
    }
    Plot plot = {peak->cell, (int)count, seed->cell.range_bin, last->cell.range_bin,
                 .snr_db = (float)decibels(peak->power / peak->noise * self->noise_bias)};
    measure_doppler_extent(self, &plot);
    interpolate_peak(self->cube, map, &plot);
    return plot;
}

static size_t map_of(const State *self, const Detection *detection) {
    return (size_t)detection->cell.cpi * self->cube->channels + (size_t)detection->cell.channel;
}

// Peaks are sorted by range, so those within reach are the neighbours on either side.
static bool is_sidelobe(const BlankingRule *rule, const Detection *const *peaks, size_t count, size_t p) {
    size_t other = p;
    while (other > 0 && blanking_reaches(rule, peaks[other - 1]->cell, peaks[p]->cell))
        other--;
    for (; other < count && blanking_reaches(rule, peaks[other]->cell, peaks[p]->cell); other++)
        if (blanks(rule, peaks[other], peaks[p]))
            return true;
    return false;
}

// Returns how many plots are left. One that is dropped still blanks others, so the order does not matter.
static unsigned blank_sidelobes(const State *self, Rows detections, Plot *plots, unsigned count) {
    unsigned kept = 0;
    for (size_t p = 0; p < count; p++)
        self->peaks[p] = rows_between(detections, &detection_table, plots[p].cell, plots[p].cell).rows;
    for (size_t p = 0; p < count; p++)
        if (!is_sidelobe(&self->settings->blanking, self->peaks, count, p))
            plots[kept++] = plots[p];
    return kept;
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const State *self = state;
    const TableHeader *in = job->in[PLOTS_DETECTIONS].host;
    const Detection *next = TABLE_ROWS(in), *end = next + in->count;
    const float *power = job->in[PLOTS_POWER].host;
    TableHeader *out = job->out[0].host;
    Plot *plots = TABLE_ROWS(out);
    unsigned found = 0;
    while (next < end) {
        const Detection *seed = next;
        size_t map = map_of(self, next);
        for (; next < end && map_of(self, next) == map; next++)
            *neighbour(self, next->cell, 0, 0) = next;
        for (; seed < next; seed++) {
            size_t cells = *neighbour(self, seed->cell, 0, 0) ? fill_group(self, seed) : 0;
            if (cells >= self->settings->min_cells)
                plots[found++] = describe_group(self, cells, power + map * cube_map_cells(self->cube));
        }
    }
    qsort(plots, found, sizeof *plots, cell_compare);
    if (self->peaks)
        found = blank_sidelobes(self, table_rows(in), plots, found);
    out->found = out->count = found;
    return OK;
}

const Implementation plots_cpu = {.method = "flood fill", .state_size = sizeof(State), .prepare = prepare, .run = run};

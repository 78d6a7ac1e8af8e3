#include "stages/cfar/screen.h"

#include <float.h>
#include <omp.h>
#include <stdlib.h>

typedef struct {
    Screen **screens; // one for each thread
    int threads;
} State;

// One row of one map.
typedef struct {
    const Cfar *cfar;
    const Cube *cube;
    const float *map;
    Cell cell; // of its first column
    int index;
} Row;

// A cell's training values. A NaN counts as infinite.
static void read_window(const Row *row, int column, float *window) {
    const Cfar *cfar = row->cfar;
    int columns = (int)row->cube->columns.length;
    for (int slot = 0; slot < cfar->rule.cells; slot++) {
        int r = cfar_training_row(&cfar->rule, row->cube, row->index, cfar->offsets[slot]);
        int c = cfar_training_column(&cfar->rule, columns, column, cfar->offsets[slot]);
        float value = cfar->rows[r].weight * row->map[r * columns + c];
        window[slot] = value < INFINITY ? value : INFINITY;
    }
}

// The rank-th smallest of a window, found by stepping from a guess to the next value up or down. The previous cell's
// answer is never more than a few steps away.
WIDE_VECTORS static float order_statistic(const CfarRule *rule, const float *window, float guess) {
    for (;;) {
        int below = 0, not_above = 0;
        float next_down = -INFINITY, next_up = INFINITY;
#pragma omp simd reduction(+ : below, not_above) reduction(max : next_down) reduction(min : next_up)
        for (int slot = 0; slot < rule->cells; slot++) {
            float x = window[slot], lower = x < guess ? x : -INFINITY, higher = x > guess ? x : INFINITY;
            below += x < guess;
            not_above += x <= guess;
            next_down = lower > next_down ? lower : next_down;
            next_up = higher < next_up ? higher : next_up;
        }
        if (below < rule->rank && rule->rank <= not_above)
            return guess;
        guess = below >= rule->rank ? next_down : next_up;
    }
}

static float mean_of_halves(const CfarRule *rule, float nearer, float farther) {
    switch (rule->method) {
    case CFAR_GO: return rule->share * fmaxf(nearer, farther);
    case CFAR_SO: return rule->share * fminf(nearer, farther);
    default: return rule->share * (nearer + farther);
    }
}

// Each cell sums its own window. A running sum would keep the rounding of every strong target that it has passed.
static float estimate(const Row *row, int column, float previous) {
    const CfarRule *rule = &row->cfar->rule;
    float window[CFAR_MAX_CELLS], sums[2] = {0};
    read_window(row, column, window);
    if (rule->method == CFAR_OS)
        return order_statistic(rule, window, previous);
    for (int slot = 0; slot < rule->cells; slot++)
        sums[slot >= rule->cells / 2] += window[slot];
    return mean_of_halves(rule, sums[0], sums[1]);
}

typedef struct {
    TableHeader *table;
    size_t capacity;
    float level; // the last estimate, as a guess at the next
} Detections;

static void test_cell(const Row *row, int column, Detections *found) {
    CfarRow own = row->cfar->rows[row->index];
    if (cfar_ignores(row->cfar, row->index, column))
        return;
    found->level = estimate(row, column, found->level);
    Detection detection = {row->cell, row->map[row->index * (int)row->cube->columns.length + column],
                           own.gain * found->level,
                           cfar_scale(row->cfar, row->index, column) * (own.gain * found->level)};
    detection.cell.range_bin = column;
    if (!(detection.power > detection.threshold))
        return;
    unsigned place;
#pragma omp atomic capture
    place = found->table->found++;
    if (place < found->capacity)
        ((Detection *)TABLE_ROWS(found->table))[place] = detection;
}

// A window along range that is shifted off an end lies within the 2 reach + 1 cells there. If too few of those are
// under the cell's bound, so are too few of its own. Other windows near an end are not screened.
WIDE_VECTORS static bool screen_end(const Row *row, int column) {
    const CfarRule *rule = &row->cfar->rule;
    int columns = (int)row->cube->columns.length, reach = rule->guard + rule->train, below = 0;
    if (rule->method != CFAR_OS || rule->edge != EDGE_SHIFT || cfar_spans_doppler(rule))
        return true;
    const float *line = row->map + row->index * columns;
    const float *near = line + (column < reach             ? 0
                                : column < columns - reach ? column - reach
                                                           : columns - 2 * reach - 1);
    CfarRow own = row->cfar->rows[row->index];
    float bound = line[column] * ((1 + 1e-6F) / (cfar_scale(row->cfar, row->index, column) * own.gain)) + FLT_MIN;
#pragma omp simd reduction(+ : below)
    for (int c = 0; c <= 2 * reach; c++)
        below += own.weight * near[c] <= bound;
    return below >= rule->rank;
}

// Cells are tested only if they pass a screen: in vectors where their windows lie inside the row, and else one by one.
static void detect_row(const Row *row, Screen *screen, Detections found) {
    int columns = (int)row->cube->columns.length, reach = row->cfar->rule.guard + row->cfar->rule.train;
    Candidates candidates = screen_row(screen, row->map, row->index);
    for (int i = 0; i < candidates.count; i++)
        test_cell(row, candidates.columns[i], &found);
    for (int i = 0; i < 2 * reach; i++) {
        int column = i < reach ? i : columns - 2 * reach + i;
        if (screen_end(row, column))
            test_cell(row, column, &found);
    }
}

float cfar_estimate_cell(const Cfar *cfar, const Cube *cube, const float *map, int row, int column) {
    return cfar->rows[row].gain * estimate(&(Row){cfar, cube, map, .index = row}, column, 0);
}

void cfar_estimate_row(const Cfar *cfar, const Cube *cube, const float *map, int row, float *noise) {
    float level = 0;
    for (int c = 0; c < (int)cube->columns.length; c++) {
        level = estimate(&(Row){cfar, cube, map, .index = row}, c, level);
        noise[c] = cfar->rows[row].gain * level;
    }
}

static void map_row(const Row *row, float *noise, float *threshold) {
    cfar_estimate_row(row->cfar, row->cube, row->map, row->index, noise);
    for (int c = 0; c < (int)row->cube->columns.length; c++) {
        threshold[c] =
            cfar_ignores(row->cfar, row->index, c) ? INFINITY : cfar_scale(row->cfar, row->index, c) * noise[c];
    }
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    self->threads = omp_get_max_threads();
    TRY(NEW(self->screens, (size_t)self->threads, setup->pool, error));
    for (int t = 0; t < self->threads; t++)
        TRY(screen_create(setup->stages, setup->pool, &self->screens[t], error));
    return OK;
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const State *self = state;
    const Cfar *cfar = job->stage->settings;
    const Cube *cube = &job->stage->in[0]->cube;
    const float *power = job->in[0].host;
    float *noise = job->out[CFAR_NOISE].host, *threshold = job->out[CFAR_THRESHOLD].host;
    TableHeader *table = job->out[CFAR_DETECTIONS].host;
    size_t capacity = job->cpis * job->stage->out[CFAR_DETECTIONS]->capacity;
    size_t rows = cube->rows.length, columns = cube->columns.length;

    table->found = 0;
    for (int t = 0; t < self->threads; t++)
        screen_reset(self->screens[t]);
#pragma omp parallel for num_threads(self->threads)
    for (size_t line = 0; line < job->cpis * cube->channels * rows; line++) {
        int map = (int)(line / rows), channels = (int)cube->channels, index = (int)(line % rows);
        Row row = {cfar,
                   cube,
                   power + line / rows * rows * columns,
                   {map / channels, map % channels, 0, index + cube->rows.first_bin},
                   index};
        detect_row(&row, self->screens[omp_get_thread_num()], (Detections){table, capacity});
        if (noise)
            map_row(&row, noise + line * columns, threshold + line * columns);
    }
    table->count = (unsigned)min_size(table->found, capacity);
    qsort(TABLE_ROWS(table), table->count, sizeof(Detection), cell_compare);
    return OK;
}

const Implementation cfar_cpu = {
    .method = "direct; OS by counting", .state_size = sizeof(State), .prepare = prepare, .run = run};

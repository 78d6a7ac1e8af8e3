#include "stages/cfar/cfar.h"

#include <stdlib.h>

enum { CHUNK = 512 };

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
static float order_statistic(const CfarRule *rule, const float *window, float guess) {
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

// The same test for the cells from `first` to `end`, whose windows lie inside the row, in loops that vectorise. A cell
// exceeds scale * X(rank) exactly when at least `rank` of its training cells have scale * x < power.
WIDE_VECTORS static void screen_cells(const Row *row, int first, int end, bool *passed) {
    const CfarRule *rule = &row->cfar->rule;
    CfarRow own = row->cfar->rows[row->index];
    int columns = (int)row->cube->columns.length, below[CHUNK] = {0};
    const float *power = row->map + row->index * columns + first;
    float sums[2][CHUNK] = {0};
    for (int slot = 0; slot < rule->cells; slot++) {
        CfarOffset offset = row->cfar->offsets[slot];
        int r = cfar_training_row(rule, row->cube, row->index, offset);
        const float *training = row->map + r * columns + first + offset.columns;
        float weight = row->cfar->rows[r].weight, *sum = sums[slot >= rule->cells / 2];
        if (rule->method == CFAR_OS)
            for (int c = 0; c < end - first; c++)
                below[c] += own.scale * (own.gain * (weight * training[c])) < power[c];
        else
            for (int c = 0; c < end - first; c++)
                sum[c] += weight * training[c];
    }
    for (int c = 0; c < end - first; c++)
        passed[c] = rule->method == CFAR_OS
                        ? below[c] >= rule->rank
                        : power[c] > own.scale * (own.gain * mean_of_halves(rule, sums[0][c], sums[1][c]));
}

static void detect_row(const Row *row, TableHeader *table, size_t capacity) {
    const Cfar *cfar = row->cfar;
    CfarRow own = cfar->rows[row->index];
    int columns = (int)row->cube->columns.length, reach = cfar->rule.guard + cfar->rule.train;
    bool passed[CHUNK] = {0};
    float level = 0;
    for (int c = 0; c < columns; c++) {
        bool inner = c >= reach && c < columns - reach;
        if (inner && (c - reach) % CHUNK == 0)
            screen_cells(row, c, c + CHUNK < columns - reach ? c + CHUNK : columns - reach, passed);
        if ((inner && !passed[(c - reach) % CHUNK]) || cfar_ignores(cfar, row->index, c))
            continue;
        level = estimate(row, c, level);
        Detection detection = {row->cell, row->map[row->index * columns + c], own.gain * level,
                               own.scale * (own.gain * level)};
        detection.cell.range_bin = c;
        if (!(detection.power > detection.threshold))
            continue;
        unsigned place;
#pragma omp atomic capture
        place = table->found++;
        if (place < capacity)
            ((Detection *)TABLE_ROWS(table))[place] = detection;
    }
}

static void map_row(const Row *row, float *noise, float *threshold) {
    CfarRow own = row->cfar->rows[row->index];
    float level = 0;
    for (int c = 0; c < (int)row->cube->columns.length; c++) {
        level = estimate(row, c, level);
        noise[c] = own.gain * level;
        threshold[c] = cfar_ignores(row->cfar, row->index, c) ? INFINITY : own.scale * noise[c];
    }
}

static Status run(void *state, const Job *job, Error *error) {
    (void)state, (void)error;
    const Cfar *cfar = job->stage->settings;
    const Cube *cube = &job->stage->in[0]->cube;
    const float *power = job->in[0].host;
    float *noise = job->out[CFAR_NOISE].host, *threshold = job->out[CFAR_THRESHOLD].host;
    TableHeader *table = job->out[CFAR_DETECTIONS].host;
    size_t capacity = job->cpis * job->stage->out[CFAR_DETECTIONS]->capacity;
    size_t rows = cube->rows.length, columns = cube->columns.length;

    table->found = 0;
#pragma omp parallel for
    for (size_t line = 0; line < job->cpis * cube->channels * rows; line++) {
        int map = (int)(line / rows), channels = (int)cube->channels, index = (int)(line % rows);
        Row row = {cfar,
                   cube,
                   power + line / rows * rows * columns,
                   {map / channels, map % channels, 0, index + cube->rows.first_bin},
                   index};
        detect_row(&row, table, capacity);
        if (noise)
            map_row(&row, noise + line * columns, threshold + line * columns);
    }
    table->count = (unsigned)min_size(table->found, capacity);
    qsort(TABLE_ROWS(table), table->count, sizeof(Detection), cell_compare);
    return OK;
}

const Implementation cfar_cpu = {.method = "direct; OS by counting", .run = run};

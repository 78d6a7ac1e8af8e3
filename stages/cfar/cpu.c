#include "stages/cfar/cfar.h"

#include <stdlib.h>

enum { MAX_WINDOW = 2048, CHUNK = 512 };

// A cell's training values. A NaN ranks above every number.
static void read_window(const CfarRule *rule, const float *row, int columns, int column, float *window) {
    int train = rule->train, reach = rule->guard + train;
    if (column >= reach && column + reach < columns) {
        for (int slot = 0; slot < train; slot++) {
            window[slot] = row[column - reach + slot];
            window[train + slot] = row[column + rule->guard + 1 + slot];
        }
    } else {
        for (int slot = 0; slot < 2 * train; slot++)
            window[slot] = row[cfar_training_column(rule, columns, column, slot)];
    }
    for (int slot = 0; slot < 2 * train; slot++)
        window[slot] = window[slot] < INFINITY ? window[slot] : INFINITY;
}

// The rank-th smallest of a window, found by stepping from a guess to the next value up or down. The previous cell's
// answer is never more than a few steps away.
static float order_statistic(const CfarRule *rule, const float *window, float guess) {
    for (;;) {
        int below = 0, not_above = 0;
        float next_down = -INFINITY, next_up = INFINITY;
#pragma omp simd reduction(+ : below, not_above) reduction(max : next_down) reduction(min : next_up)
        for (int slot = 0; slot < 2 * rule->train; slot++) {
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

// power > scale * X(rank) exactly when at least `rank` training cells have scale * x < power. Counting them for a chunk
// of cells at once is a loop that vectorises.
static void count_below(const CfarRule *rule, const float *row, int columns, int first, int end, int *below) {
    int reach = rule->guard + rule->train;
    int inner_first = first > reach ? first : reach, inner_end = end < columns - reach ? end : columns - reach;
    float scale = rule->scale;
    for (int c = first; c < end; c++) {
        below[c - first] = 0;
        for (int slot = 0; (c < inner_first || c >= inner_end) && slot < 2 * rule->train; slot++)
            below[c - first] += scale * row[cfar_training_column(rule, columns, c, slot)] < row[c];
    }
    for (int distance = rule->guard + 1; distance <= reach; distance++)
        for (int c = inner_first; c < inner_end; c++)
            below[c - first] += (scale * row[c - distance] < row[c]) + (scale * row[c + distance] < row[c]);
}

typedef struct {
    const CfarRule *rule;
    const float *power;
    int columns, index;
    Cell cell; // of its first column
} Row;

static void detect_row(const Row *row, TableHeader *table, size_t capacity) {
    float window[MAX_WINDOW], noise = 0;
    int below[CHUNK];
    for (int c = 0; c < row->columns; c++) {
        if (c % CHUNK == 0)
            count_below(row->rule, row->power, row->columns, c, c + CHUNK < row->columns ? c + CHUNK : row->columns,
                        below);
        if (below[c % CHUNK] < row->rule->rank || cfar_ignores(row->rule, row->index, c))
            continue;
        read_window(row->rule, row->power, row->columns, c, window);
        noise = order_statistic(row->rule, window, noise);
        Detection detection = {row->cell, row->power[c], noise, row->rule->scale * noise};
        detection.cell.range_bin = c;
        unsigned place;
#pragma omp atomic capture
        place = table->found++;
        if (place < capacity)
            ((Detection *)TABLE_ROWS(table))[place] = detection;
    }
}

static void map_row(const Row *row, float *noise, float *threshold) {
    float window[MAX_WINDOW];
    for (int c = 0; c < row->columns; c++) {
        read_window(row->rule, row->power, row->columns, c, window);
        noise[c] = order_statistic(row->rule, window, c ? noise[c - 1] : 0);
        threshold[c] = cfar_ignores(row->rule, row->index, c) ? INFINITY : row->rule->scale * noise[c];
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
        Row row = {&cfar->rule, power + line * columns, (int)columns, index,
                   .cell = {map / channels, map % channels, 0, index + cube->rows.first_bin}};
        detect_row(&row, table, capacity);
        if (noise)
            map_row(&row, noise + line * columns, threshold + line * columns);
    }
    table->count = (unsigned)min_size(table->found, capacity);
    qsort(TABLE_ROWS(table), table->count, sizeof(Detection), cell_compare);
    return OK;
}

const Implementation cfar_cpu = {.method = "counting", .run = run};

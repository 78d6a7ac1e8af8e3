#include "stages/cfar/cfar.h"

#include <float.h>
#include <stdlib.h>

// Cells that are screened together, in a few vectors.
enum { BLOCK = 32 };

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

// A row's training cells as whole lines, so that a block of cells has a block of each.
typedef struct {
    const float *line[CFAR_MAX_CELLS]; // the slot's cell for the first column whose window lies inside the row
    float weight[CFAR_MAX_CELLS];
    int cells;
} Training;

// A cell exceeds scale * X(rank) exactly when at least `rank` of its training cells have scale * x < power. Counting
// against a bound that is rounded up misses none, and stops once no cell of the block can reach the rank.
WIDE_VECTORS static uint32_t screen_by_counting(const CfarRule *rule, CfarRow own, const float *power,
                                                const Training *training, int first) {
    float bound[BLOCK], factor = (1 + 1e-6F) / (own.scale * own.gain);
    int below[BLOCK] = {0};
    uint32_t passed = 0;
    for (int c = 0; c < BLOCK; c++)
        bound[c] = power[c] * factor + FLT_MIN;
    for (int slot = 0, most = 0; slot < rule->cells;) {
        int spare = most + rule->cells - slot - rule->rank; // slots that the best cell may still lose
        if (spare < 0)
            return 0;
        for (int end = slot + spare + 6; slot < end && slot < rule->cells; slot++) {
#pragma omp simd
            for (int c = 0; c < BLOCK; c++)
                below[c] += training->weight[slot] * training->line[slot][first + c] <= bound[c];
        }
#pragma omp simd reduction(max : most)
        for (int c = 0; c < BLOCK; c++)
            most = below[c] > most ? below[c] : most;
    }
    for (int c = 0; c < BLOCK; c++)
        passed |= (uint32_t)(below[c] >= rule->rank) << c;
    return passed;
}

WIDE_VECTORS static uint32_t screen_by_summing(const CfarRule *rule, CfarRow own, const float *power,
                                               const Training *training, int first) {
    float nearer[BLOCK] = {0}, farther[BLOCK] = {0};
    uint32_t passed = 0;
    for (int slot = 0; slot < training->cells; slot++) {
        float *sums = slot < training->cells / 2 ? nearer : farther;
#pragma omp simd
        for (int c = 0; c < BLOCK; c++)
            sums[c] += training->weight[slot] * training->line[slot][first + c];
    }
    for (int c = 0; c < BLOCK; c++)
        passed |= (uint32_t)(power[c] > own.scale * (own.gain * mean_of_halves(rule, nearer[c], farther[c]))) << c;
    return passed;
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

// The row, with a scale that no cell of the block from this column is below.
static CfarRow screening_row(const Row *row, int column) {
    const Cfar *cfar = row->cfar;
    CfarRow own = cfar->rows[row->index];
    float least = INFINITY;
#pragma omp simd reduction(min : least)
    for (int c = column; c < column + BLOCK; c++)
        least = cfar->factors[c] < least ? cfar->factors[c] : least;
    own.scale *= least;
    return own;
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

// Cells are tested only if they pass a screen: in blocks where their windows lie inside the row, and else one by one.
static void detect_row(const Row *row, Detections found) {
    const Cfar *cfar = row->cfar;
    const CfarRule *rule = &cfar->rule;
    int columns = (int)row->cube->columns.length, reach = rule->guard + rule->train;
    int screened = columns - 2 * reach < BLOCK ? 0 : columns - 2 * reach;
    const float *power = row->map + row->index * columns + reach;
    Training training;
    training.cells = rule->cells;
    for (int slot = 0; slot < training.cells; slot++) {
        int r = cfar_training_row(&cfar->rule, row->cube, row->index, cfar->offsets[slot]);
        training.line[slot] = row->map + r * columns + reach + cfar->offsets[slot].columns;
        training.weight[slot] = cfar->rows[r].weight;
    }
    for (int done = 0; done < screened; done += BLOCK) {
        int first = done + BLOCK <= screened ? done : screened - BLOCK; // the last block overlaps the one before
        CfarRow own = screening_row(row, reach + first);
        uint32_t passed = rule->method == CFAR_OS ? screen_by_counting(rule, own, power + first, &training, first)
                                                  : screen_by_summing(rule, own, power + first, &training, first);
        for (passed &= UINT32_MAX << (done - first); passed; passed &= passed - 1)
            test_cell(row, reach + first + __builtin_ctz(passed), &found);
    }
    for (int i = 0; i < columns - screened; i++) {
        int column = i < reach ? i : i + screened;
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
        detect_row(&row, (Detections){table, capacity});
        if (noise)
            map_row(&row, noise + line * columns, threshold + line * columns);
    }
    table->count = (unsigned)min_size(table->found, capacity);
    qsort(TABLE_ROWS(table), table->count, sizeof(Detection), cell_compare);
    return OK;
}

const Implementation cfar_cpu = {.method = "direct; OS by counting", .run = run};

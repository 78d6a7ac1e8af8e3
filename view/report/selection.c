#include "view/report/selection.h"

#include "pipeline/base/numeric.h"
#include "pipeline/model/truth.h"
#include "stages/plots/plot_table.h"

#include <stdlib.h>

// To keep every CPI and channel, maps shrink by up to MILD_MERGE, or to DETAILED_CELLS. If that is not enough, fewer
// maps in detail are of more use than many coarse ones.
enum { MILD_MERGE = 4, DETAILED_CELLS = 1 << 18 };
enum { MOST_MAPS = 20000, CPIS_BEFORE_CHANNELS = 2 };
enum { USUAL_ROWS = 5000 };

// Sets the merges for maps of at most `cells`. Returns for how many pairs of CPI and channel there is then room.
static size_t merge_all(Selection *self, size_t cells, size_t bytes) {
    size_t pair_bytes = table_block_bytes(&cpi_table, 1) - BLOCK_OVERHEAD_BYTES;
    for (size_t c = 0; c < self->cube_count; c++) {
        self->merges[c] = merge_to(&self->cubes[c]->cube, cells);
        pair_bytes += map_block_bytes(&self->cubes[c]->cube, self->merges[c]);
    }
    return min_size(bytes / pair_bytes, MOST_MAPS / self->cube_count);
}

static size_t fit_maps(Selection *self, size_t pairs, size_t bytes) {
    size_t largest = 1, room = 0;
    for (size_t c = 0; c < self->cube_count; c++)
        largest = max_size(largest, cube_map_cells(&self->cubes[c]->cube));
    size_t least = min_size(divide_up(largest, MILD_MERGE), DETAILED_CELLS);
    for (size_t cells = largest;; cells = max_size(cells * 9 / 10, least)) {
        if (merge_all(self, cells, bytes) >= pairs)
            return pairs;
        if (cells == least)
            break;
    }
    for (size_t cells = DETAILED_CELLS; !room && cells; cells /= 2)
        room = merge_all(self, cells, bytes);
    return room;
}

// Spreads `count` numbers evenly over those stored, with `wanted` in the place of its nearest.
static Status spread(Numbering stored, size_t count, const int *wanted, Pool *pool, Numbering *chosen, Error *error) {
    int *numbers;
    size_t nearest = 0;
    TRY(NEW(numbers, count, pool, error));
    for (size_t i = 0; i < count; i++) {
        numbers[i] = numbering_number(stored, i * (stored.count - 1) / max_size(count - 1, 1));
        if (wanted && labs((long)numbers[i] - *wanted) < labs((long)numbers[nearest] - *wanted))
            nearest = i;
    }
    if (wanted && count)
        numbers[nearest] = *wanted;
    *chosen = (Numbering){count, numbers};
    return OK;
}

static bool includes(Numbering numbering, int number) {
    size_t index;
    return numbering_find(numbering, number, &index);
}

static int by_number(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static Numbering sort_distinct(Vector *all) {
    int *numbers = all->items;
    Numbering distinct = {0, numbers};
    if (numbers)
        qsort(numbers, all->count, sizeof *numbers, by_number);
    for (size_t i = 0; numbers && i < all->count; i++)
        if (i == 0 || numbers[i] != numbers[i - 1])
            numbers[distinct.count++] = numbers[i];
    return distinct;
}

Status selection_stored_channels(const Result *result, Pool *pool, Numbering *channels, Error *error) {
    Vector all = {0};
    for (const Numbering *stored = result->stored_channels; stored < result->stored_channels + MAX_VALUES; stored++)
        if (stored->count)
            TRY(vector_append(&all, stored->numbers, stored->count, sizeof(int), pool, error));
    *channels = sort_distinct(&all);
    return OK;
}

static const Plot *strongest_stored_plot(const Selection *self, const Result *result, Numbering channels) {
    const Plot *best = NULL;
    const Excerpt *plots = NULL;
    for (size_t t = 0; t < self->table_count; t++)
        plots = table_is(self->tables[t].type, &plot_table) ? &self->tables[t] : plots;
    for (size_t p = 0; plots && p < plots->all.count; p++) {
        const Plot *plot = row_at(table_exported(plots->type), plots->all, p);
        if ((!best || plot->snr_db > best->snr_db) && includes(result->tapped_cpis, plot->cell.cpi) &&
            includes(channels, plot->cell.channel))
            best = plot;
    }
    return best;
}

static const Value *in_largest_mode(const Result *result, const Value *value) {
    for (const Result *mode = result->modes; mode < result->modes + result->shapes.count; mode++) {
        const Value *own = &mode->plan->values[value->index];
        value = mode->stored_cpis.count && cube_map_cells(&own->cube) > cube_map_cells(&value->cube) ? own : value;
    }
    return value;
}

static Status choose_maps(Selection *self, const Result *result, size_t bytes, Pool *pool, Error *error) {
    Numbering cpis = result->tapped_cpis, channels;
    TRY(selection_stored_channels(result, pool, &channels, error));
    if (!cpis.count || !channels.count)
        return OK;
    for (const Value *value = result->plan->values; value < result->plan->values + result->plan->value_count; value++)
        if (!value->table && result_has(result, value))
            self->cubes[self->cube_count++] = in_largest_mode(result, value);
    if (!self->cube_count)
        return OK;
    size_t pairs = fit_maps(self, cpis.count * channels.count, bytes);
    size_t channel_count = min_size(channels.count, max_size(pairs / min_size(cpis.count, CPIS_BEFORE_CHANNELS), 1));
    size_t cpi_count = min_size(cpis.count, pairs / channel_count);
    const Plot *best = strongest_stored_plot(self, result, channels);
    TRY(spread(cpis, cpi_count, best ? &best->cell.cpi : NULL, pool, &self->cpis, error));
    return spread(channels, channel_count, best ? &best->cell.channel : NULL, pool, &self->channels, error);
}

typedef struct {
    size_t row;
    double strength;
    bool on_map;
} Rank;

static Rank rank_row(const Selection *self, const Excerpt *table, size_t index) {
    const TableType *type = table->type;
    const void *row = row_at(table_exported(type), table->all, index);
    const Cell *cell = row;
    double merit = type->report.merit ? type->report.merit(row) : 0;
    bool on_map = type->in_map ? includes(self->cpis, cell->cpi) && includes(self->channels, cell->channel)
                               : table->on_maps && includes(self->cpis, ((const Truth *)row)->cpi);
    return (Rank){index, isnan(merit) ? -INFINITY : merit, on_map};
}

static int by_row(const void *a, const void *b) {
    const Rank *x = a, *y = b;
    return (x->row > y->row) - (x->row < y->row);
}

static int by_merit(const void *a, const void *b) {
    const Rank *x = a, *y = b;
    if (x->on_map != y->on_map)
        return x->on_map ? -1 : 1;
    return x->strength == y->strength ? by_row(a, b) : x->strength > y->strength ? -1 : 1;
}

// Keeps the rows that lie on the page's maps before others, and of those the strongest.
static Status choose_rows(const Selection *self, Excerpt *table, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    size_t size = table_exported(table->type)->row_size, most = table->most_rows;
    Vector kept = {0};
    Rank *ranks;
    table->kept = table->all;
    if (table->all.count <= most)
        return OK;
    TRY(NEW(ranks, table->all.count, &scratch, error));
    for (size_t r = 0; r < table->all.count; r++)
        ranks[r] = rank_row(self, table, r);
    qsort(ranks, table->all.count, sizeof *ranks, by_merit);
    qsort(ranks, most, sizeof *ranks, by_row);
    for (size_t r = 0; r < most; r++)
        TRY(vector_append(&kept, (const char *)table->all.rows + ranks[r].row * size, 1, size, pool, error));
    table->kept = (Rows){kept.items, kept.count};
    return OK;
}

static Status read_tables(Selection *self, const Result *result, Pool *pool, Error *error) {
    const Plan *plan = result->plan;
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
        if (!value->table || result_last_table(result, value->table) != value)
            continue;
        Excerpt *table = &self->tables[self->table_count++];
        *table = (Excerpt){value->table, .on_maps = value->table->in_map};
        TRY(result_exported_table(result, value, pool, &table->all, error));
    }
    self->tables[self->table_count++] = (Excerpt){&truth_table, result->truth, .on_maps = true};
    return OK;
}

// No table takes more than half of the bytes that are left. Returns those that it takes.
static size_t limit_rows(Excerpt *table, size_t bytes) {
    const TableType *type = table_exported(table->type);
    table->most_rows =
        min_size(table->all.count, table->type->report.most_rows ? table->type->report.most_rows : USUAL_ROWS);
    while (table->most_rows && table_block_bytes(type, table->most_rows) > bytes / 2)
        table->most_rows /= 2;
    return min_size(table_block_bytes(type, table->most_rows), bytes);
}

static Status describe_cpis(Selection *self, const Result *result, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    Vector numbers = {0}, described = {0};
    if (self->cpis.count)
        TRY(vector_append(&numbers, self->cpis.numbers, self->cpis.count, sizeof(int), &scratch, error));
    for (const Excerpt *table = self->tables; table < self->tables + self->table_count; table++) {
        const TableType *type = table_exported(table->type);
        const Column *column = table_column(type, "cpi");
        for (size_t r = 0; column && r < table->kept.count; r++) {
            int number = (int)column_value(column, row_at(type, table->kept, r));
            if (includes(result->processed_cpis, number))
                TRY(vector_append(&numbers, &number, 1, sizeof number, &scratch, error));
        }
    }
    Numbering distinct = sort_distinct(&numbers);
    for (size_t c = 0; c < distinct.count; c++) {
        Cpi cpi = result_cpi(result, numbering_number(distinct, c));
        TRY(vector_append(&described, &cpi, 1, sizeof cpi, pool, error));
    }
    self->described = (Rows){described.items, described.count};
    return OK;
}

Status selection_make(const Result *result, size_t bytes, Pool *pool, Selection *self, Error *error) {
    *self = (Selection){0};
    TRY(read_tables(self, result, pool, error));
    size_t rows = 0;
    for (size_t t = 0; t < self->table_count; t++) {
        bytes -= limit_rows(&self->tables[t], bytes);
        rows += self->tables[t].most_rows;
    }
    bytes -= min_size(table_block_bytes(&cpi_table, min_size(rows, result->processed_cpis.count)), bytes);
    TRY(choose_maps(self, result, bytes, pool, error));
    for (size_t t = 0; t < self->table_count; t++)
        TRY(choose_rows(self, &self->tables[t], pool, error));
    return describe_cpis(self, result, pool, error);
}

#include "pipeline/engine/label.h"

#include "pipeline/model/source.h"

enum {
    ROWS_WORTH_THREADS = 1024, // a pass over fewer is over before threads have woken
    PIECE_ROWS = 128,          // that stay in a core's cache from one step to the next
};

static void widen_rows(const TableType *type, const TableHeader *narrow, size_t first, size_t count, char *rows) {
    const char *from = (const char *)(narrow + 1) + first * type->device_row_size;
    memset(rows, 0, count * type->row_size);
    for (size_t r = 0; r < count; r++)
        memcpy(rows + r * type->row_size, from + r * type->device_row_size, type->device_row_size);
}

void table_widen(const TableType *type, const TableHeader *narrow, TableHeader *wide) {
    *wide = *narrow;
    widen_rows(type, narrow, 0, narrow->count, TABLE_ROWS(wide));
}

static void label_rows(const Batch *batch, const Value *value, const TableHeader *narrow, size_t first, size_t count) {
    const Stage *stage = value->producer;
    size_t row_size = value->table->row_size;
    char *rows = (char *)TABLE_ROWS(batch->data[value->index]) + first * row_size;
    Numbering channels = cube_channels(&value->cube);
    if (narrow)
        widen_rows(value->table, narrow, first, count, rows);
    for (size_t r = 0; r < count; r++) {
        Cell *cell = (Cell *)(rows + r * row_size);
        cell->cpi = batch->cpi[cell->cpi].number;
        cell->channel = numbering_number(channels, (size_t)cell->channel);
    }
    if (stage && stage->type->finish)
        stage->type->finish(stage, cpis_of_batch(batch),
                            table_rows(stage->in[0]->table ? batch->data[stage->in[0]->index] : NULL), rows, count);
}

static void label_table(const Batch *batch, const Value *value, const TableHeader *narrow) {
    TableHeader *header = batch->data[value->index];
    if (narrow)
        *header = *narrow;
    if (header->count <= ROWS_WORTH_THREADS) {
        label_rows(batch, value, narrow, 0, header->count);
        return;
    }
#pragma omp parallel for schedule(guided)
    for (size_t first = 0; first < header->count; first += PIECE_ROWS)
        label_rows(batch, value, narrow, first, min_size(PIECE_ROWS, header->count - first));
}

void batch_label_from(const Batch *batch, const TableHeader *const *narrow) {
    const Plan *plan = batch->schedule->plan;
    for (size_t o = 0; o < batch->overflow_count; o++)
        batch->overflows[o].cpi = batch->cpi[batch->overflows[o].cpi].number;
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++)
        if (value->table && batch->data[value->index])
            label_table(batch, value, narrow[value->index]);
}

void batch_label(const Batch *batch) {
    batch_label_from(batch, (const TableHeader *[MAX_VALUES]){0});
}

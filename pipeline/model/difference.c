#include "pipeline/model/difference.h"

#include "pipeline/base/numeric.h"

void difference_record(Difference *difference, const TableType *type, const void *row, int only_in, bool borderline,
                       const char *why) {
    difference->borderline += borderline;
    difference->mismatched += !borderline;
    difference->failed |= !borderline;
    size_t place = difference->finding_count;
    if (place < MAX_FINDINGS)
        difference->finding_count++;
    else if (!borderline)
        for (size_t f = 0; f < MAX_FINDINGS; f++)
            place = difference->findings[f].borderline ? f : place;
    if (place == MAX_FINDINGS)
        return;
    Finding *finding = &difference->findings[place];
    TableKey key = table_key(type);
    *finding = (Finding){.only_in = only_in, .borderline = borderline};
    for (size_t k = 0; k < key.count; k++)
        finding->key[k] = column_value(key.columns[k], row);
    snprintf(finding->why, sizeof finding->why, "%s", why);
}

static bool column_agrees(const Column *column, const void *const row[VERSIONS]) {
    double tested = column_value(column, row[TESTED]), reference = column_value(column, row[REFERENCE]);
    if (!isfinite(tested) || !isfinite(reference))
        return tested == reference || (isnan(tested) && isnan(reference));
    double error = column->tolerance.period ? fold(tested - reference, column->tolerance.period) : tested - reference;
    return fabs(error) <= column->tolerance.absolute + column->tolerance.relative * fabs(reference);
}

// Keys that agree to within their tolerances are the same.
static int merge_order(const RowMerge *merge) {
    if (merge->type->in_map)
        return cell_compare(merge->row[0], merge->row[1]);
    for (size_t k = 0; k < merge->key.count; k++) {
        const Column *column = merge->key.columns[k];
        if (!column_agrees(column, merge->row))
            return column_value(column, merge->row[0]) < column_value(column, merge->row[1]) ? -1 : 1;
    }
    return 0;
}

RowMerge merge_start(const TableType *type, const Rows tables[VERSIONS]) {
    return (RowMerge){type, tables, table_key(type)};
}

bool merge_next(RowMerge *merge) {
    for (int v = 0; v < VERSIONS; v++)
        merge->row[v] =
            merge->next[v] < merge->tables[v].count ? row_at(merge->type, merge->tables[v], merge->next[v]) : NULL;
    int order = merge->row[0] && merge->row[1] ? merge_order(merge) : 0;
    if (order)
        merge->row[order < 0] = NULL;
    for (int v = 0; v < VERSIONS; v++)
        merge->next[v] += merge->row[v] != NULL;
    return merge->row[0] || merge->row[1];
}

bool merge_next_in_both(RowMerge *merge, Difference *difference) {
    while (merge_next(merge)) {
        if (merge->row[TESTED] && merge->row[REFERENCE])
            return true;
        int version = merge->row[TESTED] ? TESTED : REFERENCE;
        difference_record(difference, merge->type, merge->row[version], version, false, "has no counterpart");
    }
    return false;
}

static void compare_by_columns(const TablePair *pair, Difference *difference) {
    const TableType *type = pair->value->table;
    for (RowMerge merge = merge_start(type, pair->rows); merge_next_in_both(&merge, difference);) {
        const Column *column = type->columns;
        while (column->name && column_agrees(column, merge.row))
            column++;
        if (column->name) {
            Error why;
            error_set(&why, "%s differs", column->name);
            difference_record(difference, type, merge.row[REFERENCE], NO_CHOICE, false, why.message);
        }
    }
}

void difference_add_table(Difference *difference, const Value *value, const Rows rows[VERSIONS],
                          const Rows inputs[VERSIONS], TableTolerance tolerance) {
    TablePair pair = {value_origin(value), .tolerance = tolerance, .judged = value};
    for (int v = 0; v < VERSIONS; v++) {
        pair.rows[v] = rows[v];
        pair.inputs[v] = inputs ? inputs[v] : (Rows){0};
        difference->rows[v] += rows[v].count;
    }
    (value->table->compare ? value->table->compare : compare_by_columns)(&pair, difference);
}

// Tables: rows of one struct, described so fully that files, `compare`, the terminal and the report need not know it.
#pragma once

#include "kernels/records.h"
#include "pipeline/base/pool.h"

#include <stdbool.h>
#include <stddef.h>

enum { MAX_COLUMNS = 32, MAX_KEY_COLUMNS = 4 };

typedef enum { COLUMN_INT32, COLUMN_FLOAT32, COLUMN_FLOAT64 } ColumnType;

typedef struct {
    const char *name;
    size_t offset;
    ColumnType type;
    const char *unit; // NULL for a pure number
    const char *meaning;
    struct {
        int width, decimals;
        bool significant;    // `decimals` counts significant digits
    } shown;                 // in the terminal, unless the width is 0
    const char *const *bits; // what each bit of a column of flags means; ends with NULL
    const double *if_absent; // its value where a file lacks the column; NULL if every file must have it
    // Two values agree if they differ by no more than the sum of the first two, or by whole periods more than that.
    struct {
        double absolute, relative, period;
    } tolerance;
} Column;

// Starts the Column that is named after a field of the struct `Row`.
#define COLUMN(Row, field, kind) .name = #field, .offset = offsetof(Row, field), .type = COLUMN_##kind

// For `if_absent`.
extern const double absent_nan, absent_zero;

// The rows of a table, wherever they are kept.
typedef struct {
    const void *rows;
    size_t count;
} Rows;

typedef struct Value Value;
typedef struct Cpis Cpis;
typedef struct Difference Difference;
typedef struct TablePair TablePair;
typedef struct Listing Listing;
typedef struct TableInput TableInput;

// Only the first four members are needed. The rows of a stage that runs on batches start with a Cell, by which the
// engine numbers them; it need not be among the columns. Other rows are any struct.
typedef struct TableType TableType;
struct TableType {
    const char *name; // in a result file and in messages
    size_t row_size;
    const Column *columns;            // ends with a column that has no name
    const char *key[MAX_KEY_COLUMNS]; // the columns that rows are sorted by, and known by
    bool in_map;                      // the key is a Cell of the value's cube

    size_t device_row_size; // if a device holds only the start of each row, and `finish` derives the rest

    const TableType *other_form; // of the same name and struct, with other columns, which a stage's `plan` may choose
    size_t least_csv_columns;    // that any release has written, if columns have been added since

    // Columns that follow from the others are added only for files and callers, so that no device handles them.
    struct {
        const TableType *type; // whose rows start with this type's
        void (*fill)(const Value *value, Cpis cpis, void *row);
    } exported;

    // Rules in place of the columns' tolerances. See difference.h.
    void (*compare)(const TablePair *pair, Difference *difference);
    // Words for the row with this key, in place of "CPI 3, track 7".
    void (*describe_key)(const double key[MAX_KEY_COLUMNS], Error *text);
    // Adjusts what the terminal shows. See listing.h.
    void (*list)(const Value *value, Listing *listing);
    // How a file of such rows becomes a chain's input. See table_input.h.
    const TableInput *input;

    // What a report keeps of a long table: by default the first 5000 rows.
    struct {
        size_t most_rows;
        double (*merit)(const void *row);
        const char *best; // the rows of most merit, in words
    } report;
};

// Whether they are forms of one table. Either may be NULL.
bool table_is(const TableType *type, const TableType *other);

size_t table_column_count(const TableType *type);

// NULL if it has none of that name.
const Column *table_column(const TableType *type, const char *name);

double column_value(const Column *column, const void *row);
void column_set(const Column *column, void *row, double value);

// The key's columns, looked up once.
typedef struct {
    const Column *columns[MAX_KEY_COLUMNS];
    size_t count;
} TableKey;

TableKey table_key(const TableType *type);

// The type that files and callers get.
const TableType *table_exported(const TableType *type);

// Appends the meaning of each flag that is set, after `separator`.
void row_describe_flags(const TableType *type, const void *row, const char *separator, Error *text);

// The rows of a table buffer.
#define TABLE_ROWS(header) ((void *)((TableHeader *)(header) + 1))

static inline const void *row_at(const TableType *type, Rows rows, size_t index) {
    return (const char *)rows.rows + index * type->row_size;
}

static inline Rows table_rows(const TableHeader *header) {
    return header ? (Rows){header + 1, header->count} : (Rows){0};
}

// Of sorted rows that start with a Cell, those whose cells are from `first` to `last`. With none, `rows` is NULL.
Rows rows_between(Rows rows, const TableType *type, Cell first, Cell last);
Rows rows_of_cpi(Rows rows, const TableType *type, int cpi);
Rows rows_of_map(Rows rows, const TableType *type, int cpi, int channel);

// The rows of CPIs `first` to `last`, in a table whose rows start with their CPI's number and are in its order.
Rows rows_of_cpis(Rows rows, const TableType *type, int first, int last);

// Orders rows that start with a Cell, for qsort and bsearch.
int cell_compare(const void *a, const void *b);

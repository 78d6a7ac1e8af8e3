// Columns of numbers, by name, from a user's table: a compound HDF5 dataset, or a CSV file with a heading.
#pragma once

#include "pipeline/pool.h"

#include <stdint.h>

enum { MAX_COLUMNS = 16 };

typedef struct {
    size_t rows;
    double *values[MAX_COLUMNS]; // in the order asked for; NULL for one that the table lacks
    size_t *lines;               // of a CSV file's rows; NULL for HDF5
} Columns;

// `names` ends with NULL. The table's other columns may hold anything.
Status columns_from_hdf5(int64_t file, const char *dataset, const char *const *names, Pool *pool, Columns *columns,
                         Error *error);

// An empty field is NAN. Blank lines, and those that start with #, are skipped.
Status columns_from_csv(const char *path, const char *const *names, Pool *pool, Columns *columns, Error *error);

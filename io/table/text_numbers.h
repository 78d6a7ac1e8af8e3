// All the columns of numbers in a table of text, which need have no heading.
#pragma once

#include "io/table/columns.h"

typedef struct {
    size_t rows, columns; // of numbers: columns of other text, and empty ones, are left out
    bool is_complex;      // the fields are like 1+2j, and each has two values
    double *values;       // row after row; NAN for an empty field
    const char **names;   // NULL without a heading
    Error warning;        // of lines that were passed over; usually empty
} TextNumbers;

// `text` ends with a zero byte. There are no rows if it is not such a table.
Status text_numbers_read(const char *text, Pool *pool, TextNumbers *table, Error *error);

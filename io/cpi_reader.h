// Picks the samples of a CPI out of an array, as rows of (channel, pulse). They go straight from the file to their
// place where the layout allows.
#pragma once

#include "io/layout.h"

// Memory that is kept from one CPI to the next, and replaced when it proves too small.
typedef struct {
    Pool pool;
    void *data;
    size_t bytes;
} Staging;

Status staging_reserve(Staging *staging, size_t bytes, Error *error);

typedef struct {
    const Layout *layout;
    Array *array;
    size_t cpi; // from the first of this array
    Numbering channels;
    size_t margin; // samples added to either end of each row; those beyond the array's ends are left as they were
} CpiRequest;

Status cpi_read(const CpiRequest *request, Staging *staging, void *rows, Error *error);

// The part of a pulse's row, margins included, that lies within the array.
typedef struct {
    long start; // of the whole row, along the sample axis
    size_t first, end;
} RowExtent;

RowExtent cpi_row_extent(const CpiRequest *request, size_t pulse);

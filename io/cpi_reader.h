// Reads CPIs of (channel, pulse, sample) from the arrays that layouts describe.
#pragma once

#include "io/layout.h"
#include "pipeline/pool.h"

typedef struct {
    const Cube *cube;
    Pool *pool;
    char *staging; // a box in the file's order, if that is not ours
    size_t staging_bytes;
} CpiReader;

// `cpi` counts from the first of this array.
Status cpi_read(CpiReader *reader, const Layout *layout, Array *array, size_t cpi, void *data, Error *error);

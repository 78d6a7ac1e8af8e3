// What the latest call has made, and the caller's views of it.
#pragma once

#include "api/radarchain.h"
#include "config/chain.h"
#include "io/result/result.h"
#include "pipeline/engine/executor.h"

enum { EXTRA_TABLES = 3 }; // beside those of the plan: overflows, CPIs and truth

// The cube points to the axes.
typedef struct {
    rc_cube cube;
    rc_axis rows, columns;
} CubeView;

// Without CPIs or data.
void cube_view_describe(const Cube *cube, CubeView *view);

rc_cpi cpi_view(const Cpi *cpi);

// A table, or one mode's CPIs of a cube.
typedef struct {
    const Value *value;
    size_t mode;
    const char *name;
    Vector bytes;
    rc_column *columns; // of a table; ends with one that has no name
    CubeView view;
    Vector cpi_numbers, azimuth_offsets_m;
} Output;

typedef struct {
    Output *items;
    size_t count;
    Vector plots, cpis; // of rc_plot and of rc_cpi
    Value truth;        // has no table unless the input is simulated
    Rows truth_rows;
    Pool *pool;
} Results;

Status results_create(const Chain *chain, ValueSet wanted, Pool *pool, Results *results, Error *error);

// Empties the results, and keeps their memory for the next call.
void results_clear(Results *results);

Status results_append(Results *self, const Batch *batch, Error *error);

// Gives the table of truth its rows, if there is one.
Status results_append_truth(Results *self, Error *error);

// All that a planned result file holds, but for its cubes' data.
Status results_read(const Result *file, Pool *pool, Results *results, Error *error);

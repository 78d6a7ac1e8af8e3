#include "stages/cfar/window_noise.h"

#include <stdlib.h>

double complex window_covariance(const WindowNoise *window, size_t a, size_t b) {
    size_t width = window->columns.size;
    return window->rows.items[a / width * window->rows.size + b / width] *
           window->columns.items[a % width * width + b % width];
}

static int ascending(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static int column_of_slot(const Cfar *cfar, const RangeNoise *noise, int column, int slot) {
    return column == INTERIOR_COLUMN
               ? column + cfar->offsets[slot].columns
               : cfar_training_column(&cfar->rule, (int)noise->columns, column, cfar->offsets[slot]);
}

// The grid has each column that the tested cell or a training cell lies in. Returns their number.
static size_t list_columns(const Cfar *cfar, const RangeNoise *noise, int column, int *columns) {
    size_t cells = (size_t)cfar->rule.cells, width = 1;
    for (size_t slot = 0; slot < cells; slot++)
        columns[slot] = column_of_slot(cfar, noise, column, (int)slot);
    columns[cells] = column;
    qsort(columns, cells + 1, sizeof *columns, ascending);
    for (size_t i = 1; i <= cells; i++)
        if (columns[i] != columns[width - 1])
            columns[width++] = columns[i];
    return width;
}

static size_t place_of(const WindowNoise *window, const int *columns, int row, int column) {
    const int *found = bsearch(&column, columns, window->columns.size, sizeof column, ascending);
    return (size_t)((int)window->rows.size / 2 + row) * window->columns.size + (size_t)(found - columns);
}

Status window_noise(const Cfar *cfar, Background background, int column, Pool *pool, WindowNoise *window,
                    Error *error) {
    RangeNoise noise = *background.range;
    int *columns;
    TRY(NEW(columns, (size_t)cfar->rule.cells + 1, pool, error));
    size_t width = list_columns(cfar, &noise, column, columns);
    *window = (WindowNoise){cfar, background.rows, {width}, .rough = column != INTERIOR_COLUMN};
    TRY(NEW(window->places, (size_t)cfar->rule.cells, pool, error));
    TRY(NEW(window->columns.items, width * width, pool, error));
    for (int slot = 0; slot < cfar->rule.cells; slot++)
        window->places[slot] =
            place_of(window, columns, cfar->offsets[slot].rows, column_of_slot(cfar, &noise, column, slot));
    window->tested = place_of(window, columns, 0, column);
    if (column == INTERIOR_COLUMN)
        noise = (RangeNoise){noise.columns, noise.whole};
    TRY(range_noise_covariance(&noise, columns, width, window->columns.items, error));
    double power = creal(window->columns.items[window->tested % width * (width + 1)]);
    for (size_t i = 0; i < width * width; i++)
        window->columns.items[i] /= power;
    return OK;
}

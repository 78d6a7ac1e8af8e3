#include "stages/taper.h"

#include <gsl/gsl_interp.h>
#include <stdlib.h>

#define SAME_COLUMN 0.05 // of the mean step in x, within which elements differ only by the rounding of their positions

static int ascending(const void *one, const void *other) {
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

Status taper_design(Window *window, const AntennaArray *array, Pool *pool, double **taper, Error *error) {
    double *columns_x, *points, energy = 0;
    size_t columns = 1;
    TRY(NEW(columns_x, array->count, pool, error));
    TRY(NEW(*taper, array->count, pool, error));
    for (size_t c = 0; c < array->count; c++)
        columns_x[c] = array->elements[c].x;
    qsort(columns_x, array->count, sizeof *columns_x, ascending);
    double same_column = SAME_COLUMN * (columns_x[array->count - 1] - columns_x[0]) / (double)array->count;
    for (size_t c = 1; c < array->count; c++)
        if (columns_x[c] > columns_x[columns - 1] + same_column)
            columns_x[columns++] = columns_x[c];
    TRY(window_design(window, columns, pool, &points, error));
    for (size_t c = 0; c < array->count; c++) {
        (*taper)[c] = points[gsl_interp_bsearch(columns_x, array->elements[c].x, 0, columns)];
        energy += (*taper)[c] * (*taper)[c];
    }
    if (!(energy > 0))
        return FAIL(error, ".window: is zero at every element");
    for (size_t c = 0; c < array->count; c++)
        (*taper)[c] /= sqrt(energy);
    return OK;
}

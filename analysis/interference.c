#include "analysis/interference.h"

#include "pipeline/model/noise.h"

#include <gsl/gsl_eigen.h>
#include <gsl/gsl_sort_vector_double.h>

#define NOTABLE_DB 10.0
#define MEASURABLE_DB 65.0 // the correlation is rounded

// The largest eigenvalue of the channels' correlation, over their lower quartile.
static Status measure(Matrix correlation, Pool *pool, double *level_db, Error *error) {
    size_t n = correlation.rows;
    double complex *copy;
    double *values;
    TRY(NEW(copy, n * n, pool, error));
    TRY(NEW(values, n, pool, error));
    memcpy(copy, correlation.items, n * n * sizeof *copy);
    gsl_matrix_complex matrix = gsl_matrix_complex_view_array((double *)copy, n, n).matrix;
    gsl_vector vector = gsl_vector_view_array(values, n).vector;
    gsl_eigen_herm_workspace *workspace = gsl_eigen_herm_alloc(n);
    gsl_eigen_herm(&matrix, &vector, workspace);
    gsl_eigen_herm_free(workspace);
    gsl_sort_vector(&vector);
    *level_db = decibels(values[n - 1] / fmax(values[(n - 1) / 4], 0));
    return OK;
}

Status interference_describe(const Cube *cube, double *level_db, Error *words, Error *error) {
    SCOPED Pool scratch = {0};
    Matrix correlation = noise_recorded(cube)->channel_correlation;
    *level_db = 0;
    if (correlation.rows > 1)
        TRY(measure(correlation, &scratch, level_db, error));
    if (*level_db >= NOTABLE_DB)
        error_append(words, "channels share interference, as from a jammer, %s%.0f dB over the noise in a beam",
                     *level_db > MEASURABLE_DB ? "at least " : "", fmin(*level_db, MEASURABLE_DB));
    return OK;
}

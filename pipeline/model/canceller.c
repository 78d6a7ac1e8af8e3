#include "pipeline/model/canceller.h"

#include <gsl/gsl_linalg.h>
#include <string.h>

enum { TRAINING_CELLS = 2048 };
#define LOADING 1e-11 // of the strongest channel's power, for channels that are dead or are copies

// The lower triangle of the sum of x x^H, over cells that are spread through the map.
static void sum_products(const Cube *cube, const float complex *cpi, double complex *sums) {
    size_t n = cube->channels, cells = cube_map_cells(cube), step = cells / TRAINING_CELLS | 1;
    for (size_t a = 0; a < n; a++)
        for (size_t b = 0; b <= a; b++)
            for (size_t i = 0; i < cells; i += step)
                sums[a * n + b] += cpi[a * cells + i] * conj(cpi[b * cells + i]);
}

// w = R^-1 e, scaled to leave the channel that e picks with a weight of 1.
Status canceller_residual(const Cube *cube, const float complex *cpi, float complex *residual, Error *error) {
    SCOPED Pool scratch = {0};
    size_t n = cube->channels, cells = cube_map_cells(cube), strongest = 0;
    double complex *sums, *weights;
    TRY(NEW(sums, n * n, &scratch, error));
    TRY(NEW(weights, n, &scratch, error));
    sum_products(cube, cpi, sums);
    for (size_t c = 1; c < n; c++)
        strongest = creal(sums[c * (n + 1)]) > creal(sums[strongest * (n + 1)]) ? c : strongest;
    double power = creal(sums[strongest * (n + 1)]);
    for (size_t c = 0; c < n; c++)
        sums[c * (n + 1)] += power > 0 ? LOADING * power : 1;
    weights[strongest] = 1;
    gsl_matrix_complex matrix = gsl_matrix_complex_view_array((double *)sums, n, n).matrix;
    gsl_vector_complex vector = gsl_vector_complex_view_array((double *)weights, n).vector;
    gsl_linalg_complex_cholesky_decomp(&matrix);
    gsl_linalg_complex_cholesky_svx(&matrix, &vector);

    memset(residual, 0, cells * sizeof *residual);
    for (size_t c = 0; c < n; c++) {
        float complex weight = (float complex)conj(weights[c] / weights[strongest]);
        for (size_t i = 0; i < cells; i++)
            residual[i] += weight * cpi[c * cells + i];
    }
    return OK;
}

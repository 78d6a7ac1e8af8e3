// A Doppler window makes the noise of neighbouring rows alike. Each neighbour therefore enters a snapshot less what it
// shares with the rows before it, and at the own row's noise power. It is then one more set of channels with white
// noise, and where there is nothing to cancel a beam keeps the Doppler filter that `mtd` gave it.
#include "pipeline/model/noise.h"
#include "stages/stap/stap.h"

#include <gsl/gsl_linalg.h>

// Zero padding makes rows nearly dependent, and a notch can leave one no noise at all.
#define LEAST_OWN_SHARE 1e-4
#define LEAST_GAIN 1e-10

static Status row_covariance(const Stage *stage, size_t row, double complex *covariance, Error *error) {
    SCOPED Pool scratch = {0};
    const Stap *self = stage->settings;
    size_t parts = stap_parts(self), pulses = stage->in[0]->cube.cpi_pulses;
    double complex *weights;
    TRY(NEW(weights, parts * pulses, &scratch, error));
    for (unsigned a = 0; a < parts; a++) {
        TRY(noise_row_weights(stage->in[0], stap_row_of(self->rule, (unsigned)row, a), weights + a * pulses, error));
        for (size_t b = 0; b <= a; b++) {
            double complex sum = 0;
            for (size_t p = 0; p < pulses; p++)
                sum += weights[a * pulses + p] * conj(weights[b * pulses + p]);
            covariance[a * parts + b] = a == b ? creal(sum) * (1 + LEAST_OWN_SHARE) + LEAST_GAIN : sum;
        }
    }
    return OK;
}

// With the rows' covariance as L L^H, the matrix is L[0][0] L^-1, which leaves the own row as it is.
Status stap_plan_neighbours(const Stage *stage, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    Stap *self = stage->settings;
    size_t parts = stap_parts(self);
    double complex *factor;
    TRY(NEW(factor, parts * parts, &scratch, error));
    TRY(NEW(self->decorrelation, self->rule.rows * parts * parts, pool, error));
    gsl_matrix_complex matrix = gsl_matrix_complex_view_array((double *)factor, parts, parts).matrix;
    for (size_t row = 0; row < self->rule.rows; row++) {
        TRY(row_covariance(stage, row, factor, error));
        gsl_linalg_complex_cholesky_decomp(&matrix);
        double own = creal(factor[0]);
        gsl_linalg_complex_tri_invert(CblasLower, CblasNonUnit, &matrix);
        for (size_t a = 0; a < parts; a++)
            for (size_t b = 0; b <= a; b++)
                self->decorrelation[(row * parts + a) * parts + b] = (float complex)(own * factor[a * parts + b]);
    }
    return OK;
}

// CA has a false alarm when the quadratic form |x0|^2 - scale * mean |xi|^2 is positive. In whitened variables that is
// a sum of independent exponentials weighted by the form's eigenvalues, of which one is positive.
#include "stages/cfar/calibration.h"

#include <gsl/gsl_eigen.h>
#include <string.h>

#define NEGLIGIBLE_SHARE 0.005

// The training cells, in the basis where what x0 does not predict of them is uncorrelated: cell j is
// leak[j] * x0 + sqrt(variance[j]) * z[j].
typedef struct {
    const Cfar *cfar;
    size_t cells;
    double *leak, *variance;
    double *form, *eigenvalues;
    long double *power_sums, *terms;
    gsl_eigen_symm_workspace *workspace;
} Form;

static void find_eigenvalues(Form *self, double scale) {
    size_t n = self->cells + 1;
    double share = scale / (double)self->cells;
    memset(self->form, 0, n * n * sizeof *self->form);
    self->form[0] = 1;
    for (size_t j = 0; j < self->cells; j++) {
        self->form[0] -= share * self->leak[j] * self->leak[j];
        self->form[j + 1] = self->form[(j + 1) * n] = -share * self->leak[j] * sqrt(self->variance[j]);
        self->form[(j + 1) * (n + 1)] = -share * self->variance[j];
    }
    gsl_matrix_view form = gsl_matrix_view_array(self->form, n, n);
    gsl_vector_view eigenvalues = gsl_vector_view_array(self->eigenvalues, n);
    gsl_eigen_symm(&form.matrix, &eigenvalues.vector, self->workspace);
}

// With positive eigenvalue p and the others -v, one look gives the product of p / (p + v). With M looks, that to the
// power M is multiplied by the first M terms of the series in t of the product of (1 - t v / (p + v))^-M.
static double probability(Form *self, double scale) {
    size_t looks = self->cfar->looks;
    double positive = 0, log_product = 0;
    find_eigenvalues(self, scale);
    for (size_t j = 0; j <= self->cells; j++)
        positive = fmax(positive, self->eigenvalues[j]);
    if (positive <= 0)
        return 0;
    memset(self->power_sums, 0, looks * sizeof *self->power_sums);
    for (size_t j = 0; j <= self->cells; j++) {
        double v = fmax(-self->eigenvalues[j], 0);
        log_product -= log1p(v / positive);
        for (size_t k = 1; k < looks; k++)
            self->power_sums[k] += pow(v / (positive + v), (double)k);
    }
    long double series = self->terms[0] = 1;
    for (size_t m = 1; m < looks; m++) {
        self->terms[m] = 0;
        for (size_t k = 1; k <= m; k++)
            self->terms[m] += self->power_sums[k] * self->terms[m - k] * (long double)looks / (long double)m;
        series += self->terms[m];
    }
    return exp((double)looks * log_product + (double)logl(series));
}

static Status diagonalise(const WindowNoise *window, const size_t *places, Form *self, Pool *pool, Error *error) {
    size_t n = self->cells, centre = window_centre(window);
    Covariance residual = {n};
    double complex *predicted, *basis;
    TRY(NEW(predicted, n, pool, error));
    TRY(NEW(residual.items, n * n, pool, error));
    for (size_t i = 0; i < n; i++)
        predicted[i] = window_covariance(window, places[i], centre);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            residual.items[i * n + j] =
                window_covariance(window, places[i], places[j]) - predicted[i] * conj(predicted[j]);
    TRY(eigen_decompose(residual, pool, &self->variance, &basis, error));
    TRY(NEW(self->leak, n, pool, error));
    for (size_t j = 0; j < n; j++) {
        double complex leak = 0;
        for (size_t i = 0; i < n; i++)
            leak += conj(basis[i * n + j]) * predicted[i];
        self->leak[j] = cabs(leak);
    }
    return OK;
}

static void free_workspace(void *workspace) {
    gsl_eigen_symm_free(workspace);
}

static Status make_form(const WindowNoise *window, const size_t *places, size_t cells, Pool *pool, Form *form,
                        Error *error) {
    *form = (Form){window->cfar, cells};
    TRY(diagonalise(window, places, form, pool, error));
    TRY(NEW(form->form, (cells + 1) * (cells + 1), pool, error));
    TRY(NEW(form->eigenvalues, cells + 1, pool, error));
    TRY(NEW(form->power_sums, form->cfar->looks, pool, error));
    TRY(NEW(form->terms, form->cfar->looks, pool, error));
    form->workspace = gsl_eigen_symm_alloc(cells + 1);
    return form->workspace ? pool_hold(pool, form->workspace, free_workspace, error) : FAIL(error, "out of memory");
}

// CA on the whole window, or on each half of it.
typedef struct {
    Form forms[2];
    size_t count;
    double total; // wanted of their probabilities
} Averages;

static double excess(void *context, double scale) {
    Averages *self = context;
    double total = 0;
    for (size_t f = 0; f < self->count; f++)
        total += probability(&self->forms[f], scale);
    return log(total / self->total);
}

// SO has an alarm when either half does. That is the sum of the halves' probabilities, less that of both at once, which
// is GO's. Only this small share is simulated, and it changes little with the scale.
Status exact_scale(const WindowNoise *window, double *scale, Error *error) {
    SCOPED Pool scratch = {0};
    const Cfar *cfar = window->cfar;
    Averages averages = {.count = cfar->rule.method == CFAR_SO ? 2 : 1, .total = cfar->pfa};
    size_t cells = (size_t)cfar->rule.cells / averages.count;
    for (size_t f = 0; f < averages.count; f++)
        TRY(make_form(window, window->places + f * cells, cells, &scratch, &averages.forms[f], error));
    *scale = solve_falling(excess, &averages, 1 - log(cfar->pfa) / (double)cfar->looks, 1e-7);
    if (cfar->rule.method == CFAR_CA)
        return OK;

    Cfar greatest = *cfar;
    greatest.rule.method = CFAR_GO;
    Operating both = {*scale, NEGLIGIBLE_SHARE * cfar->pfa};
    TRY(simulate_alarms(&(WindowNoise){&greatest, window->rows, window->columns, window->places}, 1, &both, error));
    averages.total /= 1 - fmin(both.pfa / cfar->pfa, 0.5);
    *scale = solve_falling(excess, &averages, *scale, 1e-7);
    return OK;
}

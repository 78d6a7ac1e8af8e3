// The scale of each Doppler row under a 2-D window. Near a clutter notch, a row's noise is mostly leakage from its
// neighbours, and so is more alike from row to row. Rows are sorted into kinds, of which a long CPI has dozens. A
// kind's scale follows smoothly from two numbers: how alike its training cells are, and how like the tested cell. So a
// few kinds that differ most are calibrated, with more until a spline through them foretells the next.
#include "stages/cfar/row_scales.h"

#include "stages/cfar/calibration.h"

#include <gsl/gsl_multifit.h>
#include <string.h>

#define LIKE_CORRELATION 0.005 // rows whose windows differ by less are of one kind
#define TOLERATED_ERROR 0.15   // in the logarithm of the rate, in which two calibrations differ by about 0.07
enum { FIRST_KNOTS = 6, FURTHER_KNOTS = 2, PLANE_TERMS = 3 };

typedef struct {
    Covariance rows;
    size_t members;
    double likeness[2]; // mean squared correlations, among training cells and with the tested one; scaled to span 1
    double distance;    // its window's difference from the most like knot's; negative in a knot
    double foretold;    // the spline's scale
    Calibration found;
    Status status;
    Error error;
} Kind;

typedef struct {
    const Cfar *cfar;
    const RangeNoise *range;
    Kind *kinds, **knots; // the latter are those that are calibrated
    size_t count, knot_count;
} Kinds;

// The most that two windows' correlations differ by, or at least `enough`. A window and its mirror image in Doppler
// need the same scale.
static double difference(Covariance a, Covariance b, double enough) {
    double straight = 0, mirrored = 0;
    for (size_t i = 0, count = a.size * a.size; i < count && fmin(straight, mirrored) < enough; i++) {
        straight = fmax(straight, fabs(cabs(a.items[i]) - cabs(b.items[i])));
        mirrored = fmax(mirrored, fabs(cabs(a.items[i]) - cabs(b.items[count - 1 - i])));
    }
    return fmin(straight, mirrored);
}

// `kind_of` stays NULL for a row that is not tested. Each row's window is that of the row before, moved on by one.
static Status sort_rows(Kinds *self, const RowNoise *noise, Kind **kind_of, Pool *pool, Error *error) {
    size_t reach = (size_t)self->cfar->rule.doppler_guard + (size_t)self->cfar->rule.doppler_train;
    Covariance window;
    TRY(row_covariance(noise, 0, reach, pool, &window, error));
    for (size_t row = 0; row < noise->cube->rows.length; row_covariance_advance(noise, ++row, window)) {
        if (isinf(self->cfar->rows[row].scale))
            continue;
        Kind *kind = self->kinds;
        while (kind < self->kinds + self->count && difference(kind->rows, window, LIKE_CORRELATION) >= LIKE_CORRELATION)
            kind++;
        if (kind == self->kinds + self->count) {
            self->kinds[self->count++] = (Kind){{window.size}, .distance = INFINITY};
            TRY(NEW(kind->rows.items, window.size * window.size, pool, error));
            memcpy(kind->rows.items, window.items, window.size * window.size * sizeof *window.items);
        }
        kind->members++;
        kind_of[row] = kind;
    }
    return OK;
}

static void spread_over_unit(Kinds *self, int axis) {
    double least = INFINITY, most = -INFINITY;
    for (const Kind *kind = self->kinds; kind < self->kinds + self->count; kind++)
        least = fmin(least, kind->likeness[axis]), most = fmax(most, kind->likeness[axis]);
    for (Kind *kind = self->kinds; kind < self->kinds + self->count; kind++)
        kind->likeness[axis] = most > least ? (kind->likeness[axis] - least) / (most - least) : 0;
}

// Two cells' correlation is that of their rows times that of their columns, and only the first depends on the kind.
static Status measure_likeness(Kinds *self, Error *error) {
    SCOPED Pool scratch = {0};
    WindowNoise window;
    double(*weights)[2]; // of each pair of rows
    TRY(window_noise(self->cfar, (Background){self->kinds->rows, self->range}, INTERIOR_COLUMN, &scratch, &window,
                     error));
    size_t cells = (size_t)self->cfar->rule.cells, height = window.rows.size, width = window.columns.size;
    TRY(NEW(weights, height * height, &scratch, error));
    for (size_t i = 0; i < cells; i++) {
        for (size_t j = 0; j <= cells; j++) {
            size_t a = window.places[i], b = j < cells ? window.places[j] : window.tested;
            weights[a / width * height + b / width][j == cells] +=
                squared_magnitude(window.columns.items[a % width * width + b % width]);
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        for (Kind *kind = self->kinds; kind < self->kinds + self->count; kind++)
            for (size_t pair = 0; pair < height * height; pair++)
                kind->likeness[axis] += weights[pair][axis] * squared_magnitude(kind->rows.items[pair]);
        spread_over_unit(self, axis);
    }
    return OK;
}

static double distance(const Kind *a, const Kind *b) {
    return hypot(a->likeness[0] - b->likeness[0], a->likeness[1] - b->likeness[1]);
}

// The commonest kind at first, and then the one that is least like any knot.
static void add_knot(Kinds *self) {
    Kind *next = self->kinds, *end = self->kinds + self->count;
    for (Kind *kind = self->kinds; kind < end; kind++)
        if (self->knot_count ? kind->distance > next->distance : kind->members > next->members)
            next = kind;
    for (Kind *kind = self->kinds; kind < end; kind++)
        kind->distance = kind == next ? -1 : fmin(kind->distance, difference(kind->rows, next->rows, kind->distance));
    self->knots[self->knot_count++] = next;
}

static Status calibrate_more(Kinds *self, size_t more, bool *surprised, Error *error) {
    size_t first = self->knot_count;
    while (self->knot_count < min_size(first + more, self->count))
        add_knot(self);
#pragma omp parallel for schedule(dynamic)
    for (size_t k = first; k < self->knot_count; k++) {
        Kind *knot = self->knots[k];
        knot->status = calibrate(self->cfar, (Background){knot->rows, self->range}, &knot->found, &knot->error);
    }
    *surprised = false;
    for (Kind **knot = self->knots + first; knot < self->knots + self->knot_count; knot++) {
        TRY((*knot)->status == OK ? OK : FAIL(error, "%s", (*knot)->error.message));
        *surprised |=
            !(fabs(log((*knot)->found.scale / (*knot)->foretold)) * (*knot)->found.steepness < TOLERATED_ERROR);
    }
    return OK;
}

// The spline is a plane plus a multiple of the cubed distance from each knot.
static double spline_term(const Kinds *self, size_t term, const Kind *at) {
    if (term < self->knot_count)
        return pow(distance(at, self->knots[term]), 3);
    return term == self->knot_count ? 1 : at->likeness[term - self->knot_count - 1];
}

static void free_workspace(void *workspace) {
    gsl_multifit_linear_free(workspace);
}

// It passes through the knots' log scales, and its multiples have no part that is a plane. The knots may lie on one
// line, so the equations are solved by singular values.
static Status foretell(Kinds *self, Error *error) {
    SCOPED Pool scratch = {0};
    size_t n = self->knot_count + PLANE_TERMS, rank;
    double *matrix, *known, *factors, *spread, misfit;
    TRY(NEW(matrix, n * n, &scratch, error));
    TRY(NEW(spread, n * n, &scratch, error));
    TRY(NEW(known, n, &scratch, error));
    TRY(NEW(factors, n, &scratch, error));
    for (size_t k = 0; k < self->knot_count; k++) {
        known[k] = log(self->knots[k]->found.scale);
        for (size_t term = 0; term < n; term++)
            matrix[k * n + term] = matrix[term * n + k] = spline_term(self, term, self->knots[k]);
    }
    gsl_multifit_linear_workspace *workspace = gsl_multifit_linear_alloc(n, n);
    TRY(workspace ? pool_hold(&scratch, workspace, free_workspace, error) : FAIL(error, "out of memory"));
    gsl_matrix_view a = gsl_matrix_view_array(matrix, n, n), covariance = gsl_matrix_view_array(spread, n, n);
    gsl_vector_view y = gsl_vector_view_array(known, n), x = gsl_vector_view_array(factors, n);
    if (gsl_multifit_linear_tsvd(&a.matrix, &y.vector, 1e-9, &x.vector, &covariance.matrix, &misfit, &rank, workspace))
        return FAIL(error, ".pfa: the scales of the Doppler rows cannot be interpolated");
    for (Kind *kind = self->kinds; kind < self->kinds + self->count; kind++) {
        double sum = 0;
        for (size_t term = 0; term < n; term++)
            sum += factors[term] * spline_term(self, term, kind);
        kind->foretold = exp(sum);
    }
    return OK;
}

Status calibrate_each_row(Cfar *cfar, const RowNoise *noise, const RangeNoise *range, double *scales, Error *error) {
    SCOPED Pool scratch = {0};
    size_t rows = noise->cube->rows.length;
    Kinds self = {cfar, range};
    Kind **kind_of;
    TRY(NEW(self.kinds, rows, &scratch, error));
    TRY(NEW(self.knots, rows, &scratch, error));
    TRY(NEW(kind_of, rows, &scratch, error));
    TRY(sort_rows(&self, noise, kind_of, &scratch, error));
    if (self.count == 0)
        return OK;
    TRY(measure_likeness(&self, error));
    for (bool surprised = true; surprised && self.knot_count < self.count;) {
        TRY(calibrate_more(&self, self.knot_count ? FURTHER_KNOTS : FIRST_KNOTS, &surprised, error));
        TRY(self.knot_count < self.count ? foretell(&self, error) : OK);
    }
    for (size_t row = 0; row < rows; row++)
        if (kind_of[row])
            scales[row] = kind_of[row]->distance < 0 ? kind_of[row]->found.scale : kind_of[row]->foretold;
    return calibrate_ends(cfar, (Background){self.knots[0]->rows, range}, error);
}

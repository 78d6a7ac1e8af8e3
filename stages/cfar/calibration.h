// The scale at which a window of correlated Gaussian noise gives the false-alarm probability that is asked for.
// docs/detection.md has the method.
#pragma once

#include "stages/cfar/cfar.h"

// A Hermitian matrix, row after row.
typedef struct {
    size_t size;
    double complex *items;
} Covariance;

// The cells of a window form a grid, and the covariance of two is that of their rows times that of their columns. The
// tested cell is the grid's middle one, and has unit power.
typedef struct {
    const Cfar *cfar; // for its rule, looks and pfa
    Covariance rows, columns;
    size_t *places; // of the training cells in the grid
} WindowNoise;

// Calibrates a window whose rows have the given covariance. Cached, and the same on every run.
Status calibrate(const Cfar *cfar, const Noise *noise, Covariance rows, double *scale, Error *error);

// The parts of that

Status window_noise(const Cfar *cfar, const Noise *noise, Covariance rows, Pool *pool, WindowNoise *window,
                    Error *error);

// E[x[a] conj(x[b])], for two places in the grid.
double complex window_covariance(const WindowNoise *window, size_t a, size_t b);

static inline size_t window_centre(const WindowNoise *window) {
    return window->rows.size * window->columns.size / 2;
}

// The first is for CA and SO, and its time goes as the cube of the window's size. The second is up to 3% low for SO on
// a short window, where an alarm may come from either half and the population settles on one.
Status exact_scale(const WindowNoise *window, double *scale, Error *error);
Status simulated_scale(const WindowNoise *window, uint64_t seed, double *scale, Error *error);

typedef struct {
    double scale, pfa;
} Operating;

// Raises the scale until it or the falling false-alarm probability reaches the point's, and sets the other.
Status simulate_alarms(const WindowNoise *window, uint64_t seed, Operating *point, Error *error);

// Eigenvalues, and eigenvectors as the columns of a matrix. Values that round to below zero are zero.
Status eigen_decompose(Covariance covariance, Pool *pool, double **values, double complex **vectors, Error *error);

// Where a falling function of a positive x crosses zero, to a relative `tolerance`. The search starts at `guess`.
double solve_falling(double (*function)(void *context, double x), void *context, double guess, double tolerance);

// The probability that the sum of `looks` exponential cells of unit mean exceeds x.
double gamma_tail(size_t looks, double x);

#include "stages/mtd/mtd.h"
#include "tests/unit/harness.h"
#include "tests/unit/oracle.h"

#include <gsl/gsl_eigen.h>
#include <string.h>

// Rows of pulses x pulses: the eigenvectors of a flat clutter band's covariance, strongest first.
static double *clutter_eigenvectors(size_t pulses, double half_band) {
    gsl_matrix_view covariance = gsl_matrix_view_array(allocate(pulses * pulses, sizeof(double)), pulses, pulses);
    gsl_matrix_view vectors = gsl_matrix_view_array(allocate(pulses * pulses, sizeof(double)), pulses, pulses);
    gsl_vector_view values = gsl_vector_view_array(allocate(pulses, sizeof(double)), pulses);
    for (size_t p = 0; p < pulses; p++) {
        for (size_t q = 0; q < pulses; q++) {
            double angle = 2 * M_PI * half_band * ((double)p - (double)q);
            gsl_matrix_set(&covariance.matrix, p, q, angle == 0 ? 1 : sin(angle) / angle);
        }
    }
    gsl_eigen_symmv_workspace *workspace = gsl_eigen_symmv_alloc(pulses);
    gsl_eigen_symmv(&covariance.matrix, &values.vector, &vectors.matrix, workspace);
    gsl_eigen_symmv_free(workspace);
    gsl_eigen_symmv_sort(&values.vector, &vectors.matrix, GSL_EIGEN_SORT_VAL_DESC);
    gsl_matrix_transpose(&vectors.matrix);
    return vectors.matrix.data;
}

// The notch taken out of the data instead of the filters, which comes to the same.
static const double complex *without_clutter(const Stage *stage, const double complex *x) {
    const Mtd *mtd = stage->settings;
    size_t pulses = stage->in[0]->cube.rows.length, columns = stage->in[0]->cube.columns.length;
    double half_band = mtd->notch_hz / stage->radar->prf_hz, edge_left = 1;
    const double *vector = clutter_eigenvectors(pulses, half_band);
    double complex *rest = memcpy(allocate(pulses * columns, sizeof *x), x, pulses * columns * sizeof *x);
    for (; edge_left > pow(10, -mtd->notch_depth_db / 10); vector += pulses) {
        double complex edge = 0;
        for (size_t p = 0; p < pulses; p++)
            edge += vector[p] * cexp(2 * I * M_PI * half_band * (double)p);
        edge_left -= pow(cabs(edge), 2) / (double)pulses;
        for (size_t c = 0; c < columns; c++) {
            double complex along = 0;
            for (size_t p = 0; p < pulses; p++)
                along += vector[p] * x[p * columns + c];
            for (size_t p = 0; p < pulses; p++)
                rest[p * columns + c] -= along * vector[p];
        }
    }
    return rest;
}

static void filter_doppler(const Stage *stage, const double complex *x, double complex *y) {
    const Mtd *mtd = stage->settings;
    size_t pulses = stage->in[0]->cube.rows.length, columns = stage->in[0]->cube.columns.length, size = mtd->fft_size;
    double *w = mtd->filters.rows ? NULL : oracle_window(mtd->window, pulses);
    x = isnan(mtd->notch_hz) ? x : without_clutter(stage, x);
    for (size_t row = 0; row < size; row++) {
        double bin = (double)row - floor((double)size / 2);
        for (size_t p = 0; p < pulses; p++) {
            double complex factor =
                w ? w[p] * cexp(-2 * I * M_PI * bin * (double)p / (double)size) : mtd->filters.items[row * pulses + p];
            for (size_t c = 0; c < columns; c++)
                y[row * columns + c] += factor * x[p * columns + c];
        }
    }
}

#define BANK(settings) "{'type': 'mtd', " settings "}"

static const Case tiny[] = {
    {MTI("'pulses': 3") "," MTD(8) "," SQUARE, 3, 1, {2, 7, 19}, .skip_general = true},
    {MTI("'pulses': 3") "," MTD(64), 2, 1, {1, 66, 18}},
    {MTI("'pulses': 2") "," MTD(7) "," SQUARE, 3, 1, {1, 5, 17}},
    {MTD(35), 1, 1, {1, 33, 3}, .skip_general = true},
    {MTD(256) "," SQUARE, 2, 1, {1, 3, 17}, .skip_general = true},
    {MTD(512), 1, 1, {1, 9, 3}, .skip_general = true},
    {BANK("'notch_hz': 0.2, 'fft_size': 9"), 1, 1, {1, 17, 35}},
};

static const Case all[] = {
    {MTD(1), 1, 2, {1, 1, 5}},
    {MTD(7), 1, 2, {2, 7, 33}},
    {MTD(31), 1, 1, {1, 17, 100}},
    {MTD(60), 1, 2, {3, 59, 15}},
    {MTD(126), 1, 1, {1, 63, 21}, .skip_general = true}, // unequal radices, and half empty
    {MTD(35), 1, 1, {2, 35, 70}, .skip_general = true},  // odd
    {MTI("'pulses': 3") "," MTD(1000) "," SQUARE, 3, 1, {1, 1002, 5}, .skip_general = true},
    {MTD(509), 1, 1, {1, 500, 18}},
    {MTD(8), 1, 3, {2, 8, 259}, .skip_general = true},
    {MTD(16), 1, 1, {2, 1, 1}},
    {MTD(32), 1, 2, {1, 31, 130}, .skip_general = true},
    {MTD(64), 1, 1, {3, 64, 65}},
    {MTD(128), 1, 1, {1, 100, 33}, .skip_general = true},
    {MTD(256), 1, 2, {2, 126, 17}, .skip_general = true},
    {MTD(512), 1, 1, {1, 512, 9}, .skip_general = true},
    {MTD(1024), 1, 1, {2, 1000, 7}},
    {MTD(4096), 1, 1, {1, 300, 3}},
    {MTI("'pulses': 3") "," MTD(16) "," SQUARE, 3, 2, {2, 16, 300}},
    {MTI("'pulses': 5") "," MTD(64) "," SQUARE, 3, 2, {1, 68, 45}},
    {MTI("'pulses': 3") "," MTD(64), 2, 1, {2, 40, 45}, .fill = FILL_CLUTTER},
    {MTI("'taps': [1, -0.5, 0.25]") "," MTD(1024), 2, 1, {1, 1026, 5}},
    {MTI("'taps': [1, 2, 3, 4, 5, 6, 7, 8, -9]") "," MTD(32), 2, 1, {2, 39, 21}, .skip_general = true},
    {MTD(64) "," SQUARE, 2, 2, {2, 33, 70}},
    {MTI("'pulses': 4") "," MTD(64), 2, 2, {1, 32, 21}}, // half empty, exactly
    {MTI("'pulses': 3") "," MTD(60) "," SQUARE, 3, 2, {2, 61, 19}},
    {MTI("'taps': [1, -0.5]") "," MTD(7), 2, 1, {3, 6, 33}},
    {MTD(31) "," SQUARE, 2, 1, {1, 17, 20}},
    {COMPRESS("hamming") "," MTI("'pulses': 3") "," MTD(16) "," SQUARE, 4, 2, {2, 18, 500}, 84},
    {MTD(16) "," COMPRESS("none") "," SQUARE, 3, 1, {1, 16, 200}, 13},
    {BANK("'filters': [2]"), 1, 1, {1, 1, 1}},
    {BANK("'filters': {'real': [[1, 0, -1], [0.5, 2, 0]], 'imag': [[0, 1, 0.25], [-1, 0, 3]]}"), 1, 2, {3, 3, 129}},
    {BANK("'notch_hz': 0, 'window': 'none'"), 1, 1, {1, 2, 5}},
    {BANK("'notch_hz': 0.3"), 1, 1, {2, 32, 128}}, // whole tiles
    {BANK("'notch_hz': 0.1, 'fft_size': 67, 'window': 'chebyshev'"), 1, 2, {2, 49, 259}},
    {BANK("'notch_hz': 3, 'notch_depth_db': 40, 'fft_size': 8"), 1, 1, {1, 21, 33}},
    {BANK("'notch_hz': 0.05"), 1, 1, {1, 130, 70}, .fill = FILL_CLUTTER},
    {MTI("'pulses': 2") "," BANK("'notch_hz': 0.2") "," SQUARE, 3, 2, {1, 17, 70}},
};

const Suite mtd_suite = {&mtd_stage, .define_map = filter_doppler, .tiny = CASES(tiny), .all = CASES(all)};

// The noise in each row of the detector's input, and its correlation from row to row.
#pragma once

#include "stages/cfar/window_noise.h"

typedef struct {
    const Cube *cube;
    double complex *weights;  // of the recorded pulses in each row; NULL if the rows were not traced
    double complex *coloured; // those times the pulses' covariance
    double *gains, highest_gain;
} RowNoise;

// For noise that is white along the pulses. Too many rows are not traced, which is an error if that is `needed`.
Status row_noise_trace(const Value *power, bool needed, Pool *pool, RowNoise *noise, Error *error);

// The same for the recording's own correlation along the pulses.
Status row_noise_colour(const Value *power, const RowNoise *white, Pool *pool, RowNoise *noise, Error *error);

// Whether a row holds only rounding error.
bool row_is_dead(const RowNoise *noise, size_t row);

double row_gain(const RowNoise *noise, size_t row);

// Rows of Doppler wrap.
double complex row_correlation(const RowNoise *noise, long one, long other);

// Among the rows within `reach` of one.
Status row_covariance(const RowNoise *noise, size_t row, size_t reach, Pool *pool, Covariance *rows, Error *error);

// Turns that of the row before into this row's.
void row_covariance_advance(const RowNoise *noise, size_t row, Covariance rows);

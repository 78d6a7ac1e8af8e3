// What the linear stages make of white receiver noise. They work along range or along rows, never both at once, so the
// covariance of two cells is that of their rows times the correlation of their columns.
#pragma once

#include "pipeline/stage.h"

// Records a filter y[m] = sum over n of x[m + n] conj(taps[n]).
Status noise_correlate_range(Noise *noise, const double complex *taps, size_t length, Pool *pool, Error *error);

// E[x[n + lag] conj(x[n])], for a lag of either sign.
double complex noise_range_correlation(const Noise *noise, long lag);

// The same between the rows of an image, less the phase of the Doppler centroid, which no power depends on.
double noise_azimuth_correlation(const Noise *noise, long lag);

// The weight that each recorded pulse has in one row of a value: `cpi_pulses` of them. The inner product of two rows'
// weights is their covariance.
Status noise_row_weights(const Value *value, size_t row, double complex *weights, Error *error);

// The noise in a cube, as the planner knows it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct RecordedNoise RecordedNoise;

// What the stages so far have made of the receiver's noise, along range and across channels. pipeline/model/noise.h has
// the rest. The correlations are those that they give to white noise, whatever the recording's is.
typedef struct {
    const double _Complex *range_correlation; // E[x[n + k] conj(x[n])] from lag 0, where it is 1; NULL while white
    size_t range_lags;
    size_t looks;            // channels whose power each cell is the sum or mean of
    bool channels_dependent; // the channels, or the looks that they became, are correlated or of unequal power
    const double _Complex *azimuth_correlation; // between the rows of an image, less the Doppler centroid's phase
    size_t azimuth_lags;
    const double _Complex *channel_covariance; // row after row, where they are dependent
    const RecordedNoise *recorded;             // NULL if white and equal
    // NULL, or the name of a stage that did what the plan cannot follow. All of the above is then only a guess.
    const char *unknown_after;
    bool is_reshaped; // by that stage, so that there is not even a guess
} Noise;

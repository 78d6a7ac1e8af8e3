#pragma once

#include "stages/cfar/row_noise.h"

// For a 2-D window over Doppler rows: sets the scale of each row that is tested, and the detector's `factors`.
Status calibrate_each_row(Cfar *cfar, const RowNoise *noise, const RangeNoise *range, double *scales, Error *error);

// A sidelobe canceller: one channel of a CPI, less all that the others can predict of it. A jammer goes, and the
// receivers' own noise stays, so that the spectrum of that can be measured.
#pragma once

#include "pipeline/base/numeric.h"
#include "pipeline/base/pool.h"
#include "pipeline/model/cube.h"

// `residual` is one map. The channel is the strongest, since that is surely live.
Status canceller_residual(const Cube *cube, const float complex *cpi, float complex *residual, Error *error);

// The picture of sweeps, with any that were saved earlier.
#pragma once

#include "analysis/pd_sweep.h"

// Appends each curve of a file that `score --json` printed, or that Python saved.
Status curves_load(const char *path, Pool *pool, Vector *curves, Error *error);

Status curves_draw(PdSweep *const *sweeps, size_t count, Vector saved, const char *path, Error *error);

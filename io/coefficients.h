// A small dataset of real or complex numbers in an HDF5 file, read whole and in double precision.
#pragma once

#include "pipeline/param.h"
#include "pipeline/pool.h"

// One axis gives one row. `dataset` may be NULL if the file has only one. Messages start with the path.
Status coefficients_read(const char *path, const char *dataset, Pool *pool, Matrix *matrix, Error *error);

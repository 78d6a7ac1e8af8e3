// Interference that a recording's channels share, as its measured noise shows it.
#pragma once

#include "pipeline/base/error.h"
#include "pipeline/model/cube.h"

// `level_db` is over the noise, in a beam that points at it. If that is notable, `words` gets "channels share...".
Status interference_describe(const Cube *cube, double *level_db, Error *words, Error *error);

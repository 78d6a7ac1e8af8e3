// A window across an array, against sidelobes in angle.
#pragma once

#include "pipeline/model/antenna_array.h"
#include "stages/window.h"

// The window runs along x, with a point for each column of elements. The taper has unit energy.
Status taper_design(Window *window, const AntennaArray *array, Pool *pool, double **taper, Error *error);

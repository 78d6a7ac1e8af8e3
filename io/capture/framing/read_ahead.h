// Where a CPI is scattered in short runs among the others, as in a file in Fortran order, reading one means passing
// over them all. Many are then read in one pass, and held in the order in which they are wanted.
#pragma once

#include "io/capture/framing/layout.h"

// Gives an array to read the layout's CPIs from: `stored` itself, unless they are so scattered.
Status read_ahead_open(Array *stored, const Layout *layout, Pool *pool, Array **array, Error *error);

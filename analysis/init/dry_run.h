// `init` plans its chain for the capture, and runs it on a part.
#pragma once

#include "config/starter.h"

enum { MOST_TRIED_CELLS = 1 << 23 }; // in a CPI that `init` runs

// Sizes what the user has left open and a run would otherwise warn of: CFAR's window, a scanning radar's Doppler
// sidelobes, and a SAR's FFT.
void propose_from_plan(Starter *starter);

// Fails as a run would. Appends a line (a `const char *`) for each warning that a run would give. Messages call the
// config `label`.
Status try_chain(Starter *starter, const char *label, Pool *pool, Vector *warnings, Error *error);

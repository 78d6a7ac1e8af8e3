// What `init` learns from the ground's echoes: how low the Doppler filters' sidelobes must be, where no canceller
// comes before them.
#pragma once

#include "config/starter.h"

// Fills in the `sidelobe_db` of an `mtd` stage that has a Chebyshev window. `power` is a value of the mode's plan.
void propose_doppler_sidelobes(Starter *starter, const Mode *mode, const Value *power);

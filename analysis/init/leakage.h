// What `init` learns from the transmit leakage: where in the samples range 0 lies.
#pragma once

#include "config/starter.h"

// Sets a stream's input.start_sample, to null if it cannot be found. For recorded pulses it only adds a note.
void propose_from_leakage(Starter *starter);

// What `init` learns from the tail of the background: whether CFAR's scale must be measured.
#pragma once

#include "config/starter.h"

// Leaves alone a calibration or a scale that the user has given.
void propose_calibration(Starter *starter);

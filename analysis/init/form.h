// What a capture's numbers are, where the file does not say: real samples, I and Q in blocks, or unsigned codes.
#pragma once

#include "config/starter.h"

// Appends to `settings`, which are as for --set, what the numbers call for and the user has left open, and says so in
// `notes`. Where they contradict the user, it says that in `obstacles`. A capture that cannot be read is left alone.
Status find_form(Origin origin, Vector *settings, Pool *pool, Error *notes, Error *obstacles, Error *error);

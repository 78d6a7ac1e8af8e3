// Notices interference that the channels share, in the recording's measured noise.
#pragma once

#include "config/starter.h"

typedef struct {
    const char *setting; // as for --set, which brings `stap` into the chain; NULL if it should stay out
    Error note;
} JammerFinding;

Status find_jammer(const Starter *starter, Pool *pool, JammerFinding *finding, Error *error);

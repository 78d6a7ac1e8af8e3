// Which of an array's axes runs along a pulse, where the user has not said. NumPy users put it last, and MATLAB's
// first.
#pragma once

#include "config/starter.h"

typedef struct {
    const char *setting; // as for --set; NULL if the starter's axes stand
    Error note;
} AxesFinding;

Status find_axes(const Starter *starter, Pool *pool, AxesFinding *finding, Error *error);

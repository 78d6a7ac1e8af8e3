// Finds the IF of pulses that have not been mixed down, for `ddc`.
#pragma once

#include "config/starter.h"

typedef struct {
    const char *settings[2]; // as for --set, which bring `ddc` into the chain; NULL where there is nothing to set
    bool is_unchecked;       // the data does not confirm them
    Error note;
} CarrierFinding;

Status find_carrier(const Starter *starter, Pool *pool, CarrierFinding *finding, Error *error);

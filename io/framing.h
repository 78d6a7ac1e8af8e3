// Framing gives an array's axes their meaning, and cuts it into CPIs of (channel, pulse, sample).
#pragma once

#include "io/array.h"
#include "pipeline/source.h"

typedef enum { ROLE_CPI, ROLE_CHANNEL, ROLE_PULSE, ROLE_SAMPLE, ROLES } Role;

typedef struct {
    List axes; // of Roles
    List shape;
    size_t pulses_per_cpi;
} Framing;

// Fills in the default axes. A message starts with "." and the name of the setting at fault.
Status framing_source(Framing *framing, Array *array, const Radar *radar, Pool *pool, Source **source, Error *error);

// Framing gives an array's axes their meaning, and cuts it into CPIs of (channel, pulse, sample).
#pragma once

#include "pipeline/cube.h"

typedef enum { ROLE_CPI, ROLE_CHANNEL, ROLE_PULSE, ROLE_SAMPLE, ROLES } Role;

typedef struct {
    List axes; // of Roles
    List shape;
    size_t pulses_per_cpi, overlap_pulses;
    bool strip;         // CPIs are blocks of a strip whose ends are padded, as pipeline/cube.h describes
    bool offset_binary; // so that the padding is not all zero bits
} Framing;

// The messages of these start with "." and the name of the setting at fault.

// Pulses from the start of a CPI to that of the next.
Status framing_step(const Framing *framing, size_t pulses, size_t *step, Error *error);

// Makes the CPIs blocks of a strip, for stages that draw on `reach` pulses to each side.
Status framing_make_strip(Framing *framing, size_t reach, Error *error);

// Describes the CPIs, of channels x pulses x samples, that a framing has given. It needs no file, so a result's config
// is enough to describe its cubes.
Status framing_cube(const Framing *framing, const Radar *radar, Element element, const size_t shape[3], Cube *cube,
                    Error *error);

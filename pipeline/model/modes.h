// Sorts CPIs into modes.
#pragma once

#include "pipeline/model/source.h"

typedef struct {
    ModeShape items[MAX_MODES]; // in order of first use
    size_t count;
} ModeShapes;

// Gives each CPI its mode. PRFs that were `measured`, and only jitter, are one mode, whose PRF is their median.
Status modes_assign(Cpi *cpis, size_t count, bool measured, ModeShapes *modes, Error *error);

// Describes one round of the radar's PRFs and of `pulse_cycle`, or else of CPIs that all have `pulses`. Only the
// numbers, modes, pulses and PRFs are filled in.
Status modes_of_cycle(const Radar *radar, List pulse_cycle, size_t pulses, Pool *pool, Cpis *round, ModeShapes *modes,
                      Error *error);

// Which of a triangle's sweeps rise is counted from a CPI's number, so CPIs of different lengths must all be even.
Status modes_check_triangle(const ModeShapes *modes, const Radar *radar, Error *error);

// Those of `numbers` that `listed` puts in this mode. With none listed, that is all of them.
Status modes_select(Cpis listed, Numbering numbers, size_t mode, Pool *pool, Numbering *selected, Error *error);

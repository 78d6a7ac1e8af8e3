// Dechirped FMCW. The mixer gives the sweep times the conjugate of its echo, so with K the slope, u the time since the
// sweep passed the carrier and tau the echo's delay, a beat has the phase (carrier + K u) tau - K tau^2 / 2, in turns.
#pragma once

#include "sim/echo.h"
#include "sim/timeline.h"

// 1 if the frequency rises in this pulse, and -1 if it falls.
int sweep_direction(const Scene *scene, const SceneCpi *cpi, size_t pulse);

// Where in a row the sweep passes the carrier, which is the moment that the pulse's time stands for.
double carrier_sample(const Scene *scene);

// How much farther a scatterer is for each further cycle that its beat makes in a row.
double beat_step_m(const Scene *scene);

// The receiver's filter passes the beats that do not alias, which are those of this many steps from `range_start_m`.
double beat_steps(const Scene *scene);

// The samples and phases of a scatterer's beat. It has no samples if the filter stops it.
Echo beat_of(const Scene *scene, int direction, double range_m, double range_rate_mps);

// A scatterer that stands j steps away beats, in a rising sweep, with the phase
// j * (start + n / samples) + j^2 * curve at sample n. A falling sweep negates that.
typedef struct {
    double start, curve;
} StandingBeats;

StandingBeats standing_beats(const Scene *scene);

// The false-alarm probability of a draw of the training cells, with the tested cell integrated out exactly.
//
// Each training cell is c x0 + e, where e is independent of x0. Given e, its power over the tested cell's is a parabola
// in r = 1 / |x0|, so it is below 1 / scale on one interval of r. There is an alarm where enough of those intervals
// overlap.
#pragma once

#include "pipeline/base/lanes.h"

#include <stddef.h>

// square * r^2 + 2 * cross * r + constant
typedef struct {
    Lanes square, cross, constant;
} Parabola;

typedef struct {
    size_t count, needed; // parabolas, and how many of them must be below 1 / scale
    size_t looks;
    Lanes *scratch; // room for 2 * count
} AlarmRule;

void alarm_probabilities(const AlarmRule *rule, const Parabola *parabolas, double scale,
                         double probabilities[SIMD_LANES]);

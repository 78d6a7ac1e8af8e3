// The false-alarm probability of one draw of the training cells, with the tested cell integrated out exactly.
//
// Each training cell is c x0 + e, where e is independent of x0. Given e, its power over the tested cell's is a parabola
// in r = 1 / |x0|, so it is below 1 / scale on one interval of r. There is an alarm where enough of those intervals
// overlap.
#pragma once

#include <stddef.h>

// square * r^2 + 2 * cross * r + constant
typedef struct {
    float square, cross, constant;
} Parabola;

// `needed` of the `count` must be below 1 / scale. `scratch` has room for 3 * count.
double alarm_probability(const Parabola *parabolas, size_t count, size_t needed, double scale, size_t looks,
                         float *scratch);

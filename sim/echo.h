// What both twins are told of each echo.
#pragma once

#include <stddef.h>

// One target's echo of one pulse, or its beat. At t seconds from its middle, its phase at the array's origin is
// turns + frequency_hz * t + sweep_hz_per_s * t^2 / 2.
typedef struct {
    size_t first, end; // the samples that it covers
    double first_s;    // t at the first
    double amplitude, turns, frequency_hz, sweep_hz_per_s;
    size_t wave; // see wavefronts.h
} Echo;

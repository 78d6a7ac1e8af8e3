// Looks at some of an array's samples, as they are stored, for signs of trouble.
#pragma once

#include "io/capture.h"

typedef struct {
    size_t samples, examined;
    // Of the examined samples:
    size_t non_finite, fills, clipped;
    size_t longest_zeros; // in one run
    double fill;          // the I and Q of those that look like fill values
    // What the numbers look like, if unsigned codes; else NO_CHOICE and 0.
    int unsigned_codes;
    size_t code_bits;
    // Of the finite samples other than fills, once decoded that way:
    double lowest, highest, rms;
    double _Complex mean;
    Vector signs; // of const char *, a sentence for each sign of trouble
} Inspection;

// Examines all of a small array, and evenly spaced stretches of a large one.
Status array_inspect(Array *array, Pool *pool, Inspection *inspection, Error *error);

// The health check for an array that no config has framed, with a few figures of its samples.
#pragma once

#include "io/capture/capture.h"
#include "io/capture/health/block.h"

typedef struct {
    size_t samples, examined;
    // Of the examined samples that are finite and not fill values, once any unsigned codes are decoded:
    double lowest, highest, rms;
    double _Complex mean;
    Codes codes;
    Vector signs; // of const char *, a line for each sign of trouble
} Inspection;

// What is known of an array's axes.
typedef struct {
    List axes;        // of Roles; may be empty
    size_t stations;  // that its file lists
    bool is_triangle; // so that its rows are meant to sweep up and down in turn
} AxisHints;

// Examines all of a small array, and evenly spaced pieces of a large one.
Status array_inspect(Array *array, AxisHints hints, Pool *pool, Inspection *inspection, Error *error);

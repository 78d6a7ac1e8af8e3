// Finds the samples among a capture's datasets.
#pragma once

#include "io/capture/capture.h"

// Where samples are in a capture. `q_name` is NULL unless Q is kept apart.
typedef struct {
    const char *name, *q_name;
    SampleForm form;
} SampleNames;

// Lists the SampleNames of all that looks like I/Q: complex datasets or, if there are none, pairs such as I and Q, and
// datasets with a last axis of 2. If they are to be real, it lists the large datasets of real numbers.
Status capture_find_samples(const Capture *capture, SampleForm form, Pool *pool, Vector *found, Error *error);

// Fills in names that are not given: /iq, or else all that capture_find_samples finds, if that is one.
Status capture_samples(const Capture *capture, SampleNames *names, Pool *pool, Array **array, Error *error);

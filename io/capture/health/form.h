// Whether numbers would make better sense as samples of another form: real, or with I and Q in another order.
#pragma once

#include "io/capture/array.h"

typedef struct {
    bool is_wrong;   // the array's own form; otherwise the rest is empty
    SampleForm form; // the better one
    Error evidence;  // "the samples look real"
    Error words;     // that, and what to set
} FormFinding;

Status form_examine(const Array *array, FormFinding *finding, Error *error);

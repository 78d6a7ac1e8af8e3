// Whether numbers would make better sense as samples of another form: real, or with I and Q in another order.
#pragma once

#include "io/capture/array.h"
#include "pipeline/base/param.h"

typedef struct {
    bool is_wrong;   // the array's own form; otherwise the rest is empty
    SampleForm form; // the better one; empty if only the user can tell
    Error evidence;  // "the samples look real"
    Error words;     // that, and what to set
} FormFinding;

// `axes` are the Roles that the config gives, if any.
Status form_examine(const Array *array, List axes, FormFinding *finding, Error *error);

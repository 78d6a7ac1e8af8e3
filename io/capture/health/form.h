// Whether numbers would make better sense as samples of another form: real, or with I and Q in another order.
#pragma once

#include "io/capture/array.h"

typedef struct {
    bool is_wrong;   // the array's own form; otherwise the rest is empty
    SampleForm form; // the better one; empty if only the user can tell
    Error evidence;  // "the samples look real"
    Error words;     // that, and what to set
} FormFinding;

// The real samples of receivers that take turns are not judged: they may be a quarter of a cycle apart, as I and Q are.
Status form_examine(const Array *array, bool receivers_take_turns, FormFinding *finding, Error *error);

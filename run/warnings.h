// Gives each warning once, however often it is found, and keeps them all for the result.
#pragma once

#include "pipeline/engine/schedule.h"
#include "pipeline/model/source.h"

// Set the first three members.
typedef struct {
    Pool *pool;
    void (*give)(void *context, const char *line); // may be NULL
    void *context;
    Vector all, of_input; // text, with a newline after each
    size_t lasting_bytes[2];
    bool is_incomplete; // one could not be kept
} Warnings;

// Gives each line of `text` that is new.
void warnings_add(Warnings *warnings, const char *text);

PRINTF_LIKE(2) void warnings_printf(Warnings *warnings, const char *format, ...);

// Of what is amiss in the input, as far as it has been read.
void warnings_add_input(Warnings *warnings, const Source *source);

// Of settings that are allowed but unwise.
void warnings_add_stages(Warnings *warnings, const Plan *plan, const Request *request);

// Of the CPIs that tables leave out, if any.
void warnings_add_overflows(Warnings *warnings, const Plan *plan, Rows overflows);

// Those given so far last. Any that follow are dropped by warnings_forget, and can then be given again.
void warnings_keep(Warnings *warnings);
void warnings_forget(Warnings *warnings);

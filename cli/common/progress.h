// A progress bar on a terminal.
#pragma once

#include "pipeline/base/pool.h"

#include <stdbool.h>

#define WIPE_LINE "\r\033[K"

typedef struct {
    size_t total;
    double start_s, drawn_s;
    bool on_terminal;
} Progress;

// The pool ends it.
Status progress_start(size_t total_cpis, Pool *pool, Progress **progress, Error *error);

void progress_update(Progress *progress, size_t done_cpis);

// As a Caller's progress, whose context is a bar of any total. It ends the bar when all is done.
bool progress_show(void *progress, size_t done_cpis, size_t total_cpis);

// Wipes the bar, so that other lines can be printed.
void progress_end(Progress *progress);

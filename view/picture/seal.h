// An SVG or PDF picture has a comment with the checksum of all that precedes it. One that has been edited since, and so
// holds someone's work, no longer matches.
#pragma once

#include "pipeline/base/pool.h"

#include <stdbool.h>
#include <stdio.h>

// Where a format has room for the comment, and how that is written.
typedef struct {
    const char *closing; // the last of these in the file follows it
    const char *before, *after;
} SealPlace;

void seal_write(const char *contents, size_t size, SealPlace place, FILE *stream);

bool seal_is_intact(const char *path);

// Whole files in, and files out that appear complete or not at all.
#pragma once

#include "pipeline/pool.h"

#include <stdbool.h>
#include <stdio.h>

// The contents, followed by a zero byte that `size` does not count.
Status file_read(const char *path, size_t max_bytes, Pool *pool, char **contents, size_t *size, Error *error);

// Whether two paths lead to one file, which need not exist yet.
bool file_same(const char *a, const char *b);

// A file that is written under a temporary name beside its own. Its pool deletes it unless it was committed.
typedef struct {
    const char *path;   // as the user gave it
    const char *target; // with links followed
    const char *partial;
    FILE *stream;
} OutputFile;

Status output_create(const char *path, Pool *pool, OutputFile **file, Error *error);

// Fails if any write to the stream so far has.
Status output_check(const OutputFile *file, Error *error);

// Gives the files their names, once all of them are safely on disk. NULL entries are skipped.
Status output_commit(OutputFile *const *files, size_t count, Error *error);

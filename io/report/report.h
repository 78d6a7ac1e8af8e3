// One self-contained HTML page about a result.
#pragma once

#include "io/result.h"
#include "pipeline/file.h"

#define REPORT_MOST_BYTES ((size_t)20000000)

// Reads what `compare --json` printed, and refuses any other JSON.
Status report_load_comparison(const char *path, Pool *pool, cJSON **comparison, Error *error);

// `comparison` may be NULL.
Status report_write(const Result *result, const cJSON *comparison, OutputFile *file, Error *error);

// `--set KEY=VALUE`: edits to a config before it is read.
#pragma once

#include "pipeline/json.h"

// KEY is a path such as radar.prf_hz, stages[4].pfa or stages.cfar.pfa; "stages." may be left out before a stage's
// name. VALUE is JSON, or else text. null removes the key.
Status config_override(cJSON *config, const char *setting, Error *error);

// Loads a config, applies each of `count` settings, and then reads in the coefficient files that it names. The path of
// every file that it names is appended to `files`.
Status config_load(const char *path, const char *const *settings, size_t count, Pool *pool, cJSON **config,
                   Vector *files, Error *error);

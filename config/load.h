// A config or a scene from its file, ready to be read.
#pragma once

#include "pipeline/base/json.h"
#include "pipeline/model/stage.h"

// Loads a config, applies each of `count` settings, and then reads in the coefficient files that it names. The path of
// every file that it names is appended to `files`.
Status config_load(const char *path, const char *const *settings, size_t count, Pool *pool, cJSON **config,
                   Vector *files, Error *error);

// The first step of that alone.
Status config_read(const char *path, Pool *pool, cJSON **config, Error *error);

// The last step of that alone, for a config that lies at `path`.
Status config_load_coefficients(cJSON *config, const char *path, const Registry *registry, Pool *pool, Vector *files,
                                Error *error);

#pragma once

#include "pipeline/json.h"

// `simulate`, for a scene that has "emitters". Messages call the scene `path`.
Status simulate_emitters(const cJSON *config, const char *path, const char *output, Pool *pool, Error *error);

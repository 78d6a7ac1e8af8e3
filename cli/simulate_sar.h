// `simulate`, for a scene with a moving platform.
#pragma once

#include "pipeline/json.h"

Status simulate_sar(const cJSON *config, const char *path, const char *output, Pool *pool, Error *error);

// A sweep has both a chain and a scene, and one list of settings for the two.
#pragma once

#include "pipeline/base/json.h"

// Applies each KEY=VALUE to the config that has such a key. "chain." or "scene." before a key chooses one. A radar
// value is the scene's, and also replaces any that the chain has of its own.
Status sweep_override(cJSON *chain, cJSON *scene, const char *const *settings, size_t count, Error *error);

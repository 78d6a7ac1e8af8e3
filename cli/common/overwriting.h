// Keeps a command from writing over what it reads.
#pragma once

#include "cli/common/command.h"
#include "pipeline/json.h"

// Refuses outputs that are each other, or one of the call's operands. NULL entries are skipped.
Status check_outputs(const Call *call, const char *const *outputs, size_t count, Error *error);

// Refuses further inputs that check_outputs has been given. NULL entries are skipped.
Status check_inputs(const char *const *inputs, size_t count, Error *error);

// Loads a config or a scene with these --set options. It may name no file that check_outputs has been given.
Status load_config(const char *path, Vector settings, Pool *pool, cJSON **config, Error *error);

// Coefficients that a config leaves in files: {"file": "pulse.h5", "dataset": "/replica"}.
#pragma once

#include "pipeline/json.h"
#include "pipeline/stage.h"

// Replaces each of them by its values. Files are relative to `config_path`. Any other fault in the config is left for
// the reader of chains to report.
// Their paths are appended to `paths`.
Status matrix_files_load(cJSON *config, const char *config_path, const Registry *registry, Pool *pool, Vector *paths,
                         Error *error);

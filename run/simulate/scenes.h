// `simulate` for each kind of scene: targets in clutter, a moving platform, and emitters among stations.
#pragma once

#include "run/caller.h"

typedef struct {
    const Caller *caller;
    const cJSON *config;
    const char *label;  // what messages call the scene; the files that it names are relative to this
    const char *output; // the capture's path
    Error summary;      // of what was made, once it has been
} Simulation;

Status simulate_targets(Simulation *self, Pool *pool, Error *error);
Status simulate_sar(Simulation *self, Pool *pool, Error *error);
Status simulate_emitters(Simulation *self, Pool *pool, Error *error);

// The second form of `score`.
#pragma once

#include "cli/common/command.h"

typedef struct {
    const char *levels; // FROM,TO,STEP
    const char *picture;
    Vector overlays; // of const char *: files of saved curves
    size_t trials;
    bool json;
} SweepOptions;

// The operands are CHAIN.json... and SCENE.json. With none, only the overlays are drawn.
Status score_sweep(const Call *call, const SweepOptions *options, Error *error);

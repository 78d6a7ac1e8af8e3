// A stage's "function": the caller's code of that name, and what a stage of type "function" gives.
#pragma once

#include "pipeline/base/json.h"
#include "pipeline/engine/plan.h"
#include "pipeline/model/function.h"

// NULL if the caller has none of that name.
const Function *function_find(const Registry *registry, const char *name);

// For the stage of type "function" that is to be appended to the plan, with its name and function filled in. `next` is
// the type of the stage after it, or NULL.
Status function_choose_gives(const cJSON *json, const Stage *stage, const StageType *next, const Plan *plan,
                             Gives *gives, Error *error);

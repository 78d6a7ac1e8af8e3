// A config's "stages": their types, names and settings.
#pragma once

#include "pipeline/base/json.h"
#include "pipeline/engine/plan.h"
#include "pipeline/model/source.h"

enum { MAX_STAGE_TYPES = 256 }; // in a registry

extern const Param stage_params[]; // that every stage has, besides "type"

// The keys that wire a type's inputs, as parameters of a Stage.
typedef struct {
    Param params[MAX_INPUTS + 1];
} InputKeys;

InputKeys stage_input_keys(const StageType *type);

typedef struct {
    char text[128];
} StageName;

// A stage's "name", or else its type, numbered from the second of that type on: mti, mti_2.
StageName stage_name(const cJSON *stages, const cJSON *stage);

// The table that a config's first stage reads in place of samples, or NULL.
const TableType *chain_input_table(const cJSON *config, const Registry *registry);

// Each Trait that one stage has, and that any of a config's has.
unsigned stage_traits(const cJSON *stage, const Registry *registry);
unsigned chain_traits(const cJSON *config, const Registry *registry);

// The stage whose stored output a replay starts from, and the source that gives it.
typedef struct {
    const char *name;
    const Source *source;
} ReplayStart;

// Appends each stage to the plan, and to the list `resolved` with all its values spelt out. `start` may be NULL.
Status stage_list_plan(const cJSON *stages, const ReplayStart *start, Plan *plan, cJSON *resolved, Pool *pool,
                       Error *error);

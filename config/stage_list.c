#include "config/stage_list.h"

#include "config/functions.h"
#include "config/params.h"
#include "stages/cfar/cfar.h"
#include "stages/function/function.h"

#include <stdio.h>
#include <string.h>

enum { MAX_NAME_BYTES = 100 };

const Param stage_params[] = {
    {FIELD(Stage, name, TEXT), .help = "For taps and messages: by default the type, then TYPE_2 and so on."},
    {.name = "backend",
     .offset = offsetof(Stage, side),
     .type = PARAM_CHOICE,
     CHOICES("cpu", "opencl"),
     .help = "Runs this stage there, whatever the rest of the chain does."},
    {.name = "function",
     .offset = offsetof(Stage, function.name),
     .type = PARAM_TEXT,
     .help = "[Your own code](python.md#your-own-stage), in place of the stage's arithmetic."},
    {0},
};

InputKeys stage_input_keys(const StageType *type) {
    InputKeys keys = {0};
    for (size_t i = 0, count = 0; i < MAX_INPUTS; i++)
        if (input_has_key(type, i))
            keys.params[count++] = (Param){type->inputs[i].name, offsetof(Stage, wired) + i * sizeof(const char *),
                                           PARAM_TEXT, .required = !type->inputs[i].find, .help = type->inputs[i].help};
    return keys;
}

StageName stage_name(const cJSON *stages, const cJSON *stage) {
    const char *given = cJSON_GetStringValue(json_get(stage, "name"));
    const cJSON *type = json_get(stage, "type");
    size_t number = 1;
    for (const cJSON *earlier = stages->child; earlier != stage; earlier = earlier->next)
        number += !json_get(earlier, "name") && cJSON_Compare(json_get(earlier, "type"), type, true);
    StageName name = {""};
    if (given || cJSON_IsString(type))
        snprintf(name.text, sizeof name.text, given || number == 1 ? "%s" : "%s_%zu", given ? given : type->valuestring,
                 number);
    return name;
}

// A name becomes a link in the result file, and a word on the command line.
static Status check_name(const Plan *plan, const char *name, Error *error) {
    const Value *taken;
    bool printable = true;
    for (const char *c = name; *c; c++)
        printable &= (unsigned char)*c >= ' ' && *c != '/';
    if (!*name || strlen(name) > MAX_NAME_BYTES || !printable)
        return FAIL(error, ".name: expected 1 to %d bytes of text without \"/\" or control characters", MAX_NAME_BYTES);
    if (strcmp(name, ".") == 0 || strcmp(name, "all") == 0 || strcmp(name, INPUT_NAME) == 0)
        return FAIL(error, ".name: \"%s\" is reserved", name);
    return plan_find(plan, name, &taken, error) == OK ? FAIL(error, ".name: an earlier stage is called \"%s\"", name)
                                                      : OK;
}

static Status find_type(const cJSON *json, const Registry *registry, const StageType **type, Error *error) {
    const char *names[MAX_STAGE_TYPES + 1] = {0};
    for (size_t t = 0; t < MAX_STAGE_TYPES && registry->types[t]; t++)
        names[t] = registry->types[t]->name;
    const Param params[] = {{.name = "type", .type = PARAM_CHOICE, .required = true, .choices = names}, {0}};
    int index;
    if (!cJSON_IsObject(json))
        return FAIL(error, ": expected an object in { }");
    TRY(params_read(json, params, &index, NULL, error));
    *type = registry->types[index];
    return OK;
}

const TableType *chain_input_table(const cJSON *config, const Registry *registry) {
    const StageType *type;
    Error ignored;
    if (find_type(cJSON_GetArrayItem(json_get(config, "stages"), 0), registry, &type, &ignored) != OK)
        return NULL;
    const TableType *table = type->inputs[0].table;
    return table && table->input ? table : NULL;
}

static Status read_settings(const cJSON *json, const char *other_key, Stage *stage, Pool *pool, Error *error) {
    if (!(stage->settings = pool_alloc(pool, 1, stage->type->settings_size, error)))
        return FAILED;
    InputKeys keys = stage_input_keys(stage->type);
    const char *others[5 + MAX_INPUTS + 1] = {"type", "name", "backend", "function"};
    size_t count = 4;
    for (const Param *key = keys.params; key->name; key++)
        others[count++] = key->name;
    others[count] = other_key;
    TRY(params_parse(json, stage->type->params, others, stage->settings, pool, error));
    return params_read(json, keys.params, stage, pool, error);
}

// A function that gives detections stands in for CFAR, whose plan tells later stages how to read them.
static Status read_function_settings(const cJSON *json, const StageType *next, const Plan *plan, Stage *stage,
                                     Pool *pool, Error *error) {
    Gives gives;
    TRY(function_choose_gives(json, stage, next, plan, &gives, error));
    if (gives == GIVES_DETECTIONS) {
        stage->type = &cfar_stage;
        return read_settings(json, "gives", stage, pool, error);
    }
    TRY(read_settings(json, NULL, stage, pool, error));
    ((FunctionSettings *)stage->settings)->gives = (int)gives;
    return OK;
}

static Status read_stage(const cJSON *stages, const cJSON *json, const Plan *plan, Stage *stage, Pool *pool,
                         Error *error) {
    const StageType *next;
    TRY(find_type(json, plan->registry, &stage->type, error));
    TRY(params_read(json, stage_params, stage, pool, error));
    TRY(pool_printf(pool, &stage->name, error, "%s", stage_name(stages, json).text));
    if (find_type(json->next, plan->registry, &next, error) != OK) // planning meets it again
        next = NULL;
    stage->function.code = function_find(plan->registry, stage->function.name);
    stage->function.feeds_built_in = next && !json_get(json->next, "function");
    TRY(stage->type == &function_stage ? read_function_settings(json, next, plan, stage, pool, error)
                                       : read_settings(json, NULL, stage, pool, error));
    return check_name(plan, stage->name, error);
}

unsigned stage_traits(const cJSON *stage, const Registry *registry) {
    const StageType *type;
    Error ignored; // planning meets it again
    return find_type(stage, registry, &type, &ignored) == OK ? type->traits : 0;
}

unsigned chain_traits(const cJSON *config, const Registry *registry) {
    const cJSON *stages = json_get(config, "stages");
    unsigned traits = 0;
    for (const cJSON *stage = stages ? stages->child : NULL; stage; stage = stage->next)
        traits |= stage_traits(stage, registry);
    return traits;
}

static void hold_stored_channels(Plan *plan, const char *newest, const ReplayStart *start) {
    if (start && start->name && strcmp(newest, start->name) == 0)
        plan_hold_channels(plan, start->source->channels.count, start->source->channels.numbers);
}

Status stage_list_plan(const cJSON *stages, const ReplayStart *start, Plan *plan, cJSON *resolved, Pool *pool,
                       Error *error) {
    if (!cJSON_IsArray(stages) || !stages->child)
        return FAIL(error, "stages: expected a list of at least one stage");
    size_t index = 0;
    hold_stored_channels(plan, INPUT_NAME, start);
    for (const cJSON *json = stages->child; json; json = json->next) {
        Stage stage = {0};
        TRY(pool_printf(pool, &stage.place, error, "stages[%zu]", index++));
        TRY_AT(read_stage(stages, json, plan, &stage, pool, error), error, "%s", stage.place);
        TRY(plan_append(plan, &stage, pool, error));
        if (stage.function.name)
            TRY_AT(function_take_over(&plan->stages[plan->stage_count - 1], error), error, "%s", stage.place);
        hold_stored_channels(plan, stage.name, start);
        cJSON *entry = json_append_object(resolved);
        cJSON_AddStringToObject(entry, "type", stage.type->name);
        params_write(stage_params, &stage, entry);
        params_write(stage_input_keys(stage.type).params, &stage, entry);
        params_write(stage.type->params, stage.settings, entry);
    }
    return OK;
}

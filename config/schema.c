#include "config/schema.h"

#include "config/chain.h"
#include "config/matrix_files.h"
#include "config/noise.h"
#include "config/params.h"
#include "config/scene.h"
#include "pipeline/base/version.h"

#define NUMBER_SCHEMA "{\"type\": \"integer\", \"minimum\": 0}"
#define NUMBERS_SCHEMA                                                                                                 \
    "{\"anyOf\": [" NUMBER_SCHEMA ", {\"type\": \"array\", \"minItems\": 1, \"items\": " NUMBER_SCHEMA "},"            \
    " {\"type\": \"string\", \"pattern\": \"^ *[0-9]+(-[0-9]+)?(, *[0-9]+(-[0-9]+)?)*$\"}]}"

#define PART_SCHEMA                                                                                                    \
    "{\"type\": \"array\", \"minItems\": 1, \"items\": {\"type\": [\"number\", \"array\"], \"items\": {\"type\": "     \
    "\"number\"}}}"
#define PART "{\"$ref\": \"#/definitions/real_matrix\"}"
#define MATRIX_SCHEMA                                                                                                  \
    "{\"anyOf\": [" PART ","                                                                                           \
    " {\"type\": \"object\", \"additionalProperties\": false, \"required\": [\"real\", \"imag\"],"                     \
    "  \"properties\": {\"real\": " PART ", \"imag\": " PART "}}]}"

#define IS_SAR_SCENE                                                                                                   \
    "{\"anyOf\": [{\"required\": [\"antenna\"]}, {\"required\": [\"scatterers\"]},"                                    \
    " {\"required\": [\"radar\"], \"properties\": {\"radar\": {\"required\": [\"platform_speed_mps\"]}}}]}"

static cJSON *with(const char *key, cJSON *value) {
    cJSON *schema = cJSON_CreateObject();
    json_set(schema, key, value);
    return schema;
}

static cJSON *typed(const char *type) {
    return with("type", cJSON_CreateString(type));
}

static cJSON *list_of(cJSON *items, size_t least, size_t most) {
    cJSON *schema = typed("array");
    cJSON_AddNumberToObject(schema, "minItems", (double)least);
    if (most != UNSET)
        cJSON_AddNumberToObject(schema, "maxItems", (double)most);
    json_set(schema, "items", items);
    return schema;
}

static cJSON *one_value(const Param *param) {
    int choices = 0;
    switch (param->type) {
    case PARAM_FLAG: return typed("boolean");
    case PARAM_TEXT: return typed("string");
    case PARAM_JSON: return cJSON_CreateObject();
    case PARAM_NUMBERS: return cJSON_Parse(NUMBERS_SCHEMA);
    case PARAM_MATRIX: return cJSON_Parse("{\"allOf\": [{\"$ref\": \"#/definitions/matrix\"}]}");
    case PARAM_CHOICE:
        while (param->choices[choices])
            choices++;
        return with("enum", cJSON_CreateStringArray(param->choices, choices));
    case PARAM_COUNT:
    case PARAM_REAL: break;
    }
    cJSON *schema = typed(param->type == PARAM_COUNT ? "integer" : "number");
    cJSON_AddNumberToObject(schema, param->exclusive ? "exclusiveMinimum" : "minimum", param->min);
    cJSON_AddNumberToObject(schema, param->exclusive ? "exclusiveMaximum" : "maximum", param->max);
    return schema;
}

static cJSON *one_value_or(const Param *param, cJSON *other) {
    cJSON *either = cJSON_CreateArray();
    cJSON_AddItemToArray(either, one_value(param));
    cJSON_AddItemToArray(either, other);
    return with("anyOf", either);
}

static cJSON *property(const Param *given) {
    const Param as_list = param_as_list(given), *param = &as_list;
    cJSON *schema = param->pairs ? list_of(one_value(param), 2, 2) : one_value(param);
    if (param->or_first)
        schema = one_value_or(param, schema);
    if (param->list_max)
        schema = list_of(schema, 1, param->list_max);
    if (param->or_single)
        schema = one_value_or(param, schema);
    Error description;
    error_set(&description, param->unit ? "%s Unit: %s." : "%s", param->help, param->unit);
    cJSON_AddStringToObject(schema, "description", description.message);
    if (param->fallback)
        json_set(schema, "default", cJSON_Parse(param->fallback));
    return schema;
}

static void add_key(cJSON *object, const char *key, cJSON *schema, bool required) {
    json_set(json_get(object, "properties"), key, schema);
    if (required && !json_get(object, "required"))
        cJSON_AddArrayToObject(object, "required");
    if (required)
        cJSON_AddItemToArray(json_get(object, "required"), cJSON_CreateString(key));
}

static void add_params(cJSON *object, const Param *params) {
    for (; params && params->name; params++)
        add_key(object, params->name, property(params), params->required);
}

static cJSON *object_of(const Param *params) {
    cJSON *schema = typed("object");
    cJSON_AddFalseToObject(schema, "additionalProperties");
    cJSON_AddObjectToObject(schema, "properties");
    add_params(schema, params);
    return schema;
}

// The keys of a whole chain or scene.
static cJSON *config_of(const Param *params) {
    cJSON *schema = object_of(params);
    add_key(schema, "$schema", typed("string"), false);
    add_key(schema, "version", with("const", cJSON_CreateNumber(CONFIG_VERSION)), false);
    add_key(schema, "radar", with("$ref", cJSON_CreateString("#/definitions/radar")), false);
    return schema;
}

static Status hold_root(cJSON *root, const char *title, Pool *pool, cJSON **schema, Error *error) {
    TRY(json_hold(root, pool, schema, error));
    cJSON_AddStringToObject(root, "$schema", "http://json-schema.org/draft-07/schema#");
    cJSON_AddStringToObject(root, "title", title);
    json_set(root, "definitions", with("radar", object_of(radar_params)));
    return OK;
}

// With a rule for each type, in place of a choice among them, an editor blames the key and not the whole stage.
static cJSON *stage_of(const Registry *registry) {
    cJSON *schema = typed("object"), *names = cJSON_CreateArray();
    cJSON_AddObjectToObject(schema, "properties");
    add_key(schema, "type", with("enum", names), true);
    cJSON *rules = cJSON_AddArrayToObject(schema, "allOf");
    for (const StageType *const *type = registry->types; *type; type++) {
        cJSON *rule = json_append_object(rules), *is_type = with("properties", cJSON_CreateObject());
        cJSON *settings = object_of((*type)->params);
        cJSON_AddItemToArray(names, cJSON_CreateString((*type)->name));
        add_key(is_type, "type", with("const", cJSON_CreateString((*type)->name)), true);
        add_key(settings, "type", with("description", cJSON_CreateString((*type)->summary)), false);
        add_params(settings, stage_params);
        add_params(settings, stage_input_keys(*type).params);
        json_set(rule, "if", is_type);
        json_set(rule, "then", settings);
    }
    return schema;
}

Status schema_of_chains(const Registry *registry, Pool *pool, cJSON **schema, Error *error) {
    TRY(hold_root(config_of(NULL), "A radarchain chain", pool, schema, error));
    add_key(*schema, "input", object_of(input_params), false);
    add_key(*schema, "noise", object_of(noise_params), false);
    add_key(*schema, "stages", list_of(stage_of(registry), 1, MAX_STAGES), true);
    cJSON *definitions = json_get(*schema, "definitions");
    json_set(definitions, "real_matrix", cJSON_Parse(PART_SCHEMA));
    json_set(definitions, "matrix", cJSON_Parse(MATRIX_SCHEMA));
    cJSON_AddItemToArray(json_get(json_get(definitions, "matrix"), "anyOf"), object_of(file_reference_params));
    return OK;
}

static cJSON *scene_of(const SceneForm *form) {
    cJSON *schema = config_of(form->params);
    for (const ScenePart *part = form->parts; part->key; part++)
        add_key(schema, part->key, part->is_list ? list_of(object_of(part->params), 0, UNSET) : object_of(part->params),
                false);
    return schema;
}

static cJSON *branch(const char *condition, const SceneForm *form, cJSON *otherwise) {
    cJSON *schema = with("if", cJSON_Parse(condition));
    json_set(schema, "then", scene_of(form));
    json_set(schema, "else", otherwise);
    return schema;
}

// The kinds are told apart as `simulate` does it.
Status schema_of_scenes(Pool *pool, cJSON **schema, Error *error) {
    cJSON *kinds = scene_of(&scene_form);
    kinds = branch("{\"required\": [\"emitters\"]}", &emitter_scene_form, kinds);
    kinds = branch(IS_SAR_SCENE, &sar_scene_form, kinds);
    return hold_root(kinds, "A radarchain scene", pool, schema, error);
}

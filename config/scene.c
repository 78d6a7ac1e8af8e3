#include "config/scene.h"

#include "config/params.h"
#include "pipeline/base/numeric.h"
#include "sim/check.h"

Status scene_parse_list(const cJSON *config, const char *key, const Param *params, size_t size, Pool *pool, Rows *rows,
                        Error *error) {
    const cJSON *list = json_get(config, key);
    if (list && !cJSON_IsArray(list))
        return FAIL(error, "%s: expected a list in [ ]", key);
    char *items = pool_alloc(pool, (size_t)cJSON_GetArraySize(list), size, error);
    if (!items)
        return FAILED;
    *rows = (Rows){items, 0};
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next, rows->count++)
        TRY_AT(params_parse(item, params, NULL, items + rows->count * size, pool, error), error, "%s[%zu]", key,
               rows->count);
    return OK;
}

Status scene_parse_head(const cJSON *config, const SceneForm *form, void *settings, Radar *radar, Pool *pool,
                        Error *error) {
    const char *others[3 + COUNT(form->parts)] = {"version", "$schema", "radar"};
    for (size_t p = 0; p < COUNT(form->parts); p++)
        others[3 + p] = form->parts[p].key;
    TRY(config_check_version(config, error));
    TRY(config_at_root(params_parse(config, form->params, others, settings, pool, error), error));
    TRY_AT(params_parse(json_get(config, "radar"), radar_params, NULL, radar, pool, error), error, "radar");
    return radar_check(radar, error);
}

const SceneForm scene_form = {
    scene_params,
    {{"targets", target_params, true}, {"clutter", clutter_params, true}, {"jammers", jammer_params, true}}};

Status scene_parse(const cJSON *config, Pool *pool, Scene *scene, Error *error) {
    Rows targets, clutter, jammers;
    *scene = (Scene){0};
    TRY(scene_parse_head(config, &scene_form, scene, &scene->radar, pool, error));
    TRY(scene_parse_list(config, "targets", target_params, sizeof(Target), pool, &targets, error));
    TRY(scene_parse_list(config, "clutter", clutter_params, sizeof(Clutter), pool, &clutter, error));
    TRY(scene_parse_list(config, "jammers", jammer_params, sizeof(Jammer), pool, &jammers, error));
    scene->jammers = jammers.rows;
    scene->jammer_count = jammers.count;
    scene->targets = targets.rows;
    scene->target_count = targets.count;
    scene->clutter = clutter.rows;
    scene->clutter_count = clutter.count;
    if (json_get(config, "cpis") && json_get(config, "scans"))
        return FAIL(error, "give either \"cpis\" or \"scans\"");
    return scene_complete(scene, (Target *)targets.rows, pool, error);
}

Status scene_attributes(const Scene *scene, Pool *pool, cJSON **attributes, Error *error) {
    TRY(json_hold(cJSON_CreateObject(), pool, attributes, error));
    params_write(radar_params, &scene->radar, *attributes);
    return OK;
}

const SceneForm emitter_scene_form = {emitter_scene_params, {{"emitters", emitter_params, true}}};

Status emitter_scene_parse(const cJSON *config, Pool *pool, EmitterScene *scene, Error *error) {
    Rows emitters;
    TRY(scene_parse_head(config, &emitter_scene_form, scene, &scene->radar, pool, error));
    TRY(scene_parse_list(config, "emitters", emitter_params, sizeof(Emitter), pool, &emitters, error));
    scene->emitters = emitters.rows;
    scene->emitter_count = emitters.count;
    return emitter_scene_check(scene, error);
}

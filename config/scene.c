#include "config/scene.h"

#include "config/params.h"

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

Status scene_parse(const cJSON *config, Pool *pool, Scene *scene, Error *error) {
    static const char *const others[] = {"version", "radar", "targets", "clutter", NULL};
    Rows targets, clutter;
    TRY(config_check_version(config, error));
    TRY(config_at_root(params_parse(config, scene_params, others, scene, pool, error), error));
    TRY_AT(params_parse(json_get(config, "radar"), radar_params, NULL, &scene->radar, pool, error), error, "radar");
    TRY(scene_parse_list(config, "targets", target_params, sizeof(Target), pool, &targets, error));
    TRY(scene_parse_list(config, "clutter", clutter_params, sizeof(Clutter), pool, &clutter, error));
    scene->targets = targets.rows;
    scene->target_count = targets.count;
    scene->clutter = clutter.rows;
    scene->clutter_count = clutter.count;
    return scene_check(scene, error);
}

Status scene_attributes(const Scene *scene, Pool *pool, cJSON **attributes, Error *error) {
    TRY(json_hold(cJSON_CreateObject(), pool, attributes, error));
    params_write(radar_params, &scene->radar, *attributes);
    return OK;
}

Status emitter_scene_parse(const cJSON *config, Pool *pool, EmitterScene *scene, Error *error) {
    static const char *const others[] = {"version", "radar", "emitters", NULL};
    Rows emitters;
    TRY(config_check_version(config, error));
    TRY(config_at_root(params_parse(config, emitter_scene_params, others, scene, pool, error), error));
    TRY_AT(params_parse(json_get(config, "radar"), radar_params, NULL, &scene->radar, pool, error), error, "radar");
    TRY(scene_parse_list(config, "emitters", emitter_params, sizeof(Emitter), pool, &emitters, error));
    scene->emitters = emitters.rows;
    scene->emitter_count = emitters.count;
    return emitter_scene_check(scene, error);
}

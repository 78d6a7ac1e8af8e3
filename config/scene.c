#include "config/scene.h"

#include "config/params.h"

Status scene_parse(const cJSON *config, Pool *pool, Scene *scene, Error *error) {
    const cJSON *list = json_get(config, "targets");
    Target *targets;
    TRY(config_check_version(config, error));
    TRY(config_at_root(params_parse(config, scene_params,
                                    (const char *[]){"version", "radar", "targets", "$schema", NULL}, scene, pool,
                                    error),
                       error));
    TRY_AT(params_parse(json_get(config, "radar"), radar_params, NULL, &scene->radar, pool, error), error, "radar");
    if (list && !cJSON_IsArray(list))
        return FAIL(error, "targets: expected a list in [ ]");
    TRY(NEW(targets, (size_t)cJSON_GetArraySize(list), pool, error));
    scene->targets = targets;
    scene->target_count = 0;
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next, scene->target_count++)
        TRY_AT(params_parse(item, target_params, NULL, &targets[scene->target_count], pool, error), error,
               "targets[%zu]", scene->target_count);
    return scene_check(scene, error);
}

Status scene_attributes(const Scene *scene, Pool *pool, cJSON **attributes, Error *error) {
    TRY(json_hold(cJSON_CreateObject(), pool, attributes, error));
    params_write(radar_params, &scene->radar, *attributes);
    return OK;
}

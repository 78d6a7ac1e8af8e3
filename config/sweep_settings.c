#include "config/sweep_settings.h"

#include "config/overrides.h"
#include "config/scene.h"

#include <string.h>

static bool starts_with_key(const char *setting, const char *key) {
    size_t length = strcspn(setting, ".[=");
    return length == strlen(key) && strncmp(setting, key, length) == 0;
}

// What follows the setting's first key and its dot, or NULL if it starts otherwise.
static const char *after_key(const char *setting, const char *key) {
    return starts_with_key(setting, key) && setting[strlen(key)] == '.' ? setting + strlen(key) + 1 : NULL;
}

static bool is_of_scene(const char *setting) {
    for (const Param *param = scene_form.params; param->name; param++)
        if (starts_with_key(setting, param->name))
            return true;
    for (const ScenePart *part = scene_form.parts; part->key; part++)
        if (starts_with_key(setting, part->key))
            return true;
    return false;
}

// A chain takes from the scene each radar value that it lacks, so removing one of its own leaves the scene as it is.
static Status set_radar(cJSON *chain, cJSON *scene, const char *setting, Error *error) {
    cJSON *radar = json_get(chain, "radar"), *own = radar ? radar->child : NULL;
    while (own && !starts_with_key(after_key(setting, "radar"), own->string))
        own = own->next;
    if (own)
        TRY(config_override(chain, setting, error));
    return own && strcmp(setting + strcspn(setting, "="), "=null") == 0 ? OK : config_override(scene, setting, error);
}

static Status apply(cJSON *chain, cJSON *scene, const char *setting, Error *error) {
    if (after_key(setting, "chain"))
        return config_override(chain, after_key(setting, "chain"), error);
    if (after_key(setting, "scene"))
        return config_override(scene, after_key(setting, "scene"), error);
    if (after_key(setting, "radar"))
        return set_radar(chain, scene, setting, error);
    return config_override(is_of_scene(setting) ? scene : chain, setting, error);
}

Status sweep_override(cJSON *chain, cJSON *scene, const char *const *settings, size_t count, Error *error) {
    for (size_t s = 0; s < count; s++)
        TRY_AT(apply(chain, scene, settings[s], error), error, "--set %s: ", settings[s]);
    return OK;
}

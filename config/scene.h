// A scene's config.
#pragma once

#include "pipeline/json.h"
#include "sim/emitters.h"
#include "sim/scene.h"

Status scene_parse(const cJSON *config, Pool *pool, Scene *scene, Error *error);

// A list of objects, as an array of structs of `size` bytes.
Status scene_parse_list(const cJSON *config, const char *key, const Param *params, size_t size, Pool *pool, Rows *rows,
                        Error *error);

// The root attributes of the scene's capture.
Status scene_attributes(const Scene *scene, Pool *pool, cJSON **attributes, Error *error);

Status emitter_scene_parse(const cJSON *config, Pool *pool, EmitterScene *scene, Error *error);

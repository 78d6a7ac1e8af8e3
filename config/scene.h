// A scene's config.
#pragma once

#include "pipeline/json.h"
#include "sim/emitters.h"
#include "sim/scene.h"

Status scene_parse(const cJSON *config, Pool *pool, Scene *scene, Error *error);

// The root attributes of the scene's capture.
Status scene_attributes(const Scene *scene, Pool *pool, cJSON **attributes, Error *error);

Status emitter_scene_parse(const cJSON *config, Pool *pool, EmitterScene *scene, Error *error);

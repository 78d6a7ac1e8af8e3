// Any text as a chain and as a scene. A chain that is accepted must resolve to a config that resolves to itself.
#include "config/chain.h"
#include "config/sar_scene.h"
#include "config/scene.h"
#include "stages/registry.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A calibration by simulation takes seconds under the sanitizers, and parses nothing.
static void spare_calibration(const cJSON *stages) {
    for (cJSON *stage = stages ? stages->child : NULL; stage; stage = stage->next)
        if (json_get(stage, "pfa") && !json_get(stage, "calibration"))
            cJSON_AddStringToObject(stage, "calibration", "textbook");
}

static Status resolve(const char *text, Pool *pool, const char **resolved, Error *error) {
    cJSON *config;
    Chain chain;
    TRY(json_parse(text, pool, &config, error));
    spare_calibration(json_get(config, "stages"));
    TRY(chain_plan(config, &stage_registry, ELEMENT_INT16, (size_t[]){2, 9, 64}, pool, &chain, error));
    return json_print(chain.config, false, pool, resolved, error);
}

static bool is_scene(const cJSON *config, Pool *pool, Error *error) {
    return scene_parse(config, pool, &(Scene){0}, error) == OK ||
           emitter_scene_parse(config, pool, &(EmitterScene){0}, error) == OK ||
           (!json_get(config, "image") &&
            sar_scene_parse(config, "", pool, &(SarScene){0}, error) == OK); // opens no file
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED Pool pool = {0};
    Error error = {""};
    const char *text, *once, *twice;
    cJSON *config;
    if (pool_printf(&pool, &text, &error, "%.*s", (int)size, (const char *)data) != OK)
        return 0;
    if (json_parse(text, &pool, &config, &error) != OK || is_scene(config, &pool, &error))
        return 0;
    if (resolve(text, &pool, &once, &error) != OK)
        return 0;
    if (resolve(once, &pool, &twice, &error) != OK || strcmp(once, twice) != 0) {
        fprintf(stderr, "%s\n%s\n", once, error.message);
        abort();
    }
    return 0;
}

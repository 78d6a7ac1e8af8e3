#include "config/load.h"

#include "config/matrix_files.h"
#include "config/overrides.h"
#include "stages/registry.h"

static Status list_files(const cJSON *json, const char *config_path, Pool *pool, Vector *files, Error *error) {
    const char *name = cJSON_GetStringValue(json_get(json, "file")), *path;
    if (name) {
        TRY(config_file_path(config_path, name, pool, &path, error));
        TRY(vector_append(files, (const void *)&path, 1, sizeof path, pool, error));
    }
    for (const cJSON *item = json->child; item; item = item->next)
        TRY(list_files(item, config_path, pool, files, error));
    return OK;
}

Status config_load_coefficients(cJSON *config, const char *path, const Registry *registry, Pool *pool, Vector *files,
                                Error *error) {
    TRY(list_files(config, path, pool, files, error));
    TRY(config_complete_paths(config, path, registry, pool, files, error));
    return matrix_files_load(config, path, registry, error);
}

Status config_read(const char *path, Pool *pool, cJSON **config, Error *error) {
    TRY(json_load(path, pool, config, error));
    return cJSON_IsObject(*config) ? OK : FAIL(error, "%s: expected an object in { }", path);
}

Status config_load(const char *path, const char *const *settings, size_t count, Pool *pool, cJSON **config,
                   Vector *files, Error *error) {
    TRY(config_read(path, pool, config, error));
    TRY(config_override_all(*config, settings, count, error));
    TRY_AT(config_load_coefficients(*config, path, &stage_registry, pool, files, error), error, "%s: ", path);
    return OK;
}

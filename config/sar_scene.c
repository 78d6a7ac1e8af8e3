#include "config/sar_scene.h"

#include "config/matrix_files.h"
#include "config/params.h"
#include "config/scene.h"

bool is_sar_scene(const cJSON *config) {
    return json_get(json_get(config, "radar"), "platform_speed_mps") || json_get(config, "antenna") ||
           json_get(config, "scatterers");
}

static Status add_image(const cJSON *json, const char *config_path, Pool *pool, SarScene *scene, Error *error) {
    SCOPED Pool scratch = {0};
    ReflectivityImage image;
    Matrix pixels;
    TRY(params_parse(json, image_params, NULL, &image, &scratch, error));
    TRY(matrix_file_read(json, config_path, &scratch, &pixels, error));
    return sar_scene_add_image(scene, &image, &pixels, pool, error);
}

Status sar_scene_parse(const cJSON *config, const char *path, Pool *pool, SarScene *scene, Error *error) {
    static const char *const others[] = {"version", "radar", "antenna", "scatterers", "image", NULL};
    SCOPED Pool scratch = {0};
    Rows listed;
    *scene = (SarScene){0};
    TRY(config_check_version(config, error));
    TRY(config_at_root(params_parse(config, sar_scene_params, others, &scene->recording, pool, error), error));
    TRY_AT(params_parse(json_get(config, "radar"), radar_params, NULL, &scene->recording.radar, pool, error), error,
           "radar");
    TRY_AT(params_parse(json_get(config, "antenna"), antenna_params, NULL, &scene->antenna, pool, error), error,
           "antenna");
    TRY(sar_scene_check(scene, error));
    TRY(scene_parse_list(config, "scatterers", scatterer_params, sizeof(Scatterer), &scratch, &listed, error));
    if (listed.count)
        TRY(vector_append(&scene->scatterers, listed.rows, listed.count, sizeof(Scatterer), pool, error));
    if (json_get(config, "image"))
        TRY_AT(add_image(json_get(config, "image"), path, pool, scene, error), error, "image");
    return OK;
}

#include "sim/wavefronts.h"

#include "pipeline/model/antenna_array.h"

// An element at (x, z) wavelengths is nearer the source by x cos(elevation) sin(angle) + z sin(elevation).
static void cross_array(const AntennaArray *array, double angle_deg, double elevation_deg, double *turns) {
    double angle = angle_deg * RADIANS_PER_DEGREE, elevation = elevation_deg * RADIANS_PER_DEGREE;
    for (size_t c = 0; c < array->count; c++)
        turns[c] = array->elements[c].x * cos(elevation) * sin(angle) + array->elements[c].z * sin(elevation);
}

Status wavefronts_create(const Scene *scene, Pool *pool, double **turns, Error *error) {
    SCOPED Pool scratch = {0};
    AntennaArray array;
    size_t channels = scene_channels(scene);
    TRY(NEW(*turns, scene_waves(scene) * channels, pool, error));
    if (!radar_has_array(&scene->radar))
        return OK;
    TRY(array_of_radar(&scene->radar, scene_transmitters(scene), scene->channels, &scratch, &array, error));
    for (size_t t = 0; t < scene->target_count; t++)
        cross_array(&array, scene->targets[t].angle_deg, scene->targets[t].elevation_deg, *turns + t * channels);
    for (size_t p = 0; p < scene->clutter_count; p++)
        if (!isnan(scene->clutter[p].angle_deg))
            cross_array(&array, scene->clutter[p].angle_deg, 0, *turns + patch_wave(scene, p) * channels);
    for (size_t j = 0; j < scene->jammer_count; j++)
        cross_array(&array, scene->jammers[j].angle_deg, scene->jammers[j].elevation_deg,
                    *turns + jammer_wave(scene, j) * channels);
    for (size_t i = 0; scene->dechirped && i < scene_waves(scene) * channels; i++)
        (*turns)[i] *= -1;
    return OK;
}

#include "run/simulate/scenes.h"

#include "config/params.h"
#include "config/scene.h"
#include "io/capture/capture_writer.h"

static Status write_capture(const Simulation *self, const EmitterScene *scene, Rows truth, Device *device,
                            Error *error) {
    SCOPED Pool pool = {0};
    Source *source;
    cJSON *attributes;
    CaptureWriter *writer;
    char *samples;
    TRY(emitter_scene_source(scene, truth, device, &pool, &source, error));
    TRY(json_hold(cJSON_CreateObject(), &pool, &attributes, error));
    params_write(radar_params, &scene->radar, attributes);
    TRY(NEW(samples, cube_bytes(&source->cube), &pool, error));
    TRY(capture_writer_create_passive(self->output, source, attributes, &scene->radar, &pool, &writer, error));
    for (size_t cpi = 0; cpi < truth.count; cpi++) {
        TRY(source_read(source, cpi, 1, samples, error));
        TRY(capture_writer_write(writer, cpi, 0, source->cube.rows.length, samples,
                                 (Rows){(const EmitterTruth *)truth.rows + cpi, 1}, error));
        TRY(caller_progress(self->caller, cpi + 1, truth.count, error));
    }
    return capture_writer_commit(writer, error);
}

Status simulate_emitters(Simulation *self, Pool *pool, Error *error) {
    EmitterScene scene;
    Device *device;
    Rows truth;
    TRY_AT(emitter_scene_parse(self->config, pool, &scene, error), error, "%s: ", self->label);
    TRY(emitter_scene_truth(&scene, pool, &truth, error));
    TRY(caller_backend(self->caller, pool, &device, error));
    TRY(write_capture(self, &scene, truth, device, error));
    error_set(&self->summary, "%zu emitters, each a CPI of %zu samples at %zu stations, on %s", truth.count,
              scene.samples, radar_stations(&scene.radar), backend_name(device));
    return OK;
}

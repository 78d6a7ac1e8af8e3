#include "cli/backend.h"
#include "cli/progress.h"
#include "cli/simulate_emitters.h"
#include "cli/simulate_sar.h"
#include "config/overrides.h"
#include "config/sar_scene.h"
#include "config/scene.h"
#include "io/capture_writer.h"
#include "sim/receiver.h"

static const char *output;

static const Option options[] = {
    {"output", OPTION_TEXT, &output, "CAPTURE.h5", "The capture to write. Required.", 'o'},
    {"set", OPTION_TEXTS, &shared.settings, "KEY=VALUE", "Change the scene, as in seed=2 or targets[0].snr_db=-3."},
    SIDE_OPTIONS,
    {"batch", OPTION_COUNT, &shared.batch_cpis, "CPIS",
     "At most this many CPIs in a batch, or pulses of a SAR strip. The capture does not depend on it."},
    {0},
};

static Status write_capture(const Scene *scene, Device *device, size_t *saturated, Error *error) {
    SCOPED Pool pool = {0};
    Source *source;
    cJSON *attributes;
    CaptureWriter *writer;
    Progress *progress;
    char *samples;
    Truth *truth;
    TRY(scene_source_on(scene, device, shared.batch_cpis, &pool, &source, error));
    TRY(scene_attributes(scene, &pool, &attributes, error));
    TRY(NEW(samples, cube_bytes(&source->cube), &pool, error));
    TRY(NEW(truth, scene->target_count, &pool, error));
    TRY(progress_start(scene->cpis, &pool, &progress, error));
    TRY(capture_writer_create(output, source, attributes, &pool, &writer, error));
    for (size_t cpi = 0; cpi < scene->cpis; cpi++) {
        for (size_t t = 0; t < scene->target_count; t++)
            truth[t] = scene_truth(scene, cpi, t);
        TRY(source_read(source, cpi, 1, samples, error));
        *saturated += count_saturated((const int16_t *)samples, 2 * cube_cells(&source->cube), scene->adc_bits);
        TRY(capture_writer_write(writer, cpi, samples, (Rows){truth, scene->target_count}, error));
        TRY(progress_update(progress, cpi + 1, error));
    }
    return capture_writer_commit(writer, error);
}

static void warn_of_unseen_targets(const Scene *scene) {
    Cube cube = scene_cube(scene);
    double last_m = axis_position(&cube.columns, (double)(scene->samples - 1));
    for (size_t t = 0; t < scene->target_count; t++)
        if (scene->targets[t].range_m < cube.columns.origin || scene->targets[t].range_m > last_m)
            fprintf(stderr, "warning: targets[%zu] starts at %g m, outside the %g to %g m that are sampled\n", t,
                    scene->targets[t].range_m, cube.columns.origin, last_m);
}

static Status simulate_pulse_doppler(const cJSON *config, const char *path, Pool *pool, Error *error) {
    Scene scene;
    Device *device;
    size_t saturated = 0;
    TRY_AT(scene_parse(config, pool, &scene, error), error, "%s: ", path);
    TRY(open_backend(pool, &device, error));
    TRY(write_capture(&scene, device, &saturated, error));
    if (saturated)
        fprintf(stderr, "warning: %zu values of I or Q are at the limits of the %zu-bit ADC\n", saturated,
                scene.adc_bits);
    warn_of_unseen_targets(&scene);
    fprintf(stderr, "%s: %zu CPIs of %zu x %zu x %zu samples, %zu targets, on %s\n", output, scene.cpis, scene.channels,
            scene.pulses, scene.samples, scene.target_count, backend_name(device));
    return OK;
}

static Status simulate(Call *call, Error *error) {
    const char *path = call->operands[0];
    cJSON *config;
    if (!output)
        return FAIL(error, "simulate: name the capture to write with -o");
    TRY(check_outputs(call, &output, 1, error));
    TRY(config_load(path, shared.settings.items, shared.settings.count, call->pool, &config, error));
    if (is_sar_scene(config))
        return simulate_sar(config, path, output, call->pool, error);
    if (json_get(config, "emitters"))
        return simulate_emitters(config, path, output, call->pool, error);
    return simulate_pulse_doppler(config, path, call->pool, error);
}

const Command simulate_command = {
    "simulate", "SCENE.json -o CAPTURE.h5", "Simulate a capture of moving targets in clutter and noise.", 1, 1, options,
    simulate};

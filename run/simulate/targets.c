#include "run/simulate/scenes.h"

#include "config/scene.h"
#include "io/capture/capture.h"
#include "io/capture/capture_writer.h"
#include "pipeline/model/truth.h"
#include "sim/dechirp.h"
#include "sim/receiver.h"
#include "sim/timeline.h"
#include "sim/truth.h"

// Bursts of different lengths are stacked in one record.
static bool is_stacked(const Scene *scene) {
    return scene->pulse_cycle.count > 0;
}

// What the attributes cannot say. A PRF is given for each pulse of a stack, so that it can be cut in other ways too.
static Status write_timing(const Scene *scene, CaptureWriter *writer, Error *error) {
    SCOPED Pool scratch = {0};
    Vector lengths = {0}, prfs = {0}, times = {0};
    bool stacked = is_stacked(scene), cycles = scene->radar.prf_cycle_hz.count > 0;
    for (size_t number = 0; number < scene->cpis; number++) {
        SceneCpi cpi = scene_cpi(scene, number);
        if (stacked)
            TRY(vector_append(&lengths, &(double){(double)cpi.pulses}, 1, sizeof(double), &scratch, error));
        for (size_t p = 0; cycles && p < (stacked ? cpi.pulses : 1); p++)
            TRY(vector_append(&prfs, &cpi.prf_hz, 1, sizeof(double), &scratch, error));
        for (size_t p = 0; stacked && scene->radar.cpi_period_s > 0 && p < cpi.pulses; p++)
            TRY(vector_append(&times, &(double){pulse_time_s(&cpi, (double)p)}, 1, sizeof(double), &scratch, error));
    }
    const char *names[] = {BURST_SERIES, PRF_SERIES, TIME_SERIES};
    const Vector series[] = {lengths, prfs, times};
    for (size_t s = 0; s < COUNT(series); s++)
        if (series[s].count)
            TRY(capture_writer_add_series(writer, names[s], series[s].items, series[s].count, error));
    return OK;
}

static Status create_capture(const Scene *scene, const SceneModes *modes, const char *output, Pool *pool,
                             CaptureWriter **writer, Error *error) {
    Scene record = *scene;
    cJSON *attributes;
    if (is_stacked(scene)) {
        record.cpis = 1;
        record.pulses = 0;
        for (size_t m = 0; m < modes->count; m++)
            record.pulses += modes->items[m].cpis * modes->items[m].pulses;
    }
    TRY(scene_attributes(scene, pool, &attributes, error));
    TRY(capture_writer_create(output, &(Source){.cube = scene_cube(&record), .cpis = {record.cpis}}, attributes, pool,
                              writer, error));
    return write_timing(scene, *writer, error);
}

// One for each mode that has CPIs, and room for a CPI of any.
static Status open_sources(const SceneModes *modes, Device *device, size_t batch_cpis, Pool *pool, Source **sources,
                           char **samples, Error *error) {
    size_t bytes = 0;
    for (size_t m = 0; m < modes->count && modes->items[m].cpis; m++) {
        TRY(scene_source_on(&modes->items[m], device, batch_cpis, pool, &sources[m], error));
        bytes = max_size(bytes, cube_bytes(&sources[m]->cube));
    }
    return NEW(*samples, bytes, pool, error);
}

static Status write_capture(const Simulation *self, const Scene *scene, Device *device, size_t *saturated,
                            Error *error) {
    SCOPED Pool pool = {0};
    SceneModes modes;
    Source *sources[MAX_MODES];
    size_t made[MAX_MODES] = {0}, stacked_pulses = 0;
    CaptureWriter *writer;
    char *samples;
    Vector truth = {0};
    TRY(scene_modes(scene, &pool, &modes, error));
    TRY(open_sources(&modes, device, self->caller->options.batch_cpis, &pool, sources, &samples, error));
    TRY(create_capture(scene, &modes, self->output, &pool, &writer, error));
    for (size_t cpi = 0; cpi < scene->cpis; cpi++) {
        int mode = modes.round.items[cpi % modes.round.count].mode;
        size_t pulses = modes.items[mode].pulses;
        truth.count = 0;
        TRY(scene_append_truth(scene, cpi, &pool, &truth, error));
        TRY(source_read(sources[mode], made[mode]++, 1, samples, error));
        *saturated += count_saturated((const int16_t *)samples, scene_parts(scene) * cube_cells(&sources[mode]->cube),
                                      scene->adc_bits);
        TRY(capture_writer_write(writer, is_stacked(scene) ? 0 : cpi, stacked_pulses, pulses, samples,
                                 (Rows){truth.items, truth.count}, error));
        stacked_pulses += is_stacked(scene) ? pulses : 0;
        TRY(caller_progress(self->caller, cpi + 1, scene->cpis, error));
    }
    return capture_writer_commit(writer, error);
}

static void summarise(const Scene *scene, const Device *device, Error *summary) {
    size_t fewest = scene->pulses, most = scene->pulses;
    for (size_t cpi = 0; cpi < min_size(scene->cpis, scene->pulse_cycle.count); cpi++) {
        fewest = min_size(fewest, scene_cpi(scene, cpi).pulses);
        most = max_size(most, scene_cpi(scene, cpi).pulses);
    }
    error_set(summary, "%zu CPI%s of ", scene->cpis, plural(scene->cpis));
    if (scene->transmitters > 1)
        error_append(summary, "%zu x ", scene->transmitters);
    error_append(summary, "%zu x ", scene->channels);
    error_append(summary, fewest < most ? "(%zu to %zu)" : "%zu", fewest, most);
    error_append(summary, " x %zu %ssamples, %zu targets", scene->samples, scene->real ? "real " : "",
                 scene->target_count);
    if (scene->jammer_count)
        error_append(summary, ", %zu jammer%s", scene->jammer_count, plural(scene->jammer_count));
    error_append(summary, ", on %s", backend_name(device));
}

static void warn_of_unseen_targets(const Scene *scene, Warnings *warnings) {
    Cube cube = scene_cube(scene);
    double last_m = scene->dechirped ? cube.columns.origin + beat_steps(scene) * beat_step_m(scene)
                                     : axis_position(&cube.columns, (double)(scene->samples - 1));
    for (size_t t = 0; t < scene->target_count; t++)
        if (scene->targets[t].range_m < cube.columns.origin ||
            (scene->targets[t].range_m > last_m && !scene->second_time_around))
            warnings_printf(warnings, "targets[%zu] starts at %g m, outside the %g to %g m that are sampled", t,
                            scene->targets[t].range_m, cube.columns.origin, last_m);
}

Status simulate_targets(Simulation *self, Pool *pool, Error *error) {
    Scene scene;
    Device *device;
    Warnings *warnings = self->caller->warnings;
    size_t saturated = 0;
    TRY_AT(scene_parse(self->config, pool, &scene, error), error, "%s: ", self->label);
    TRY(caller_backend(self->caller, pool, &device, error));
    TRY(write_capture(self, &scene, device, &saturated, error));
    if (saturated)
        warnings_printf(warnings, "%zu values are at the limits of the %zu-bit ADC", saturated, scene.adc_bits);
    warn_of_unseen_targets(&scene, warnings);
    summarise(&scene, device, &self->summary);
    return OK;
}

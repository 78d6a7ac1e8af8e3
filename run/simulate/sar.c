#include "run/simulate/scenes.h"

#include "config/sar_scene.h"
#include "config/scene.h"
#include "io/capture/capture_writer.h"
#include "sim/receiver.h"
#include "sim/sar_echoes.h"

static Status write_strip(const Simulation *self, SarEchoes *echoes, size_t *saturated, Error *error) {
    SCOPED Pool pool = {0};
    const Scene *recording = &echoes->scene->recording;
    Source strip = {.cube = scene_cube(recording), .cpis = {1}};
    size_t batch = echoes->batch_pulses;
    cJSON *attributes;
    CaptureWriter *writer;
    char *samples;
    TRY(scene_attributes(recording, &pool, &attributes, error));
    TRY(NEW(samples, batch * recording->samples * element_size(strip.cube.element), &pool, error));
    TRY(capture_writer_create(self->output, &strip, attributes, &pool, &writer, error));
    for (size_t first = 0; first < recording->pulses; first += batch) {
        size_t pulses = min_size(batch, recording->pulses - first);
        TRY(sar_echoes_make(echoes, first, pulses, samples, error));
        *saturated += count_saturated((const int16_t *)samples, 2 * pulses * recording->samples, recording->adc_bits);
        TRY(capture_writer_write(writer, 0, first, pulses, samples, (Rows){0}, error));
        TRY(caller_progress(self->caller, first / batch + 1, divide_up(recording->pulses, batch), error));
    }
    return capture_writer_commit(writer, error);
}

static void warn(const SarScene *scene, size_t saturated, Warnings *warnings) {
    const Radar *radar = &scene->recording.radar;
    size_t unseen = 0;
    for (size_t s = 0; s < scene->scatterers.count; s++)
        unseen += !sar_scatterer_is_seen(scene, s);
    if (unseen)
        warnings_printf(warnings,
                        "%zu of %zu scatterers lie outside the strip that the beam sweeps and the samples cover",
                        unseen, scene->scatterers.count);
    if (radar->doppler_bandwidth_hz > radar->prf_hz)
        warnings_printf(warnings,
                        "the beam is %g Hz wide in Doppler, which is more than the PRF, so its image will have ghosts",
                        radar->doppler_bandwidth_hz);
    if (saturated)
        warnings_printf(warnings, "%zu values are at the limits of the %zu-bit ADC", saturated,
                        scene->recording.adc_bits);
}

Status simulate_sar(Simulation *self, Pool *pool, Error *error) {
    SarScene scene;
    Device *device;
    SarEchoes *echoes;
    size_t saturated = 0;
    TRY_AT(sar_scene_parse(self->config, self->label, pool, &scene, error), error, "%s: ", self->label);
    TRY(caller_backend(self->caller, pool, &device, error));
    TRY(sar_echoes_create(&scene, device, self->caller->options.batch_cpis, pool, &echoes, error));
    TRY(write_strip(self, echoes, &saturated, error));
    warn(&scene, saturated, self->caller->warnings);
    error_set(&self->summary, "%zu pulses of %zu samples, %zu scatterers, summed in %.3f ms on %s",
              scene.recording.pulses, scene.recording.samples, scene.scatterers.count, 1e3 * echoes->compute_s,
              backend_name(device));
    return OK;
}

// The simulator on a device. The host works out each echo's geometry, and the device makes the samples.
#include "kernels/simulate_records.h"
#include "pipeline/opencl/queue.h"
#include "sim/clutter.h"
#include "sim/dechirp.h"
#include "sim/random.h"
#include "sim/receiver.h"
#include "sim/wavefronts.h"

#define USUAL_BATCH_BYTES (64 * MIB)

extern const char simulate_cl[];

typedef struct {
    PatchRecord record;
    cl_mem amplitudes, tones;
} DevicePatch;

typedef struct {
    Source source;
    const Scene *scene;
    size_t batch_cpis;
    size_t first;     // the index of the first CPI that is on the device now
    SceneShape shape; // with their count
    ReceiverRecord receiver;
    ClutterField field;
    struct {
        cl_uint *numbers, *shifts;
        SlotRecord *slots;
        EchoRecord *echoes;
        float *amplitudes;
    } host; // what is uploaded for a batch
    DevicePatch *patches;
    cl_mem numbers, slots, echoes, wavefronts, jammer_rms, shifts, reflectivity, pulse, samples, codes;
    Kernel reflect, sample, quantise;
    Queue queue;
} DeviceSource;

static EchoRecord echo_record(const Radar *radar, Echo echo) {
    double sweep = echo.sweep_hz_per_s, t_s = echo.first_s, step_s = 1 / radar->sample_rate_hz;
    return (EchoRecord){
        .start = fixed_turns(echo.turns + echo.frequency_hz * t_s + sweep * t_s * t_s / 2),
        .per_sample = fixed_turns((echo.frequency_hz + sweep * t_s) * step_s),
        .curve = fixed_turns(sweep * step_s * step_s / 2),
        .first = (unsigned)echo.first,
        .end = (unsigned)echo.end,
        .wave = (unsigned)echo.wave,
        .amplitude = (float)echo.amplitude,
    };
}

static ReceiverRecord receiver_record(const Scene *scene) {
    StandingBeats beats = scene->dechirped ? standing_beats(scene) : (StandingBeats){0};
    return (ReceiverRecord){
        .key = stream_key(scene->seed, STREAM_NOISE),
        .oscillator_step = fixed_turns(scene->if_hz / scene->radar.sample_rate_hz),
        .beat_start = fixed_turns(beats.start),
        .beat_step = fixed_turns(1 / (double)scene->samples),
        .beat_curve = fixed_turns(beats.curve),
        .noise_rms = (float)sqrt(scene->noise_power),
        .dechirped = scene->dechirped,
        .real = scene->real,
    };
}

static Status upload(DeviceSource *self, cl_mem buffer, const void *data, size_t bytes, Error *error) {
    if (bytes == 0)
        return OK;
    return opencl_check(clEnqueueWriteBuffer(self->queue.handle, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL),
                        "uploading echoes", error);
}

static Status upload_echoes(DeviceSource *self, Error *error) {
    const Scene *scene = self->scene;
    cl_uint count = 0;
    SlotRecord *record = self->host.slots;
    for (size_t c = 0; c < self->shape.cpis; c++) {
        self->host.numbers[c] = (cl_uint)numbering_number(self->source.cpis, self->first + c);
        SceneCpi cpi = scene_cpi(scene, self->host.numbers[c]);
        for (size_t slot = 0; slot < self->shape.slots; slot++, record++) {
            SentPulse sent = scene_slot(scene, &cpi, slot);
            *record = (SlotRecord){fixed_turns(oscillator_turns(scene, &sent)), count,
                                   .direction = sweep_direction(scene, &cpi, sent.pulse)};
            for (size_t s = 0; s < scene_scatterers(scene); s++) {
                Echo echoes[MAX_ECHOES];
                size_t found = scatterer_echoes(scene, s, sent, echoes);
                for (size_t e = 0; e < found; e++)
                    self->host.echoes[count++] = echo_record(&scene->radar, echoes[e]);
            }
            record->end_echo = count;
        }
    }
    TRY(upload(self, self->numbers, self->host.numbers, self->shape.cpis * sizeof(cl_uint), error));
    TRY(upload(self, self->slots, self->host.slots, (size_t)(record - self->host.slots) * sizeof *record, error));
    return upload(self, self->echoes, self->host.echoes, count * sizeof(EchoRecord), error);
}

static Status upload_clutter(DeviceSource *self, Error *error) {
    const Scene *scene = self->scene;
    const ClutterField *field = &self->field;
    size_t cpis = self->shape.cpis, shifts = scene->pulses * field->trips;
    for (size_t p = 0; p < scene->clutter_count; p++) {
        for (size_t c = 0; c < cpis; c++) {
            SceneCpi cpi = scene_cpi(scene, self->host.numbers[c]);
            clutter_amplitudes(scene, field, p, &cpi, self->host.amplitudes + c * field->ground_cells);
        }
        TRY(upload(self, self->patches[p].amplitudes, self->host.amplitudes, cpis * field->ground_cells * sizeof(float),
                   error));
    }
    for (size_t c = 0; c < cpis; c++) {
        SceneCpi cpi = scene_cpi(scene, self->host.numbers[c]);
        clutter_shifts(scene, field, &cpi, self->host.shifts + c * shifts);
    }
    return upload(self, self->shifts, self->host.shifts, cpis * shifts * sizeof(cl_uint), error);
}

static Status simulate_batch(DeviceSource *self, size_t first, Error *error) {
    const Scene *scene = self->scene;
    self->first = first;
    self->shape.cpis = (unsigned)min_size(self->batch_cpis, scene->cpis - first);
    size_t rows = self->shape.cpis * scene_channels(scene) * scene->pulses, samples = rows * scene->samples;
    size_t parts = samples * scene_parts(scene);
    TRY(upload_echoes(self, error));
    TRY(upload_clutter(self, error));
    for (const DevicePatch *patch = self->patches; patch < self->patches + scene->clutter_count; patch++)
        TRY(LAUNCH(&self->queue, &self->reflect, kernel_groups(&self->reflect, rows * self->shape.cells), error,
                   BUFFER(self->reflectivity), STRUCT(self->shape), BUFFER(self->numbers), STRUCT(patch->record),
                   UINT(patch == self->patches), BUFFER(patch->amplitudes), BUFFER(self->shifts), BUFFER(patch->tones),
                   BUFFER(self->wavefronts)));
    TRY(LAUNCH(&self->queue, &self->sample, kernel_groups(&self->sample, samples), error, BUFFER(self->samples),
               STRUCT(self->shape), BUFFER(self->numbers), STRUCT(self->receiver), BUFFER(self->slots),
               BUFFER(self->echoes), BUFFER(self->wavefronts), BUFFER(self->reflectivity), BUFFER(self->pulse),
               BUFFER(self->jammer_rms)));
    if (!scene->adc_bits)
        return OK;
    return LAUNCH(&self->queue, &self->quantise, kernel_groups(&self->quantise, parts), error, BUFFER(self->samples),
                  BUFFER(self->codes), UINT(parts), FLOAT(1 << (scene->adc_bits - 1)));
}

static Status read_cpi(Source *source, size_t index, void *data, Error *error) {
    DeviceSource *self = (DeviceSource *)source;
    size_t bytes = cube_bytes(&source->cube);
    if (index < self->first || index >= self->first + self->shape.cpis)
        TRY(simulate_batch(self, index, error));
    return opencl_check(clEnqueueReadBuffer(self->queue.handle, self->scene->adc_bits ? self->codes : self->samples,
                                            CL_TRUE, (index - self->first) * bytes, bytes, data, 0, NULL, NULL),
                        "reading simulated samples", error);
}

// A kernel's argument needs a buffer even where the scene has nothing to put in it.
static Status buffer_of(Device *device, size_t bytes, const void *contents, Pool *pool, cl_mem *buffer, Error *error) {
    return device_buffer(device, max_size(bytes, 1), bytes ? contents : NULL, pool, buffer, error);
}

static Status allocate_clutter(DeviceSource *self, Device *device, Pool *pool, Error *error) {
    const Scene *scene = self->scene;
    const ClutterField *field = &self->field;
    size_t amplitudes = self->batch_cpis * field->ground_cells, rows = self->batch_cpis * scene->pulses;
    TRY(NEW(self->patches, scene->clutter_count, pool, error));
    self->shape.cells = (unsigned)field->cells;
    self->shape.pulse_length = (unsigned)field->pulse_length;
    self->shape.ground_cells = (unsigned)field->ground_cells;
    self->shape.trips = (unsigned)field->trips;
    for (size_t c = 0; c < scene->clutter_count; c++) {
        const Patch *patch = &field->patches[c];
        DevicePatch *copy = &self->patches[c];
        copy->record = (PatchRecord){.key = stream_key(scene->seed, STREAM_SPECKLE + c),
                                     .wave = (unsigned)patch_wave(scene, c),
                                     .first = (unsigned)patch->first,
                                     .end = (unsigned)patch->end,
                                     .lines = (unsigned)patch->lines,
                                     .diffuse = patch->diffuse};
        TRY(buffer_of(device, amplitudes * sizeof(float), NULL, pool, &copy->amplitudes, error));
        TRY(buffer_of(device, self->shape.slots * patch->lines * sizeof(cl_float2), patch->tones, pool, &copy->tones,
                      error));
    }
    TRY(NEW(self->host.amplitudes, amplitudes, pool, error));
    TRY(NEW(self->host.shifts, rows * field->trips, pool, error));
    TRY(buffer_of(device, rows * field->trips * sizeof(cl_uint), NULL, pool, &self->shifts, error));
    TRY(buffer_of(device, rows * scene_channels(scene) * field->cells * sizeof(cl_float2), NULL, pool,
                  &self->reflectivity, error));
    return buffer_of(device, field->pulse_length * sizeof(cl_float2), field->pulse, pool, &self->pulse, error);
}

static Status upload_waves(DeviceSource *self, Device *device, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    const Scene *scene = self->scene;
    size_t count = scene_waves(scene) * scene_channels(scene);
    double *turns;
    Turns *fixed;
    float *rms;
    TRY(wavefronts_create(scene, &scratch, &turns, error));
    TRY(NEW(fixed, count, &scratch, error));
    TRY(NEW(rms, scene->jammer_count, &scratch, error));
    for (size_t i = 0; i < count; i++)
        fixed[i] = fixed_turns(turns[i]);
    for (size_t j = 0; j < scene->jammer_count; j++)
        rms[j] = (float)sqrt(power_over_noise(scene, scene->jammers[j].jnr_db));
    TRY(buffer_of(device, count * sizeof *fixed, fixed, pool, &self->wavefronts, error));
    return buffer_of(device, scene->jammer_count * sizeof *rms, rms, pool, &self->jammer_rms, error);
}

static size_t most_echoes(const Scene *scene) {
    return scene_transmitters(scene) * scene->pulses * scene_scatterers(scene) *
           (scene->second_time_around ? MAX_ECHOES : 1);
}

static Status choose_batch(DeviceSource *self, Device *device, size_t wanted_cpis, Error *error) {
    const Scene *scene = self->scene;
    const ClutterField *field = &self->field;
    const DeviceLimits *limits = &device->info.limits;
    size_t cells = scene_channels(scene) * scene->pulses * max_size(field->cells, scene->samples);
    size_t clutter_words = field->ground_cells * scene->clutter_count + scene->pulses * field->trips;
    size_t largest = max_size(max_size(cells * sizeof(cl_float2), clutter_words * sizeof(cl_uint)),
                              most_echoes(scene) * sizeof(EchoRecord));
    size_t room =
        min_size(min_size(limits->buffer_bytes, limits->memory_bytes / 4), MAX_BATCH_CELLS * sizeof(cl_float2));
    if (largest > room)
        return FAIL(error, "one CPI needs a buffer of %zu MiB, and %s has room for %zu; simulate it with --backend cpu",
                    largest / MIB, device->info.name, room / MIB);
    size_t cpis = min_size(wanted_cpis ? wanted_cpis : USUAL_BATCH_BYTES / largest, room / largest);
    // The modes of a scene share the device, each by its share of the CPIs.
    size_t spanned = (size_t)numbering_number(self->source.cpis, scene->cpis - 1) + 1;
    self->batch_cpis = max_size(min_size(cpis, spanned) * scene->cpis / spanned, 1);
    return OK;
}

static Status allocate_batch(DeviceSource *self, Device *device, Pool *pool, Error *error) {
    const Scene *scene = self->scene;
    size_t cpis = self->batch_cpis, slots = cpis * self->shape.slots,
           samples = slots * scene->channels * scene->samples;
    TRY(NEW(self->host.numbers, cpis, pool, error));
    TRY(buffer_of(device, cpis * sizeof(cl_uint), NULL, pool, &self->numbers, error));
    TRY(NEW(self->host.slots, slots, pool, error));
    TRY(buffer_of(device, slots * sizeof(SlotRecord), NULL, pool, &self->slots, error));
    TRY(NEW(self->host.echoes, cpis * most_echoes(scene), pool, error));
    TRY(buffer_of(device, cpis * most_echoes(scene) * sizeof(EchoRecord), NULL, pool, &self->echoes, error));
    TRY(buffer_of(device, samples * sizeof(cl_float2), NULL, pool, &self->samples, error));
    return buffer_of(device, scene->adc_bits ? samples * sizeof(cl_short2) : 0, NULL, pool, &self->codes, error);
}

Status scene_source_on(const Scene *scene, Device *device, size_t batch_cpis, Pool *pool, Source **source,
                       Error *error) {
    DeviceSource *self;
    KernelSource kernels = {simulate_cl, NULL};
    if (!device)
        return scene_source(scene, pool, source, error);
    TRY(NEW(self, 1, pool, error));
    self->source = (Source){.path = "scene",
                            .cube = scene_cube(scene),
                            .cpis = scene_numbering(scene),
                            .channels = {scene_channels(scene)},
                            .read = read_cpi};
    self->scene = scene;
    self->shape = (SceneShape){
        .channels = (unsigned)scene_channels(scene),
        .pulses = (unsigned)scene->pulses,
        .samples = (unsigned)scene->samples,
        .receivers = (unsigned)scene->channels,
        .slots = (unsigned)(scene_transmitters(scene) * scene->pulses),
        .jammers = (unsigned)scene->jammer_count,
        .first_jammer_wave = (unsigned)jammer_wave(scene, 0),
    };
    self->receiver = receiver_record(scene);
    TRY(clutter_design(scene, pool, &self->field, error));
    TRY(choose_batch(self, device, batch_cpis, error));
    TRY(allocate_batch(self, device, pool, error));
    TRY(allocate_clutter(self, device, pool, error));
    TRY(upload_waves(self, device, pool, error));
    TRY(kernel_create(device, kernels, "simulate_reflectivity", pool, &self->reflect, error));
    TRY(kernel_create(device, kernels, "simulate_samples", pool, &self->sample, error));
    TRY(kernel_create(device, kernels, "simulate_adc", pool, &self->quantise, error));
    *source = &self->source;
    return queue_create(device, false, pool, &self->queue, error);
}

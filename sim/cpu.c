// Echoes from first principles, in continuous time. Nothing here is shared with the stages, so that an error in one
// cannot cancel the same error in the other.
#include "sim/clutter.h"
#include "sim/dechirp.h"
#include "sim/random.h"
#include "sim/receiver.h"
#include "sim/wavefronts.h"

#include <string.h>

// Fewer take less time than waking the threads.
enum { PARALLEL_SAMPLES = 2048 };

typedef struct {
    Source source;
    const Scene *scene;
    ClutterField field;
    float *amplitudes;           // of one patch, for each cell of the ground
    uint32_t *shifts;            // [pulse][trip]
    float complex *reflectivity; // [pulse][cell], of one channel
    float complex *received;     // [pulse][sample], of one channel
    float *analogue;             // the same on its way to the ADC
    double *wavefronts;
} SceneSource;

static double wave_turns(const SceneSource *self, size_t wave, size_t channel) {
    return self->wavefronts[wave * scene_channels(self->scene) + channel];
}

static size_t first_slot(const Scene *scene, size_t channel) {
    return channel / scene->channels * scene->pulses;
}

static void add_echo(const SceneSource *self, Echo echo, size_t channel, float complex *row) {
    double turns = echo.turns + wave_turns(self, echo.wave, channel);
    for (size_t n = echo.first; n < echo.end; n++) {
        double t_s = echo.first_s + (double)(n - echo.first) / self->scene->radar.sample_rate_hz;
        row[n] +=
            (float complex)(echo.amplitude * phasor(turns + (echo.frequency_hz + echo.sweep_hz_per_s * t_s / 2) * t_s));
    }
}

// Adds one cell of the ground to each row that it reaches in this trip.
static void add_cell(const SceneSource *self, size_t index, size_t trip, RandomBlock place, double complex amplitude,
                     const float complex *tones) {
    const ClutterField *field = &self->field;
    const Patch *patch = &field->patches[index];
    uint64_t key = stream_key(self->scene->seed, STREAM_SPECKLE + index);
    RandomBlock random = {0};
    for (size_t k = 0; k < patch->lines; k++) {
        float complex line = (float complex)(amplitude * next_gaussian(k, place, key, &random));
        for (size_t p = 0; p < self->scene->pulses; p++) {
            size_t cell =
                (size_t)place.word[1] - self->shifts[p * field->trips + trip]; // wraps if it is before the row
            if (cell < field->cells)
                self->reflectivity[p * field->cells + cell] += line * tones[p * patch->lines + k];
        }
    }
}

static void add_reflectivity(const SceneSource *self, size_t index, const SceneCpi *cpi, size_t channel) {
    const ClutterField *field = &self->field;
    const Patch *patch = &field->patches[index];
    double complex steering = phasor(wave_turns(self, patch_wave(self->scene, index), channel));
    const float complex *tones = patch->tones + first_slot(self->scene, channel) * patch->lines;
    clutter_amplitudes(self->scene, field, index, cpi, self->amplitudes);
    for (size_t trip = 0; trip < field->trips; trip++) {
        size_t first = field->ground_cells, end = 0;
        for (size_t p = 0; p < cpi->pulses; p++) {
            size_t shift = self->shifts[p * field->trips + trip];
            first = min_size(first, shift);
            end = shift < field->ground_cells ? max_size(end, shift + field->cells) : end;
        }
        first = max_size(first, patch->first);
        end = min_size(end, patch->end);
#pragma omp parallel for if (first < end)
        for (size_t j = first; j < end; j++) {
            RandomBlock place = {{0, (uint32_t)j, patch->diffuse ? (uint32_t)channel : 0, (uint32_t)cpi->number}};
            if (self->amplitudes[j] > 0)
                add_cell(self, index, trip, place, self->amplitudes[j] * steering, tones);
        }
    }
}

static void add_clutter_pulses(const SceneSource *self, size_t pulse, float complex *row) {
    const ClutterField *field = &self->field;
    const float complex *reflectivity = self->reflectivity + pulse * field->cells;
    for (size_t m = 0; m < field->pulse_length; m++)
        for (size_t n = 0; n < self->scene->samples; n++)
            row[n] += field->pulse[m] * reflectivity[n + field->pulse_length - 1 - m];
}

static void add_clutter_beats(const SceneSource *self, const SentPulse *sent, float complex *row) {
    const Scene *scene = self->scene;
    StandingBeats beats = standing_beats(scene);
    int direction = sweep_direction(scene, &sent->cpi, sent->pulse);
    for (size_t cell = 0; cell < self->field.cells; cell++) {
        double j = (double)cell;
        double complex step = phasor(direction * j / (double)scene->samples);
        double complex beat = self->reflectivity[sent->pulse * self->field.cells + cell] *
                              phasor(direction * j * (beats.start + j * beats.curve));
        for (size_t n = 0; n < scene->samples; n++, beat *= step)
            row[n] += (float complex)beat;
    }
}

static void receive_row(const SceneSource *self, const SentPulse *sent, size_t channel, float complex *row) {
    const Scene *scene = self->scene;
    fill_noise(scene, sent->cpi.number, channel, sent->pulse, row);
    for (size_t s = 0; s < scene_scatterers(scene); s++) {
        Echo echoes[MAX_ECHOES];
        size_t count = scatterer_echoes(scene, s, *sent, echoes);
        for (size_t e = 0; e < count; e++)
            add_echo(self, echoes[e], channel, row);
    }
    if (scene->dechirped)
        add_clutter_beats(self, sent, row);
    else
        add_clutter_pulses(self, sent->pulse, row);
    for (size_t j = 0; j < scene->jammer_count; j++) {
        double complex gain = sqrt(power_over_noise(scene, scene->jammers[j].jnr_db)) *
                              phasor(wave_turns(self, jammer_wave(scene, j), channel));
        add_jamming(scene, j, sent->cpi.number, first_slot(scene, channel) + sent->pulse, gain, row);
    }
}

static void simulate_channel(const SceneSource *self, size_t cpi, size_t channel, float *parts) {
    const Scene *scene = self->scene;
    SceneCpi timed = scene_cpi(scene, cpi);
    memset(self->reflectivity, 0, scene->pulses * self->field.cells * sizeof *self->reflectivity);
    clutter_shifts(scene, &self->field, &timed, self->shifts);
    for (size_t c = 0; c < scene->clutter_count; c++)
        add_reflectivity(self, c, &timed, channel);
#pragma omp parallel for if (scene->pulses * scene->samples >= PARALLEL_SAMPLES)
    for (size_t pulse = 0; pulse < scene->pulses; pulse++) {
        SentPulse sent = scene_slot(scene, &timed, first_slot(scene, channel) + pulse);
        float complex *row = self->received + pulse * scene->samples;
        receive_row(self, &sent, channel, row);
        sample_row(scene, &sent, row, parts + pulse * scene->samples * scene_parts(scene));
    }
}

static Status simulate_cpi(Source *source, size_t index, void *data, Error *error) {
    (void)error;
    const SceneSource *self = (SceneSource *)source;
    size_t cpi = (size_t)numbering_number(source->cpis, index);
    size_t parts = cube_map_cells(&source->cube) * scene_parts(self->scene), bits = self->scene->adc_bits;
    for (size_t channel = 0; channel < source->cube.channels; channel++) {
        simulate_channel(self, cpi, channel, bits ? self->analogue : (float *)data + channel * parts);
        if (bits)
            quantise(self->analogue, parts, bits, (int16_t *)data + channel * parts);
    }
    return OK;
}

Status scene_source(const Scene *scene, Pool *pool, Source **source, Error *error) {
    SceneSource *self;
    TRY(NEW(self, 1, pool, error));
    self->source = (Source){.path = "scene",
                            .cube = scene_cube(scene),
                            .cpis = scene_numbering(scene),
                            .channels = {scene_channels(scene)},
                            .read = simulate_cpi};
    self->scene = scene;
    TRY(clutter_design(scene, pool, &self->field, error));
    TRY(NEW(self->amplitudes, self->field.ground_cells, pool, error));
    TRY(NEW(self->shifts, scene->pulses * self->field.trips, pool, error));
    TRY(NEW(self->reflectivity, scene->pulses * self->field.cells, pool, error));
    TRY(NEW(self->received, scene->pulses * scene->samples, pool, error));
    TRY(NEW(self->analogue, scene->adc_bits ? scene->pulses * scene->samples * scene_parts(scene) : 0, pool, error));
    TRY(wavefronts_create(scene, pool, &self->wavefronts, error));
    *source = &self->source;
    return OK;
}

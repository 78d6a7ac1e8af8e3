#include "sim/sar_echoes.h"

#include "sim/receiver.h"

#define USUAL_BATCH_BYTES (64 * MIB)
#define LARGEST_BATCH_BYTES (1024 * MIB)

Status sar_echoes_create(const SarScene *scene, Device *device, size_t batch_pulses, Pool *pool, SarEchoes **echoes,
                         Error *error) {
    const Scene *recording = &scene->recording;
    size_t pulse_bytes = recording->samples * sizeof(float complex);
    size_t room = device ? min_size(device->info.limits.buffer_bytes, LARGEST_BATCH_BYTES) : LARGEST_BATCH_BYTES;
    size_t pulses = min_size(batch_pulses ? batch_pulses : USUAL_BATCH_BYTES / pulse_bytes, room / pulse_bytes);
    Reflector *reflectors;
    SarEchoes *self;
    TRY(NEW(reflectors, scene->scatterers.count, pool, error));
    for (size_t s = 0; s < scene->scatterers.count; s++)
        reflectors[s] = sar_reflector(scene, s);
    TRY(NEW(self, 1, pool, error));
    *self = (SarEchoes){scene, reflectors, min_size(pulses, recording->pulses)};
    TRY(NEW(self->analogue, recording->adc_bits ? self->batch_pulses * recording->samples : 0, pool, error));
    *echoes = self;
    return device ? sar_echoes_on_device(self, device, pool, error) : sar_echoes_on_cpu(self, pool, error);
}

static bool is_lit(const Reflector *reflector, size_t first_pulse, size_t pulses) {
    return reflector->first_pulse < first_pulse + pulses && reflector->end_pulse > first_pulse;
}

// An image's pixels come in order of azimuth, so most of a long one's are left out of each batch.
Status sar_echoes_make(SarEchoes *self, size_t first_pulse, size_t pulses, void *data, Error *error) {
    const Scene *recording = &self->scene->recording;
    size_t lit[] = {0, self->scene->scatterers.count};
    while (lit[0] < lit[1] && !is_lit(&self->reflectors[lit[0]], first_pulse, pulses))
        lit[0]++;
    while (lit[0] < lit[1] && !is_lit(&self->reflectors[lit[1] - 1], first_pulse, pulses))
        lit[1]--;
    TRY(self->sum(self, first_pulse, pulses, lit, recording->adc_bits ? self->analogue : data, error));
    if (recording->adc_bits)
        quantise((const float *)self->analogue, 2 * pulses * recording->samples, recording->adc_bits, data);
    return OK;
}

// Raw SAR echoes, summed in the time domain. Sample n of a pulse gets, from each scatterer at slant range R,
//
//     amplitude x beam x exp(j 2 pi (turns - 2 R / wavelength + sweep t^2 / 2))
//
// where t is the time from the middle of the echo, for as long as the pulse lasts.
#pragma once

#include "sim/sar_scene.h"

typedef struct SarEchoes SarEchoes;
struct SarEchoes {
    const SarScene *scene;
    const Reflector *reflectors;
    size_t batch_pulses;
    double compute_s; // spent so far, without transfers
    // The twin: echoes of the reflectors from `lit[0]` up to `lit[1]`, and noise.
    Status (*sum)(SarEchoes *self, size_t first_pulse, size_t pulses, const size_t lit[2], float complex *out,
                  Error *error);
    void *state;
    float complex *analogue; // on its way to the ADC
};

// On the CPU twin if there is no device. `batch_pulses` may be 0, to choose.
Status sar_echoes_create(const SarScene *scene, Device *device, size_t batch_pulses, Pool *pool, SarEchoes **echoes,
                         Error *error);

// At most a batch, as the scene's cube stores it. A sample does not depend on how pulses are batched.
Status sar_echoes_make(SarEchoes *self, size_t first_pulse, size_t pulses, void *data, Error *error);

// Each sets `sum` and `state`.
Status sar_echoes_on_cpu(SarEchoes *self, Pool *pool, Error *error);
Status sar_echoes_on_device(SarEchoes *self, Device *device, Pool *pool, Error *error);

// The digital down-converter: y[m] = sum over k of h[k] x[n] exp(-j 2 pi f t(n)), where n = m D + k - lead, with zeros
// beyond the ends of a row. The filter h is centred on its tap `lead`, so it delays nothing.
#pragma once

#include "pipeline/model/stage.h"

// The filter spans at most this many output samples.
enum { DDC_MOST_SPAN = 512 };
enum { DDC_MOST_DECIMATION = 4096 };

typedef enum { OSCILLATOR_CONTINUOUS, OSCILLATOR_PER_PULSE } Oscillator;

typedef struct {
    double frequency_hz;
    size_t decimation;
    Oscillator oscillator;
    double passband_hz, rejection_db;

    double *filter; // h: a low-pass filter
    size_t length, lead;
    // Beats lie to one side of `frequency_hz`. So the middle of the band is mixed to zero, filtered, and shifted back.
    double mix_turns, shift_turns; // for each input sample
    // The oscillator's phase at a row's first sample is `row_hz` times its pulse's time, plus that of its channel.
    double row_hz;
    double *channel_turns;
} Ddc;

// Settles `decimation`, checks that nothing aliases, and sets the filter and the turns.
Status ddc_design(Stage *stage, Pool *pool, Error *error);

// Sets `row_hz` and `channel_turns`.
Status ddc_plan_oscillator(Stage *stage, Pool *pool, Error *error);

// The oscillator's phase at a CPI's first pulse, and its advance from one pulse to the next. Each is in [0, 1].
typedef struct {
    double first_turns, step_turns;
} PulsePhases;

PulsePhases ddc_pulse_phases(const Ddc *self, const Cpi *cpi);

// Where the carrier is in the stage's input. Inverting Doppler has conjugated that.
static inline double ddc_carrier_hz(const Stage *stage) {
    double frequency_hz = ((const Ddc *)stage->settings)->frequency_hz;
    return stage->in[0]->cube.pulse_mirrored ? -frequency_hz : frequency_hz;
}

extern const StageType ddc_stage;
extern const Implementation ddc_cpu, ddc_opencl;

// For `unpack` and `ddc` in one kernel, which reads the samples as they were stored.
Status ddc_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);

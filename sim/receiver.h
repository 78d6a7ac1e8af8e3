// What the receiver does to the echoes of any scene, on the host.
#pragma once

#include "pipeline/base/numeric.h"
#include "sim/timeline.h"

// The noise of one pulse.
void fill_noise(const Scene *scene, size_t cpi, size_t channel, size_t pulse, float complex *row);

// Adds what a receiver hears of a jammer during one pulse. `gain` has its amplitude and its phase there.
void add_jamming(const Scene *scene, size_t jammer, size_t cpi, size_t slot, double complex gain, float complex *row);

// The phase, in turns, of the oscillator that puts a pulse's first sample at the IF.
double oscillator_turns(const Scene *scene, const SentPulse *sent);

// Moves a row to the IF, and gives its I and Q, or else real samples of the same power.
void sample_row(const Scene *scene, const SentPulse *sent, const float complex *row, float *parts);

// Rounds and saturates values of I or Q.
void quantise(const float *parts, size_t count, size_t bits, int16_t *codes);

// How many codes are at the limits. With 0 bits there is no ADC, and so none.
size_t count_saturated(const int16_t *codes, size_t count, size_t bits);

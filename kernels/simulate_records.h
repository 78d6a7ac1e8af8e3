// What the host tells the simulator's kernels. This file is C and OpenCL C at once.
#pragma once
#include "kernels/turns.h"

#ifdef __OPENCL_VERSION__
typedef ulong RandomKey;
#else
#include <stdint.h>
typedef uint64_t RandomKey;
#endif

// A jammer's noise is drawn as that of a channel which no array has.
#define FIRST_JAMMER_CHANNEL 0x80000000U

typedef struct {
    unsigned cpis, channels, pulses, samples;
    unsigned cells, pulse_length; // of the clutter: 0 without any
    unsigned ground_cells, trips; // see sim/clutter.h
    unsigned receivers, slots;    // see sim/timeline.h
    unsigned jammers, first_jammer_wave;
} SceneShape;

typedef struct {
    RandomKey key;
    Turns oscillator_step;                   // of the IF, from one sample to the next
    Turns beat_start, beat_step, beat_curve; // of dechirped clutter: see sim/dechirp.h
    float noise_rms;
    unsigned dechirped, real, unused;
} ReceiverRecord;

// One transmitter's pulse.
typedef struct {
    Turns oscillator; // at its first sample
    unsigned first_echo, end_echo;
    int direction, unused; // of its sweep
} SlotRecord;

// At k samples past the first, the phase is start + k * per_sample + k^2 * curve, and its wavefront's in the channel.
typedef struct {
    Turns start, per_sample, curve;
    unsigned first, end, wave;
    float amplitude;
} EchoRecord;

typedef struct {
    RandomKey key;
    unsigned first, end, lines, wave;
    unsigned diffuse, unused;
} PatchRecord;

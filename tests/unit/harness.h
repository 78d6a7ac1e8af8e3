// One harness for every stage and fusion rule: each variant, on poisoned outputs, against the CPU twin and the oracle.
#pragma once

#include "tests/unit/support.h"

typedef enum {
    FILL_NOISE,
    FILL_SPIKES,  // a few cells 40 to 120 dB up
    FILL_TIES,    // power that takes only a few values, zero among them
    FILL_HOSTILE, // power with NaN, infinities and zeros
    FILL_CLUTTER, // I/Q with stationary clutter 60 dB up
} Fill;

typedef struct {
    const char *stages; // JSON with ' for ", without the list's brackets
    size_t tested;      // how many of the last stages are under test; those before only shape their input
    size_t cpis, shape[3];
    size_t pulse_samples;
    Fill fill;
    const char *sweep, *input;
    Element element;
    bool skip_general; // each new clFFT length takes PoCL seconds to compile
} Case;

// The plan of a case.
const Plan *harness_plan(const Case *test);

void harness_check(const Case *test, uint64_t seed);

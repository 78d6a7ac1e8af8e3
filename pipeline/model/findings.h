// What the health check has found in the samples that were read. It is plain bytes, so that it can pass between
// processes, and it comes out the same in whatever order or groups the CPIs are read.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// In the order in which they are reported. The comments say what a place's `value` and `extent` then hold.
typedef enum {
    FAULT_FLOATS_AS_INTEGERS,
    FAULT_OFFSET_BINARY,   // the bits of a code
    FAULT_TWOS_COMPLEMENT, // the same
    FAULT_FILL,            // the fill value; the samples of that CPI and channel that have it
    FAULT_CLIPPING,        // the limit; the samples of that CPI and channel that reach it
    FAULT_STUCK_CHANNEL,
    FAULT_DEAD_I,
    FAULT_DEAD_Q,
    FAULT_LOST_PULSES,      // 0; how many follow one another
    FAULT_ZEROS,            // 0; the samples in the run
    FAULT_HELD_VALUE,       // the larger of its I and Q, without sign; the samples in the run
    FAULT_SHIFTED_PULSES,   // samples by which the pulse is later than the one before
    FAULT_ALTERNATE_SWEEPS, // 1 if the first rises, -1 if it falls, or 0 if that does not show
    FAULT_UNMATCHED_SWEEPS, // the radar.adc_start_s that would match a beat's phases, or NaN if half the sweeps lack it
    FAULT_SILENT,
    FAULT_CONSTANT,
    FAULT_LOUD,  // the CPI's peak
    FAULT_FAINT, // the same
    FAULT_NOT_FINITE,
    FAULTS
} SampleFault;

typedef struct {
    int cpi, channel;
    size_t pulse, sample;
    double value;
    size_t extent;
} FaultPlace;

enum { LISTED_PLACES = 6, LISTED_CHANNELS = 256 };

typedef struct {
    FaultPlace places[LISTED_PLACES];        // the earliest, in order, and one for each pulse
    size_t place_count;                      // 0 if the fault has not been found
    size_t cpis;                             // that have it
    size_t samples;                          // the sum of all places' extents
    uint64_t channels[LISTED_CHANNELS / 64]; // a bit for each that has it
} FaultTally;

typedef struct {
    FaultTally of[FAULTS];
} Findings;

static inline bool tally_has_channel(const FaultTally *tally, int channel) {
    return tally->channels[channel / 64] >> channel % 64 & 1;
}

// Sums the counts, and keeps the earliest places.
void tally_add(FaultTally *tally, const FaultTally *other);

void findings_add(Findings *findings, const Findings *other);

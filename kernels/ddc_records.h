// What the host tells kernels/ddc.cl. This file is C and OpenCL C at once.
#pragma once

#include "kernels/turns.h"

enum {
    DDC_RUN = 9, // neighbouring outputs that a work-item makes. An odd number spreads them over the memory banks.
    DDC_LISTED_CPIS = 48 // whose phases fit in the 1024 bytes of arguments that any device takes
};

typedef struct {
    Turns first[DDC_LISTED_CPIS], step[DDC_LISTED_CPIS]; // at a CPI's first pulse, and from pulse to pulse
} DdcPhases;

typedef struct {
    Turns mix, shift; // from one input sample to the next, and from one output to the next
    unsigned rows, samples, outputs, decimation, lead;
    unsigned depth;       // taps of each branch, padded to a multiple of DDC_RUN
    unsigned in_fours;    // rows, slots and `lead` are whole vectors of four samples
    unsigned stored_bits; // of each number; 32 is a float
    unsigned flipped_bits, unused_bits, swap_iq;
    float q_sign; // see stages/unpack/unpack.h
} DdcShape;

// From a sweep's spectrum to its range bins, as stages/range_fft/range_fft.h defines them.
#pragma once
#include "kernels/common.cl"
#include "kernels/range_fft_records.h"

INLINE bool sweep_falls(SweepBatch batch, uint sweep) {
    uint starts_falling = batch.falling_starts >> (sweep / batch.per_cpi % FALLING_BITS);
    return (starts_falling ^ (batch.alternates & sweep % batch.pulses)) & 1;
}

// `beat` and `mean` are bins k and 0 of the spectrum: of the samples, or of their conjugates if the sweep falls.
INLINE cfloat range_bin(SweepBatch batch, bool falls, uint k, cfloat beat, cfloat mean, global const cfloat *leakage,
                        global const cfloat *alignment) {
    if (batch.remove_mean)
        beat -= multiply(mean, leakage[k]);
    return !falls ? conjugate(beat) : batch.alternates ? multiply(beat, alignment[k]) : beat;
}

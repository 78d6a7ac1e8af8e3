// Where a pulse's band lies in samples that have not been mixed down. Frequencies are in cycles a sample.
#pragma once

#include "analysis/excerpt.h"

typedef struct {
    double frequency; // of the band's middle; NAN if no band stands out
    double tolerance; // by which that may be off
    bool is_echo;     // the band holds a copy of the pulse. Otherwise it may be clutter, or the receiver's noise.
    // Of an echo:
    bool is_at_end; // of its row, which may have cut it short, and so moved its band
    double gain;    // its compressed power, over the most that the same row has without mixing
    double doppler; // the turns of its phase from pulse to pulse, of which the oscillator may make any part
} Carrier;

// `pulse` is at baseband, and its band is `width` wide. Real samples hold it on one side of zero, and its conjugate on
// the other, so the frequency's sign says whether they are inverted. I and Q are searched for either.
Status carrier_search(const Excerpt *excerpt, const double complex *pulse, size_t length, double width, bool is_real,
                      Carrier *found, Error *error);

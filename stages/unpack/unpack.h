// Stored samples to complex64. A config does not name this stage: it is put first when the input needs it, so that
// integers and real samples cross the bus as they were stored. Real samples gain a Q of 0.
#pragma once

#include "pipeline/model/stage.h"

typedef struct {
    bool offset_binary, conjugate, invert_doppler;
    bool swap_iq;       // before any conjugation
    size_t code_bits;   // 0 if integers fill their type, or if floats are not codes
    const float *table; // NULL, or a value for every bit pattern of an 8 or 16-bit integer
} Unpack;

extern const StageType unpack_stage;
extern const Implementation unpack_cpu, unpack_opencl;

bool unpack_needed(const Unpack *unpack, Element stored);

// Unpacks `count` samples on the host, as an Unpack says, but for its inversion of Doppler: that follows any tuning.
Status unpack_samples(const void *unpacking, Element element, const void *in, size_t count, void *out, Error *error);

// Whether an Unpack does more than widen numbers, swap them and change their signs.
bool unpack_decodes(const void *unpacking);

// What both twins do to a stored number.
typedef struct {
    uint32_t flipped_bits;          // of an integer: flipping the sign bit turns offset binary into two's complement
    uint32_t unused_bits;           // at the top of 32, over which the sign then spreads
    float lowered_from, lowered_by; // a float that is at least the first is lessened by the second
    float q_sign;
} Decoding;

Decoding unpack_decoding(const Stage *stage);
size_t unpack_table_length(Element stored);

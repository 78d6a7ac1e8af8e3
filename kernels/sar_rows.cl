// What both paths of SAR focusing do to a Doppler row. An inverse FFT is a forward one between two conjugations, and
// the two inverses follow each other, so data stays conjugated from the range filter to the very end.
#pragma once
#include "kernels/sar_records.h"
#include "kernels/turns.cl"

typedef struct {
    global const SarRow *row;
    uint row_start;   // in the spectrum
    int first_sample; // that point 0 is read from
    int first_column; // that point 0 would be written to
    uint outputs;     // from point `lead` on
} Block;

INLINE Block locate_block(SarShape shape, global const SarRow *rows, uint block) {
    uint line = block / shape.blocks, first = block % shape.blocks * shape.step;
    global const SarRow *row = rows + line % shape.rows;
    int column = (int)first - (int)shape.lead;
    return (Block){row, line * shape.columns, column + row->shift, column, min(shape.step, shape.columns - first)};
}

// Points are `first + step`. Constant steps from one first point share its address.
INLINE cfloat block_sample(Block block, SarShape shape, global const cfloat *spectrum, int first, int step) {
    int sample = block.first_sample + first;
    return (uint)(sample + step) < shape.columns ? (spectrum + block.row_start + sample)[step] : (cfloat)0;
}

INLINE void block_store(Block block, SarShape shape, global cfloat *spectrum, int first, int step, cfloat value) {
    if (first + step - shape.lead < block.outputs)
        (spectrum + block.row_start + (block.first_column + first))[step] = value;
}

// A quadratic phase at points `stride` apart, by differences. In 16 steps, 32 bits lose under 2e-8 of a turn.
typedef struct {
    uint phase, step, growth;
} Chirp;

INLINE Chirp chirp_from(FixedQuadratic q, long n, long stride) {
    return (Chirp){short_turns(q.a + (q.b + q.c * n) * n), short_turns((q.b + q.c * (2 * n + stride)) * stride),
                   short_turns(q.c * (2 * stride * stride))};
}

INLINE cfloat chirp_next(Chirp *chirp) {
    cfloat value = phasor(chirp->phase);
    chirp->phase += chirp->step;
    chirp->step += chirp->growth;
    return value;
}

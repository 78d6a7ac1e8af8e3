// Overlap-save: a row is cut into blocks that start `step` samples apart, and the first `step` outputs of each block's
// circular correlation are the linear ones. A block's input starts `lead` samples before its output.
#pragma once
#include "kernels/common.cl"

typedef struct {
    uint row;     // where that starts in the cube
    uint first;   // of the block's outputs, in the row
    uint outputs; // that are linear, and inside the row
} Block;

INLINE Block locate_block(uint block, uint samples, uint step) {
    uint row_blocks = divide_up(samples, step), first = block % row_blocks * step;
    return (Block){block / row_blocks * samples, first, min(step, samples - first)};
}

// Zero beyond either end of the row.
INLINE cfloat sample_at(global const cfloat *row, int column, uint samples) {
    return (uint)column < samples ? row[column] : (cfloat)0;
}

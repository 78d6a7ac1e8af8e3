// Overlap-save: a row is cut into blocks that start `step` samples apart, and the first `step` outputs of each block's
// circular correlation are the linear ones. A block's input starts `lead` samples before its output. A row
// of `samples` gives `columns` outputs, which are fewer only within a range gate.
#pragma once
#include "kernels/common.cl"

typedef struct {
    uint row;     // among all the batch's
    uint first;   // of the block's outputs, in the row
    uint outputs; // that are linear, and inside the row
} Block;

INLINE Block locate_block(uint block, uint columns, uint step) {
    uint row_blocks = divide_up(columns, step), first = block % row_blocks * step;
    return (Block){block / row_blocks, first, min(step, columns - first)};
}

// The sample at `column + step`, or zero beyond either end of the row. Constant steps from one column share its
// address.
INLINE cfloat sample_at(global const cfloat *row, int column, int step, uint samples) {
    return (uint)(column + step) < samples ? (row + column)[step] : (cfloat)0;
}

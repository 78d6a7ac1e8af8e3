// Overlap-save: a row is cut into blocks that start `step` samples apart, and the first `step` outputs of each block's
// circular correlation are the linear ones.
#pragma once
#include "kernels/common.cl"

typedef struct {
    uint start; // of the block in the cube
    uint left;  // samples from there to the end of the row
} Block;

INLINE Block locate_block(uint block, uint samples, uint step) {
    uint row_blocks = divide_up(samples, step), first = block % row_blocks * step;
    return (Block){block / row_blocks * samples + first, samples - first};
}

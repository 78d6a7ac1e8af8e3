// The general path of pulse compression: these two stand either side of clFFT.
#include "kernels/overlap_save.cl"

KERNEL cut_blocks(global const cfloat *in, global cfloat *blocks, uint points, uint size, uint samples, uint step) {
    uint i = get_global_id(0), n = i % size;
    Block block = locate_block(i / size, samples, step);
    if (i < points)
        blocks[i] = n < block.left ? in[block.start + n] : (cfloat)0;
}

KERNEL join_blocks(global const cfloat *blocks, global cfloat *out, uint points, uint size, uint samples, uint step) {
    uint i = get_global_id(0), n = i % size;
    Block block = locate_block(i / size, samples, step);
    if (i < points && n < min(step, block.left))
        out[block.start + n] = blocks[i];
}

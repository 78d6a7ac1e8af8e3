// The general path of pulse compression: these two stand either side of clFFT.
#include "kernels/overlap_save.cl"

KERNEL cut_blocks(global const cfloat *in, global cfloat *blocks, uint points, uint size, uint samples, uint columns,
                  uint step, uint lead) {
    uint i = get_global_id(0), n = i % size;
    Block block = locate_block(i / size, columns, step);
    if (i < points)
        blocks[i] = sample_at(in + block.row * samples, (int)(block.first + n - lead), 0, samples);
}

KERNEL join_blocks(global const cfloat *blocks, global cfloat *out, uint points, uint size, uint columns, uint step) {
    uint i = get_global_id(0), n = i % size;
    Block block = locate_block(i / size, columns, step);
    if (i < points && n < block.outputs)
        out[block.row * columns + block.first + n] = blocks[i];
}

// The general path of SAR focusing: what lies between clFFT's transforms. Blocks are whole work-groups long.
#include "kernels/sar_rows.cl"

#define TILE 16

// In each map, out[line][point] = in[point][first + line], and zero past the input's rows.
KERNEL sar_transpose(global const cfloat *in, uint in_rows, uint in_pitch, uint first, global cfloat *out, uint lines,
                     uint points, uint out_pitch, float q_sign) {
    local cfloat tile[TILE][TILE + 1];
    uint across = divide_up(lines, TILE), down = divide_up(points, TILE), group = get_group_id(0);
    uint first_line = group % across * TILE, first_point = group / across % down * TILE, map = group / across / down;
    in += (size_t)map * in_rows * in_pitch + first;
    out += (size_t)map * lines * out_pitch;
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP) {
        uint line = first_line + i % TILE, point = first_point + i / TILE;
        tile[i / TILE][i % TILE] = line < lines && point < in_rows ? in[point * in_pitch + line] : (cfloat)0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP) {
        uint line = first_line + i / TILE, point = first_point + i % TILE;
        if (line < lines && point < points)
            out[line * out_pitch + point] = tile[i % TILE][i / TILE] * (cfloat)(1, q_sign);
    }
}

INLINE cfloat chirp_at(FixedQuadratic phase, int n) {
    return phasor(chirp_from(phase, n, 1).phase);
}

KERNEL sar_cut_blocks(global cfloat *blocks, SarShape shape, global const SarRow *rows, global const cfloat *spectrum) {
    uint i = get_global_id(0);
    int point = i % shape.block_size;
    Block block = locate_block(shape, rows, i / shape.block_size);
    blocks[i] = multiply(block_sample(block, shape, spectrum, point, 0),
                         chirp_at(block.row->scaling, block.first_sample + point));
}

KERNEL sar_compress_blocks(global cfloat *blocks, SarShape shape, global const SarRow *rows,
                           global const float *weights) {
    uint i = get_global_id(0);
    int size = shape.block_size, point = i % size, bin = point < size / 2 ? point : point - size;
    Block block = locate_block(shape, rows, i / size);
    blocks[i] =
        conjugate(multiply(blocks[i], block.row->gain * weights[point] * chirp_at(block.row->compression, bin)));
}

KERNEL sar_join_blocks(global const cfloat *blocks, SarShape shape, global const SarRow *rows,
                       global cfloat *spectrum) {
    uint i = get_global_id(0);
    int point = i % shape.block_size;
    Block block = locate_block(shape, rows, i / shape.block_size);
    block_store(block, shape, spectrum, point, 0,
                multiply(blocks[i], conjugate(chirp_at(block.row->focusing, block.first_column + point))));
}

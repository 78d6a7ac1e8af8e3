// The general path of MTD. clFFT wants each range bin's pulses adjacent, so the kernels either side of it transpose,
// through square tiles that keep both reads and writes coalesced. A "line" is one range bin of one map.
// They also apply MTI, whose `weights` are {1} if there is none, and the square law.
#include "kernels/common.cl"

#define TILE 16

// Where a line starts in a cube whose maps have `rows` rows.
INLINE uint line_start(uint line, uint rows, uint columns) {
    return line / columns * rows * columns + line % columns;
}

// The first line (x) and the first point (y) of this group's tile.
INLINE uint2 tile_corner(uint lines) {
    uint across = divide_up(lines, TILE), tile = get_group_id(0);
    return (uint2)(tile % across, tile / across) * TILE;
}

KERNEL gather_pulses(global const cfloat *in, global cfloat *spectra, uint lines, uint columns, uint size, uint pitch,
                     global const float *weights, uint weight_count, global const float *window, uint pulses) {
    local cfloat tile[TILE][TILE + 1];
    uint2 corner = tile_corner(lines);
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP) {
        uint line = corner.x + i % TILE, pulse = corner.y + i / TILE;
        cfloat value = 0;
        if (line < lines && pulse < pulses) {
            uint oldest = line_start(line, pulses + weight_count - 1, columns) + pulse * columns;
            for (uint w = 0; w < weight_count; w++)
                value += weights[w] * in[oldest + w * columns];
            value *= window[pulse];
        }
        tile[i / TILE][i % TILE] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP) {
        uint line = corner.x + i / TILE, pulse = corner.y + i % TILE;
        if (line < lines && pulse < size)
            spectra[line * pitch + pulse] = tile[i % TILE][i / TILE];
    }
}

KERNEL scatter_bins(global const cfloat *spectra, global float *out, uint lines, uint columns, uint size, uint pitch,
                    uint square) {
    local cfloat tile[TILE][TILE + 1];
    uint2 corner = tile_corner(lines);
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP) {
        uint line = corner.x + i / TILE, bin = corner.y + i % TILE;
        if (line < lines && bin < size)
            tile[i % TILE][i / TILE] = spectra[line * pitch + bin];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP) {
        uint line = corner.x + i % TILE, bin = corner.y + i / TILE;
        uint cell = line_start(line, size, columns) + (bin + size / 2) % size * columns;
        if (line < lines && bin < size && square)
            out[cell] = power_of(tile[i / TILE][i % TILE]);
        else if (line < lines && bin < size)
            ((global cfloat *)out)[cell] = tile[i / TILE][i % TILE];
    }
}

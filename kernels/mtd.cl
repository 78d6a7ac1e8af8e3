// The general path of MTD. clFFT wants each range bin's pulses adjacent, so the kernels either side of it transpose,
// through square tiles that keep both reads and writes coalesced. A "line" is one range bin of one map.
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
                     global const float *window, uint pulses) {
    local cfloat tile[TILE][TILE + 1];
    uint2 corner = tile_corner(lines);
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP) {
        uint line = corner.x + i % TILE, pulse = corner.y + i / TILE;
        cfloat value = 0;
        if (line < lines && pulse < pulses)
            value = window[pulse] * in[line_start(line, pulses, columns) + pulse * columns];
        tile[i / TILE][i % TILE] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < TILE * TILE; i += GROUP) {
        uint line = corner.x + i / TILE, pulse = corner.y + i % TILE;
        if (line < lines && pulse < size)
            spectra[line * pitch + pulse] = tile[i % TILE][i / TILE];
    }
}

KERNEL scatter_bins(global const cfloat *spectra, global cfloat *out, uint lines, uint columns, uint size, uint pitch) {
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
        if (line < lines && bin < size)
            out[line_start(line, size, columns) + (bin + size / 2) % size * columns] = tile[i / TILE][i % TILE];
    }
}

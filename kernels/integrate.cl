#include "kernels/common.cl"

// One work-item for each output cell. `share` is 1 / channels.
KERNEL integrate(global const float *restrict in, global float *restrict out, uint cells, uint map_cells, uint channels,
                 float share) {
    uint i = get_global_id(0);
    if (i >= cells)
        return;
    in += i / map_cells * channels * map_cells + i % map_cells;
    float sum = 0;
    for (uint c = 0; c < channels; c++)
        sum += in[c * map_cells];
    out[i] = sum * share;
}

// The same from I/Q, with the square law on the way.
KERNEL square_and_integrate(global const cfloat *restrict in, global float *restrict out, uint cells, uint map_cells,
                            uint channels, float share) {
    uint i = get_global_id(0);
    if (i >= cells)
        return;
    in += i / map_cells * channels * map_cells + i % map_cells;
    float sum = 0;
#pragma unroll 4
    for (uint c = 0; c < channels; c++)
        sum += power_of(in[c * map_cells]);
    out[i] = sum * share;
}

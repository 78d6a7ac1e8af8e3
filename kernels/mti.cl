#include "kernels/common.cl"

// One work-item for each output cell. `weights` apply to successive pulses, oldest first.
KERNEL mti(global const cfloat *in, global cfloat *out, uint cells, uint map_cells, uint columns,
           global const float *weights, uint weight_count) {
    uint i = get_global_id(0);
    if (i >= cells)
        return;
    in += i + i / map_cells * (weight_count - 1) * columns;
    cfloat sum = 0;
    for (uint k = 0; k < weight_count; k++)
        sum += weights[k] * in[k * columns];
    out[i] = sum;
}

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

// One work-item for each range bin of each map. Taking the first pulse from all the others is almost exact, and leaves
// a sum in which strong clutter no longer rounds the rest away.
KERNEL remove_mean(global const cfloat *restrict in, global cfloat *restrict out, uint lines, uint pulses,
                   uint columns) {
    uint line = get_global_id(0);
    if (line >= lines)
        return;
    uint start = line / columns * pulses * columns + line % columns;
    cfloat first = in[start], sum = 0;
    for (uint p = 1; p < pulses; p++)
        sum += in[start + p * columns] - first;
    cfloat mean = sum / (float)pulses;
    for (uint p = 0; p < pulses; p++)
        out[start + p * columns] = (in[start + p * columns] - first) - mean;
}

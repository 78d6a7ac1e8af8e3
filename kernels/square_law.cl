#include "kernels/common.cl"

KERNEL square_law(global const cfloat *in, global float *out, uint cells) {
    uint i = get_global_id(0);
    if (i < cells)
        out[i] = power_of(in[i]);
}

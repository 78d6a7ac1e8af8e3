#include "kernels/common.cl"

// Multiplies the first `length` points of each row by `weights`, and zeroes the rest.
KERNEL weigh_rows(global cfloat *rows, uint points, uint pitch, global const cfloat *weights, uint length) {
    uint i = get_global_id(0), n = i % pitch;
    if (i < points)
        rows[i] = n < length ? multiply(rows[i], weights[n]) : (cfloat)0;
}

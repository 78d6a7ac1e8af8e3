// MTI, window, Doppler FFT and square law in one pass over memory.
#include "kernels/doppler_line.cl"

KERNEL_OF(FFT_GROUP)
doppler_fused(global const cfloat *restrict in, global float *restrict out, uint lines, uint columns, FILTER_ARGUMENTS,
              uint square) {
    local cfloat shared[FFT_LOCAL_POINTS];
    uint line = group_backwards() * FFT_LANES + get_local_id(0) % FFT_LANES;
    bool spare = line >= lines; // such items repeat the last line, since they have to reach the barriers
    line = min(line, lines - 1);
    uint map = line / columns, column = line % columns;
    cfloat v[FFT_POINTS];
    filter_line(v, in, map, column, columns, weights, weight_count, window, pulses, twiddles, shared);
    if (spare)
        return;
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        if (square)
            out[cell_of_bin(k, map, column, columns)] = power_of(v[k]);
        else
            ((global cfloat *)out)[cell_of_bin(k, map, column, columns)] = v[k];
    }
}

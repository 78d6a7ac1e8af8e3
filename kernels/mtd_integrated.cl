// MTI, window, Doppler FFT, square law and the mean over channels in one pass over memory.
#include "kernels/doppler_line.cl"

// A work-group takes `width` range bins of a CPI through all its
// channels, FFT_LANES / width of them at a time. It also writes their I/Q to `kept`, unless that is NULL.
KERNEL_OF(FFT_GROUP)
doppler_integrated(global const cfloat *restrict in, global float *restrict out, uint lines, uint columns,
                   FILTER_ARGUMENTS, uint channels, uint width, global cfloat *restrict kept) {
    local cfloat shared[FFT_LOCAL_POINTS];
    uint lane = get_local_id(0) % FFT_LANES, line = group_backwards() * width + lane % width;
    bool spare = line >= lines;
    line = min(line, lines - 1);
    uint cpi = line / columns, column = line % columns;
    float sums[FFT_POINTS] = {0};
    for (uint first = 0; first < channels; first += FFT_LANES / width) {
        uint map = cpi * channels + first + lane / width;
        cfloat v[FFT_POINTS];
        filter_line(v, in, map, column, columns, weights, weight_count, window, pulses, twiddles, shared);
        UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
            sums[k] += power_of(v[k]);
            if (kept && !spare)
                kept[cell_of_bin(k, map, column, columns)] = v[k];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    // The first lane of each range bin adds those of the other channels.
    local float *offered = (local float *)shared + get_local_id(0);
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        offered[k * FFT_GROUP] = sums[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (spare || lane >= width)
        return;
    for (uint other = width; other < FFT_LANES; other += width) {
        UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
            sums[k] += offered[k * FFT_GROUP + other];
        }
    }
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        out[cell_of_bin(k, cpi, column, columns)] = sums[k] * (1.0f / channels);
    }
}

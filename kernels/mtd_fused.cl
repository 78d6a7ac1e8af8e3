// MTI, window, Doppler FFT and square law in one pass over memory. A work-group takes FFT_LANES neighbouring range
// bins, and neighbouring work-items take neighbouring bins, so nothing is transposed. Without MTI, `weights` is {1}.
#include "kernels/group_fft.cl"

KERNEL_OF(FFT_ITEMS *FFT_LANES)
doppler_fused(global const cfloat *restrict in, global float *restrict out, uint lines, uint columns,
              global const float *restrict weights, uint weight_count, global const float *restrict window, uint pulses,
              global const cfloat *restrict twiddles, uint square) {
    local cfloat shared[FFT_LOCAL_POINTS];
    uint lane = get_local_id(0) % FFT_LANES, item = get_local_id(0) / FFT_LANES;
    uint line = get_group_id(0) * FFT_LANES + lane;
    bool spare = line >= lines; // such items still have to reach the barriers
    uint map = line / columns, column = line % columns;
    uint loaded_pulses = spare ? 0 : pulses;

    // With the weights outermost, an item's loads do not wait for each other.
    cfloat v[FFT_POINTS];
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = 0;
    }
    uint first = (map * (pulses + weight_count - 1) + item) * columns + column;
    for (uint w = 0; w < weight_count; w++, first += columns) {
        float weight = weights[w];
        UNROLL for (int k = 0; k < FFT_POINTS; k++) {
            v[k] += weight * (item + k * FFT_ITEMS < loaded_pulses ? in[first + k * FFT_ITEMS * columns] : (cfloat)0);
        }
    }
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] *= window[item + k * FFT_ITEMS]; // padded with zeros to FFT_SIZE
    }

    group_fft(v, item, lane, twiddles, shared);
    if (spare)
        return;

    // Zero Doppler goes to the middle row.
    first = (map * FFT_SIZE + item) * columns + column;
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        uint cell = first + (k + FFT_POINTS / 2) % FFT_POINTS * FFT_ITEMS * columns;
        if (square)
            out[cell] = power_of(v[k]);
        else
            ((global cfloat *)out)[cell] = v[k];
    }
}

// MTI, window, Doppler FFT and square law in one pass over memory. A work-group takes FFT_LANES neighbouring range
// bins, and neighbouring work-items take neighbouring bins, so nothing is transposed. Without MTI, `weights` is {1}.
#include "kernels/group_fft.cl"

// Of an item's points, those that may hold a pulse. The host sets HALF_EMPTY where half the FFT or more is padding.
#define FILLED_POINTS ((FFT_POINTS + HALF_EMPTY) >> HALF_EMPTY)
// Pulses that the MTI filter can share through the FFT's local memory.
#define SHARED_PULSES (FFT_ITEMS > 1 ? FILLED_POINTS * FFT_ITEMS : 0)

// Filters v, which holds the item's own pulses; `in` points at the first of those.
INLINE void apply_mti(cfloat *v, uint item, uint lane, global const cfloat *in, uint columns, uint outputs,
                      global const float *weights, uint weight_count, local cfloat *shared) {
    shared += item * FFT_LANES + lane;
    UNROLL for (uint k = 0; k < FILLED_POINTS; k++) {
        if (SHARED_PULSES > 0)
            shared[k * FFT_ITEMS * FFT_LANES] = v[k];
        v[k] *= weights[0];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint w = 1; w < weight_count; w++) {
        float weight = weights[w];
        UNROLL for (uint k = 0; k < FILLED_POINTS; k++) {
            if (item + k * FFT_ITEMS + w < SHARED_PULSES)
                v[k] += weight * shared[(k * FFT_ITEMS + w) * FFT_LANES];
        }
        if (outputs + w <= SHARED_PULSES)
            continue;
        UNROLL for (uint k = 0; k < FILLED_POINTS; k++) {
            if (item + k * FFT_ITEMS + w >= SHARED_PULSES && item + k * FFT_ITEMS < outputs)
                v[k] += weight * in[(k * FFT_ITEMS + w) * columns];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// `pulses` counts those after MTI, and `window` is padded from there with zeros.
KERNEL_OF(FFT_GROUP)
doppler_fused(global const cfloat *restrict in, global float *restrict out, uint lines, uint columns,
              global const float *restrict weights, uint weight_count, global const float *restrict window, uint pulses,
              global const cfloat *restrict twiddles, uint square) {
    local cfloat shared[FFT_LOCAL_POINTS];
    uint lane = get_local_id(0) % FFT_LANES, item = get_local_id(0) / FFT_LANES;
    // Going backwards starts on what the last kernel left in the cache, and leaves there what the next one starts on.
    uint line = (get_num_groups(0) - 1 - get_group_id(0)) * FFT_LANES + lane;
    bool spare = line >= lines; // such items repeat the last line, since they have to reach the barriers
    line = min(line, lines - 1);
    uint map = line / columns, column = line % columns, recorded = pulses + weight_count - 1;

    cfloat v[FFT_POINTS] = {0};
    in += (map * recorded + item) * columns + column;
    UNROLL for (uint k = 0; k < FILLED_POINTS; k++) {
        v[k] = item + k * FFT_ITEMS < recorded ? in[k * FFT_ITEMS * columns] : (cfloat)0;
    }
    apply_mti(v, item, lane, in, columns, pulses, weights, weight_count, shared);
    UNROLL for (uint k = 0; k < FILLED_POINTS; k++) {
        v[k] *= (window + item)[k * FFT_ITEMS];
    }
    group_fft(v, item, lane, twiddles, shared);
    if (spare)
        return;

    // Zero Doppler goes to the middle row.
    uint first = (map * FFT_SIZE + item) * columns + column;
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        uint rows = k * FFT_ITEMS + FFT_SIZE / 2; // from the item's first, before they wrap
        bool wraps = rows >= FFT_SIZE || (rows + FFT_ITEMS > FFT_SIZE && rows + item >= FFT_SIZE);
        uint cell = first + (rows - (wraps ? FFT_SIZE : 0)) * columns;
        if (square)
            out[cell] = power_of(v[k]);
        else
            ((global cfloat *)out)[cell] = v[k];
    }
}

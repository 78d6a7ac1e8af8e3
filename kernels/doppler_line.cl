// MTI, window and Doppler FFT inside a work-group. It takes FFT_LANES neighbouring range bins, and neighbouring
// work-items take neighbouring bins, so nothing is transposed. Without MTI, `weights` is {1}.
#pragma once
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

// One column of one map, from pulses to Doppler bins. `pulses` counts those after MTI, and `window` is padded from
// there with zeros.
INLINE void filter_line(cfloat *v, global const cfloat *in, uint map, uint column, uint columns,
                        global const float *weights, uint weight_count, global const float *window, uint pulses,
                        global const cfloat *twiddles, local cfloat *shared) {
    uint lane = get_local_id(0) % FFT_LANES, item = get_local_id(0) / FFT_LANES, recorded = pulses + weight_count - 1;
    in += (map * recorded + item) * columns + column;
    UNROLL for (uint k = 0; k < FFT_POINTS; k++) {
        v[k] = k < FILLED_POINTS && item + k * FFT_ITEMS < recorded ? in[k * FFT_ITEMS * columns] : (cfloat)0;
    }
    apply_mti(v, item, lane, in, columns, pulses, weights, weight_count, shared);
    UNROLL for (uint k = 0; k < FILLED_POINTS; k++) {
        v[k] *= (window + item)[k * FFT_ITEMS];
    }
    group_fft(v, item, lane, twiddles, shared);
}

// Where an item's k-th bin goes. Zero Doppler is the middle row.
INLINE uint cell_of_bin(uint k, uint map, uint column, uint columns) {
    uint item = get_local_id(0) / FFT_LANES;
    uint rows = k * FFT_ITEMS + FFT_SIZE / 2; // from the item's first, before they wrap
    bool wraps = rows >= FFT_SIZE || (rows + FFT_ITEMS > FFT_SIZE && rows + item >= FFT_SIZE);
    return (map * FFT_SIZE + item) * columns + column + (rows - (wraps ? FFT_SIZE : 0)) * columns;
}

// Going backwards starts on what the last kernel left in the cache, and leaves there what the next one starts on.
INLINE uint group_backwards(void) {
    return get_num_groups(0) - 1 - get_group_id(0);
}

#define FILTER_ARGUMENTS                                                                                               \
    global const float *restrict weights, uint weight_count, global const float *restrict window, uint pulses,         \
        global const cfloat *restrict twiddles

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

#if FFT_ITEMS > 1
// The same, and the mean of the channels' power. A work-group takes `width` range bins of a CPI through all its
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
#endif

// Stored samples to range bins in one pass over memory. A work-group takes GROUP_SWEEPS sweeps, each with its own
// stretch of local memory, so that neighbouring items touch neighbouring samples.
#include "kernels/decoding.cl"
#include "kernels/group_fft.cl"
#include "kernels/range_bins.cl"

#define SWEEP_GROUP (FFT_ITEMS * GROUP_SWEEPS)

typedef struct {
    uint flipped_bits, unused_bits, swap_iq;
    float q_sign;
} Codes;

// A sample is stored in 8 bytes as floats, in 4 as a pair of integers, or in 2 as one.
INLINE cfloat stored_sample(global const void *in, uint i, uint bytes, Codes codes) {
    if (bytes == 8)
        return ((global const cfloat *)in)[i];
    if (bytes == 2)
        return (cfloat)(integer_value(((global const ushort *)in)[i], codes.flipped_bits, codes.unused_bits), 0);
    ushort2 pair = ((global const ushort2 *)in)[i];
    pair = codes.swap_iq ? pair.yx : pair;
    return (cfloat)(integer_value(pair.x, codes.flipped_bits, codes.unused_bits),
                    codes.q_sign * integer_value(pair.y, codes.flipped_bits, codes.unused_bits));
}

INLINE void load_sweep(cfloat *v, global const void *in, uint bytes, Codes codes, SweepBatch batch, uint sweep,
                       global const float *window) {
    uint start = sweep * batch.samples;
    bool falls = sweep_falls(batch, sweep);
    cfloat offset = batch.remove_mean ? stored_sample(in, start + batch.samples / 2, bytes, codes) : (cfloat)0;
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        uint n = get_local_id(0) % FFT_ITEMS + k * FFT_ITEMS, held = min(n, batch.samples - 1);
        cfloat x = window[held] * (stored_sample(in, start + held, bytes, codes) - offset);
        v[k] = n != held ? (cfloat)0 : falls ? conjugate(x) : x;
    }
}

// Items past the last sweep repeat it, since all must reach the barriers.
KERNEL_OF(SWEEP_GROUP)
range_fft_fused(global const void *restrict in, global cfloat *restrict out, SweepBatch batch,
                global const float *restrict window, global const cfloat *restrict twiddles,
                global const cfloat *restrict leakage, global const cfloat *restrict alignment, uint bytes,
                uint flipped_bits, uint unused_bits, uint swap_iq, float q_sign) {
    local cfloat stretches[GROUP_SWEEPS * FFT_LOCAL_POINTS];
    uint item = get_local_id(0) % FFT_ITEMS, own = get_local_id(0) / FFT_ITEMS;
    uint wanted = batch.first + get_group_id(0) * GROUP_SWEEPS + own, sweep = min(wanted, batch.end - 1);
    bool falls = sweep_falls(batch, sweep);
    Codes codes = {flipped_bits, unused_bits, swap_iq, q_sign};
    cfloat v[FFT_POINTS];
    // With a constant, each kind of sample gets its own code, which has no branch among its loads.
    if (bytes == 8)
        load_sweep(v, in, 8, codes, batch, sweep, window);
    else if (bytes == 4)
        load_sweep(v, in, 4, codes, batch, sweep, window);
    else
        load_sweep(v, in, 2, codes, batch, sweep, window);
    local cfloat *shared = stretches + own * FFT_LOCAL_POINTS;
    group_fft(v, item, 0, twiddles, shared);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        shared[0] = v[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    cfloat mean = shared[0];
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        uint bin = item + k * FFT_ITEMS;
        if (wanted == sweep && bin < batch.bins)
            out[sweep * batch.bins + bin] = range_bin(batch, falls, bin, v[k], mean, leakage, alignment);
    }
}

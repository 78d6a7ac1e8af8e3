// Stored samples to range bins in one pass over memory. A work-group takes GROUP_SWEEPS sweeps, each with its own
// stretch of local memory, so that neighbouring items touch neighbouring samples.
#include "kernels/decoding.cl"
#include "kernels/group_fft.cl"
#include "kernels/range_bins.cl"

enum { COMPLEX64, INT16_PAIRS, REAL_INT16 };

typedef struct {
    uint flipped_bits, unused_bits, swap_iq;
    float q_sign;
} Codes;

INLINE cfloat stored_sample(global const void *in, uint i, int type, Codes codes) {
    if (type == COMPLEX64)
        return ((global const cfloat *)in)[i];
    if (type == REAL_INT16)
        return (cfloat)(integer_value(((global const ushort *)in)[i], codes.flipped_bits, codes.unused_bits), 0);
    ushort2 pair = ((global const ushort2 *)in)[i];
    pair = codes.swap_iq ? pair.yx : pair;
    return (cfloat)(integer_value(pair.x, codes.flipped_bits, codes.unused_bits),
                    codes.q_sign * integer_value(pair.y, codes.flipped_bits, codes.unused_bits));
}

// Items past the last sweep repeat it, since all must reach the barriers.
INLINE void transform_sweeps(global const void *in, global cfloat *out, SweepBatch batch, global const float *window,
                             global const cfloat *twiddles, global const cfloat *leakage,
                             global const cfloat *alignment, Codes codes, int type, local cfloat *shared) {
    uint item = get_local_id(0) % FFT_ITEMS, own = get_local_id(0) / FFT_ITEMS;
    uint wanted = batch.first + get_group_id(0) * GROUP_SWEEPS + own, sweep = min(wanted, batch.end - 1);
    uint start = sweep * batch.samples;
    bool falls = sweep_falls(batch, sweep);
    cfloat v[FFT_POINTS];
    cfloat offset = batch.remove_mean ? stored_sample(in, start + batch.samples / 2, type, codes) : (cfloat)0;
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        uint n = item + k * FFT_ITEMS, held = min(n, batch.samples - 1);
        cfloat x = window[held] * (stored_sample(in, start + held, type, codes) - offset);
        v[k] = n != held ? (cfloat)0 : falls ? conjugate(x) : x;
    }
    shared += own * FFT_LOCAL_POINTS;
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

#define RANGE_KERNEL(name, type)                                                                                       \
    KERNEL_OF(FFT_ITEMS *GROUP_SWEEPS)                                                                                 \
    name(global const void *restrict in, global cfloat *restrict out, SweepBatch batch,                                \
         global const float *restrict window, global const cfloat *restrict twiddles,                                  \
         global const cfloat *restrict leakage, global const cfloat *restrict alignment, uint flipped_bits,            \
         uint unused_bits, uint swap_iq, float q_sign) {                                                               \
        local cfloat shared[GROUP_SWEEPS * FFT_LOCAL_POINTS];                                                          \
        Codes codes = {flipped_bits, unused_bits, swap_iq, q_sign};                                                    \
        transform_sweeps(in, out, batch, window, twiddles, leakage, alignment, codes, type, shared);                   \
    }

RANGE_KERNEL(range_fft_of_floats, COMPLEX64)
RANGE_KERNEL(range_fft_of_int16, INT16_PAIRS)
RANGE_KERNEL(range_fft_of_real_int16, REAL_INT16)

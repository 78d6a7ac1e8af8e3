// Pulse compression in one pass over memory: a work-group takes a block through FFT, product and inverse FFT.
//
// The twiddles come twice. Told that both transforms use the same ones, a compiler keeps them all in registers, and
// then a third as many work-groups fit the device.
#include "kernels/group_fft.cl"
#include "kernels/overlap_save.cl"

KERNEL_OF(FFT_GROUP)
compress_fused(global const cfloat *restrict in, global cfloat *restrict out, uint samples, uint step,
               global const cfloat *restrict spectrum, global const cfloat *restrict twiddles,
               global const cfloat *restrict twiddles_again) {
    local cfloat shared[FFT_LOCAL_POINTS];
    uint item = get_local_id(0);
    Block block = locate_block(get_group_id(0), samples, step);
    in += block.start + item;
    out += block.start + item;
    spectrum += item;

    cfloat v[FFT_POINTS];
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = item + k * FFT_ITEMS < block.left ? in[k * FFT_ITEMS] : (cfloat)0;
    }
    group_fft(v, item, 0, twiddles, shared);

    // The inverse transform is the forward one between two conjugations.
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = conjugate(multiply(v[k], spectrum[k * FFT_ITEMS]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    group_fft(v, item, 0, twiddles_again, shared);

    uint outputs = min(step, block.left);
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        if (item + k * FFT_ITEMS < outputs)
            out[k * FFT_ITEMS] = conjugate(v[k]);
    }
}

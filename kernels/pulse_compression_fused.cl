// Pulse compression in one pass over memory: a work-group takes a block through FFT, product and inverse FFT.
//
// The twiddles come twice. Told that both transforms use the same ones, a compiler keeps them all in registers, and
// then a third as many work-groups fit the device.
#include "kernels/group_fft.cl"
#include "kernels/overlap_save.cl"

KERNEL_OF(FFT_GROUP)
compress_fused(global const cfloat *restrict in, global cfloat *restrict out, uint samples, uint step, uint lead,
               global const cfloat *restrict spectrum, global const cfloat *restrict twiddles,
               global const cfloat *restrict twiddles_again) {
    local cfloat shared[FFT_LOCAL_POINTS];
    uint item = get_local_id(0);
    Block block = locate_block(get_group_id(0), samples, step);
    int column = (int)(block.first + item - lead);
    in += block.row;
    out += block.row + block.first + item;
    spectrum += item;

    cfloat v[FFT_POINTS];
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = sample_at(in, column + k * (int)FFT_ITEMS, samples);
    }
    group_fft(v, item, 0, twiddles, shared);

    // The inverse transform is the forward one between two conjugations.
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = conjugate(multiply(v[k], spectrum[k * FFT_ITEMS]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    group_fft(v, item, 0, twiddles_again, shared);

    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        if (item + k * FFT_ITEMS < block.outputs)
            out[k * FFT_ITEMS] = conjugate(v[k]);
    }
}

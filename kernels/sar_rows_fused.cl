// All that SAR focusing does to a Doppler row, in one pass over memory: a work-group takes one block through scaling,
// FFT, range filter, inverse FFT and azimuth filter. The twiddles come twice, as in pulse_compression_fused.cl.
#include "kernels/group_fft.cl"
#include "kernels/sar_rows.cl"

KERNEL_OF(FFT_GROUP)
sar_filter_rows(global const cfloat *restrict in, global cfloat *restrict out, SarShape shape,
                global const SarRow *restrict rows, global const float *restrict weights,
                global const cfloat *restrict twiddles, global const cfloat *restrict twiddles_again) {
    local cfloat shared[FFT_LOCAL_POINTS];
    int item = get_local_id(0);
    Block block = locate_block(shape, rows, get_group_id(0));

    cfloat v[FFT_POINTS];
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = block_sample(block, shape, in, item, k * FFT_ITEMS);
    }
    Chirp scaling = chirp_from(block.row->scaling, block.first_sample + item, FFT_ITEMS);
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = multiply(v[k], chirp_next(&scaling));
    }
    group_fft(v, item, 0, twiddles, shared);

    // Frequencies rise from the middle point round to the one before it.
    Chirp compression = chirp_from(block.row->compression, item - FFT_SIZE / 2, FFT_ITEMS);
    float gain = block.row->gain;
    UNROLL for (int rising = 0; rising < FFT_POINTS; rising++) {
        int k = (rising + FFT_POINTS / 2) % FFT_POINTS;
        v[k] = conjugate(multiply(v[k], gain * (weights + item)[k * FFT_ITEMS] * chirp_next(&compression)));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    group_fft(v, item, 0, twiddles_again, shared);

    Chirp focusing = chirp_from(block.row->focusing, block.first_column + item, FFT_ITEMS);
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        block_store(block, shape, out, item, k * FFT_ITEMS, multiply(v[k], conjugate(chirp_next(&focusing))));
    }
}

// Pulse compression in one pass over memory: a work-group takes a block through FFT, product and inverse FFT.
//
// The twiddles come twice. Told that both transforms use the same ones, a compiler keeps them all in registers, and
// then a third as many work-groups fit the device.
#include "kernels/group_fft.cl"
#include "kernels/overlap_save.cl"

INLINE void load_block(cfloat *v, global const cfloat *row, int column, uint samples) {
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = sample_at(row, column, k * FFT_ITEMS, samples);
    }
}

// The inverse transform is the forward one between two conjugations.
INLINE void invert_and_store(cfloat *v, global cfloat *out, Block block, global const cfloat *twiddles,
                             local cfloat *shared) {
    uint item = get_local_id(0);
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = conjugate(v[k]);
    }
    group_fft(v, item, 0, twiddles, shared);
    out += block.first + item;
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        if (item + k * FFT_ITEMS < block.outputs)
            out[k * FFT_ITEMS] = conjugate(v[k]);
    }
}

#define COMPRESSION_ARGUMENTS                                                                                          \
    global const cfloat *restrict in, global cfloat *restrict out, uint samples, uint columns, uint step, uint lead,   \
        global const cfloat *restrict spectrum, global const cfloat *restrict twiddles,                                \
        global const cfloat *restrict twiddles_again

KERNEL_OF(FFT_GROUP) compress_fused(COMPRESSION_ARGUMENTS) {
    local cfloat shared[FFT_LOCAL_POINTS];
    uint item = get_local_id(0);
    Block block = locate_block(get_group_id(0), columns, step);
    cfloat v[FFT_POINTS];
    load_block(v, in + block.row * samples, (int)(block.first + item - lead), samples);
    group_fft(v, item, 0, twiddles, shared);
    spectrum += item;
    UNROLL for (int k = 0; k < FFT_POINTS; k++) {
        v[k] = multiply(v[k], spectrum[k * FFT_ITEMS]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    invert_and_store(v, out + block.row * columns, block, twiddles_again, shared);
}

// A filter that is too long for a block is cut into parts. Each meets the samples at its own delay, and their spectra
// add before the one inverse transform.
KERNEL_OF(FFT_GROUP) compress_in_parts(COMPRESSION_ARGUMENTS, uint parts) {
    local cfloat shared[FFT_LOCAL_POINTS];
    uint item = get_local_id(0), part_taps = FFT_SIZE - step + 1;
    Block block = locate_block(get_group_id(0), columns, step);
    cfloat v[FFT_POINTS], sum[FFT_POINTS] = {0};
    parts = min(parts, divide_up(samples + lead - block.first, part_taps)); // the rest meet only zeros
    for (uint part = 0; part < parts; part++) {
        load_block(v, in + block.row * samples, (int)(block.first + part * part_taps + item - lead), samples);
        group_fft(v, item, 0, twiddles, shared);
        UNROLL for (int k = 0; k < FFT_POINTS; k++) {
            sum[k] += multiply(v[k], (spectrum + part * FFT_SIZE + item)[k * FFT_ITEMS]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    invert_and_store(sum, out + block.row * columns, block, twiddles_again, shared);
}

// These two stand either side of clFFT, whose rows hold `size` points and are `pitch` apart.
#include "kernels/common.cl"

KERNEL weigh_sweeps(global const cfloat *in, global cfloat *spectra, uint points, uint size, uint pitch,
                    global const float *window, uint samples) {
    uint i = get_global_id(0), sweep = i / size, n = i % size;
    if (i < points)
        spectra[sweep * pitch + n] = n < samples ? window[n] * in[sweep * samples + n] : (cfloat)0;
}

KERNEL pick_ranges(global const cfloat *spectra, global cfloat *out, uint cells, uint size, uint pitch, uint bins,
                   uint negative_beats) {
    uint i = get_global_id(0), sweep = i / bins, k = i % bins;
    if (i < cells)
        out[i] = conjugate(spectra[sweep * pitch + (negative_beats && k ? size - k : k)]);
}

// These two stand either side of clFFT, whose rows hold `size` points and are `pitch` apart.
#include "kernels/range_bins.cl"

KERNEL weigh_sweeps(global const cfloat *in, global cfloat *spectra, uint points, uint size, uint pitch,
                    global const float *window, uint samples, uint remove_mean) {
    uint i = get_global_id(0), sweep = i / size, n = i % size;
    if (i >= points)
        return;
    in += sweep * samples;
    cfloat offset = remove_mean ? in[samples / 2] : (cfloat)0;
    spectra[sweep * pitch + n] = n < samples ? window[n] * (in[n] - offset) : (cfloat)0;
}

KERNEL pick_ranges(global const cfloat *spectra, global cfloat *out, SweepBatch batch, uint size, uint pitch,
                   global const cfloat *leakage, global const cfloat *alignment) {
    uint sweep = batch.first + get_global_id(0) / batch.bins, k = get_global_id(0) % batch.bins;
    if (sweep >= batch.end)
        return;
    bool falls = sweep_falls(batch, sweep);
    spectra += sweep * pitch;
    cfloat beat = falls ? conjugate(spectra[k ? size - k : 0]) : spectra[k];
    cfloat mean = falls ? conjugate(spectra[0]) : spectra[0];
    out[sweep * batch.bins + k] = range_bin(batch, falls, k, beat, mean, leakage, alignment);
}

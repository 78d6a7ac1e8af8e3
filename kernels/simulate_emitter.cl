// One CPI of an emitter at every station: see sim/emitters.h.
#include "kernels/philox.cl"

// The stretch of the emitter's white noise that each station hears: stations x span.
KERNEL simulate_emission(global cfloat *white, uint stations, uint span, global const uint *firsts, uint cpi,
                         ulong key) {
    STRIDE(i, stations * span) {
        white[i] = nth_gaussian(firsts[i / span] + i % span, (uint3)(0, 0, cpi), key);
    }
}

KERNEL simulate_reception(global cfloat *restrict out, uint stations, uint samples, global const cfloat *restrict white,
                          global const cfloat *restrict filters, uint taps, uint cpi, ulong key, float noise_rms) {
    STRIDE(i, stations * samples) {
        uint station = i / samples, n = i % samples, first = station * (samples + taps - 1) + n;
        cfloat sum = 0;
        for (uint k = 0; k < taps; k++)
            sum += multiply(filters[station * taps + k], white[first + k]);
        out[i] = sum + noise_rms * nth_gaussian(n, (uint3)(0, station, cpi), key);
    }
}

// The simulator. A row is one pulse of one channel of one CPI, and each kernel has a work-item for each element that it
// writes. `numbers` has the number of each CPI of the batch, by which its random values are drawn.
// `wavefronts` is [wave][channel].
#include "kernels/philox.cl"
#include "kernels/simulate_records.h"

typedef struct {
    uint cpi, channel, pulse; // `cpi` counts from the start of the batch
    uint slot;
} Row;

INLINE Row row_at(uint row, SceneShape shape) {
    Row at = {row / shape.pulses / shape.channels, row / shape.pulses % shape.channels, row % shape.pulses};
    at.slot = at.channel / shape.receivers * shape.pulses + at.pulse;
    return at;
}

INLINE cfloat phasor(Turns phase) {
    return word_phasor((uint)(phase >> 32));
}

// Adds one patch to `reflectivity`, which is [row][cell]. The first patch starts it from zero. `amplitudes` is
// [cpi][cell of the ground], and `shifts`, from a row's cells to those, is [cpi][pulse][trip].
KERNEL simulate_reflectivity(global cfloat *reflectivity, SceneShape shape, global const uint *numbers,
                             PatchRecord patch, uint is_first, global const float *amplitudes,
                             global const uint *shifts, global const cfloat *tones, global const Turns *wavefronts) {
    uint i = get_global_id(0);
    Row at = row_at(i / shape.cells, shape);
    if (at.cpi >= shape.cpis)
        return;
    cfloat sum = 0;
    for (uint trip = 0; trip < shape.trips; trip++) {
        uint cell = i % shape.cells + shifts[(at.cpi * shape.pulses + at.pulse) * shape.trips + trip];
        float amplitude = cell >= patch.first && cell < patch.end ? amplitudes[at.cpi * shape.ground_cells + cell] : 0;
        if (amplitude == 0)
            continue;
        uint3 place = (uint3)(cell, patch.diffuse ? at.channel : 0, numbers[at.cpi]);
        cfloat speckle = 0;
        for (uint k = 0; k < patch.lines; k++)
            speckle += multiply(nth_gaussian(k, place, patch.key), tones[at.slot * patch.lines + k]);
        sum += amplitude * multiply(speckle, phasor(wavefronts[patch.wave * shape.channels + at.channel]));
    }
    if (!is_first)
        sum += reflectivity[i];
    reflectivity[i] = sum;
}

// What sample n holds of a row's cells of clutter.
INLINE cfloat clutter_pulses(global const cfloat *cells, global const cfloat *pulse, uint length, uint n) {
    cfloat sum = 0;
    for (uint m = 0; m < length; m++)
        sum += multiply(pulse[m], cells[n + length - 1 - m]);
    return sum;
}

INLINE cfloat clutter_beats(global const cfloat *cells, uint count, ReceiverRecord receiver, long direction, uint n) {
    cfloat sum = 0;
    Turns per_cell = receiver.beat_start + n * receiver.beat_step;
    for (uint j = 0; j < count; j++)
        sum += multiply(cells[j], phasor(direction * j * (per_cell + j * receiver.beat_curve)));
    return sum;
}

// `slots` is [cpi][slot]. `out` gets I and Q, or real samples.
KERNEL simulate_samples(global float *out, SceneShape shape, global const uint *numbers, ReceiverRecord receiver,
                        global const SlotRecord *slots, global const EchoRecord *echoes, global const Turns *wavefronts,
                        global const cfloat *reflectivity, global const cfloat *pulse, global const float *jammer_rms) {
    uint i = get_global_id(0), row = i / shape.samples, n = i % shape.samples;
    Row at = row_at(row, shape);
    if (at.cpi >= shape.cpis)
        return;
    SlotRecord slot = slots[at.cpi * shape.slots + at.slot];
    cfloat sum = receiver.noise_rms * nth_gaussian(n, (uint3)(at.pulse, at.channel, numbers[at.cpi]), receiver.key);
    for (global const EchoRecord *echo = echoes + slot.first_echo; echo < echoes + slot.end_echo; echo++) {
        if (n >= echo->first && n < echo->end) {
            ulong k = n - echo->first;
            Turns start = echo->start + wavefronts[echo->wave * shape.channels + at.channel];
            sum += echo->amplitude * phasor(start + k * (echo->per_sample + k * echo->curve));
        }
    }
    global const cfloat *cells = reflectivity + row * shape.cells;
    sum += receiver.dechirped ? clutter_beats(cells, shape.cells, receiver, slot.direction, n)
                              : clutter_pulses(cells, pulse, shape.pulse_length, n);
    for (uint j = 0; j < shape.jammers; j++) {
        cfloat sent = nth_gaussian(n, (uint3)(at.slot, FIRST_JAMMER_CHANNEL + j, numbers[at.cpi]), receiver.key);
        Turns turns = wavefronts[(shape.first_jammer_wave + j) * shape.channels + at.channel];
        sum += jammer_rms[j] * multiply(sent, phasor(turns));
    }
    sum = multiply(sum, phasor(slot.oscillator + n * receiver.oscillator_step));
    if (receiver.real)
        out[i] = M_SQRT2_F * sum.x;
    else
        vstore2(sum, i, out);
}

KERNEL simulate_adc(global const float *in, global short *codes, uint count, float limit) {
    uint i = get_global_id(0);
    if (i < count)
        codes[i] = convert_short(clamp(rint(in[i]), -limit, limit - 1));
}

// Raw SAR echoes. A work-group makes a tile of one pulse, and each work-item a run of it, so no sample is shared.
//
// An echo that is centred on sample c has the phase rate (n - c)^2 / 2. Its term in n^2 is the same for every echo, and
// is applied once, at the end. What is left is a tone, and at samples k either side of a run's middle that is
//
//     middle x (cos(k w) +- j sin(k w)).
//
// So sums of middle x cos and of middle x sin, at two multiply-adds a sample, hold both. The work-items take turns:
// each works out one scatterer's geometry, and then all of them add those echoes to their runs.
#include "kernels/philox.cl"
#include "kernels/turns.cl"
#include "kernels/wide.cl"

#define PAIRS (SAR_RUN / 2)
#define TILE (GROUP * SAR_RUN)

typedef struct {
    cfloat turned[PAIRS]; // the tone at 1/2, 3/2, ... samples from a run's middle
    uint phase, run_step; // at the middle of the tile's first run, and from run to run
    float amplitude;
    short first, end; // the samples of the tile that it covers
} __attribute__((aligned(16))) Tone;

INLINE void find_tone(StripRecord strip, ReflectorRecord reflector, uint pulse, int tile_start, local Tone *tone) {
    Wide track = wide_multiply(strip.pulse_spacing, wide(pulse)), ahead = wide_subtract(reflector.azimuth, track);
    Wide range = wide_sqrt(wide_add(reflector.range_squared, wide_multiply(ahead, ahead)));
    Wide delay = wide_multiply(wide_subtract(range, strip.range_start), strip.samples_per_turn);
    Wide early_edge = wide_subtract(delay, wide(tile_start + 0.5f)); // a sample is taken half an interval late
    float first = wide_ceil(early_edge);
    tone->first = clamp(first, 0.0f, (float)TILE);
    tone->end = clamp(first + strip.pulse_samples, 0.0f, (float)TILE);
    if (tone->first == tone->end)
        return;

    Wide centre = wide_add(early_edge, wide(strip.pulse_samples * 0.5f)),
         slope = wide_multiply(strip.half_rate, centre);
    uint half_step = -wide_turns(slope);
    tone->phase = wide_turns(wide(reflector.turns)) - wide_turns(range) + wide_turns(wide_multiply(slope, centre)) +
                  (SAR_RUN - 1) * half_step;
    tone->run_step = 2 * SAR_RUN * half_step;
    for (uint k = 0; k < PAIRS; k++)
        tone->turned[k] = phasor((2 * k + 1) * half_step);

    float x = strip.sharpness * wide_subtract(reflector.centred, track).high / range.high;
    float sinc = fabs(x) < 1e-6f ? 1 : sinpi(x) / (M_PI_F * x);
    tone->amplitude = reflector.amplitude * sinc * sinc;
}

INLINE cfloat tone_at_run(local const Tone *tone, uint run) {
    return tone->amplitude * phasor(tone->phase + run * tone->run_step);
}

typedef struct {
    cfloat cosines[PAIRS], sines[PAIRS]; // of the echoes that cover the whole run
    cfloat samples[SAR_RUN];             // of those that start or end in it
} Sums;

INLINE void add_whole_run(Sums *sums, local const Tone *tone, uint run) {
    cfloat middle = tone_at_run(tone, run);
    UNROLL for (int k = 0; k < PAIRS; k++) {
        cfloat turned = tone->turned[k];
        sums->cosines[k] += middle * turned.x;
        sums->sines[k] += middle * turned.y;
    }
}

INLINE void add_part_of_run(Sums *sums, local const Tone *tone, uint run) {
    cfloat middle = tone_at_run(tone, run);
    int first = tone->first - (int)run * SAR_RUN, end = tone->end - (int)run * SAR_RUN;
    UNROLL for (int n = 0; n < SAR_RUN; n++) {
        cfloat turned = n < PAIRS ? conjugate(tone->turned[PAIRS - 1 - n]) : tone->turned[n - PAIRS];
        sums->samples[n] += n >= first && n < end ? multiply(middle, turned) : (cfloat)0;
    }
}

// An echo ends in few runs, and their neighbours would wait for them. So ends are put off, and then done side by side.
INLINE void add_tones(Sums *sums, local const Tone *tones, uint count, uint run) {
    int start = run * SAR_RUN;
    uint put_off = 0;
    for (uint t = 0; t < count; t++) {
        int first = tones[t].first, end = tones[t].end;
        if (first <= start && end >= start + SAR_RUN)
            add_whole_run(sums, tones + t, run);
        else if (first < start + SAR_RUN && end > start)
            put_off |= 0x80000000u >> t;
    }
    for (uint t; put_off; put_off ^= 0x80000000u >> t)
        add_part_of_run(sums, tones + (t = clz(put_off)), run);
}

KERNEL simulate_sar_echoes(global cfloat *restrict out, StripRecord strip, uint first_pulse,
                           global const ReflectorRecord *restrict reflectors, uint first_lit, uint end_lit,
                           global const cfloat *restrict chirp) {
    local Tone tones[GROUP];
    uint item = get_local_id(0), row = get_group_id(0) / strip.tiles, pulse = first_pulse + row;
    uint tile_start = get_group_id(0) % strip.tiles * TILE;
    Sums sums = {0};
    for (uint first = first_lit; first < end_lit; first += GROUP) {
        uint count = min((uint)GROUP, end_lit - first);
        ReflectorRecord reflector = reflectors[first + min(item, count - 1)];
        tones[item].first = tones[item].end = 0;
        if (pulse >= reflector.first_pulse && pulse < reflector.end_pulse)
            find_tone(strip, reflector, pulse, tile_start, tones + item);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint t = 0; t < count; t += 32)
            add_tones(&sums, tones + t, min(32u, count - t), item);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    UNROLL for (int n = 0; n < SAR_RUN; n++) {
        int k = n < PAIRS ? PAIRS - 1 - n : n - PAIRS;
        cfloat odd = (cfloat)(-sums.sines[k].y, sums.sines[k].x);
        uint place = item * SAR_RUN + n;
        if (tile_start + place < strip.samples)
            out[row * strip.samples + tile_start + place] =
                multiply(sums.samples[n] + sums.cosines[k] + (n < PAIRS ? -odd : odd), chirp[place]);
    }
}

KERNEL simulate_sar_noise(global cfloat *out, uint count, uint samples, uint first_pulse, ulong key, float rms) {
    uint i = get_global_id(0);
    if (i < count)
        out[i] += rms * nth_gaussian(i % samples, (uint3)(first_pulse + i / samples, 0, 0), key);
}

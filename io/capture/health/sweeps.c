// FMCW sweeps that go up and down in turn: whether they do when the radar does not say so, and whether they match when
// it does.
#include "io/capture/health/checks.h"

#include <gsl/gsl_fft_complex_float.h>

enum { LEAST_SWEEPS = 4, MOST_SWEEPS = 16, LEAST_SAMPLES = 16, MOST_SAMPLES = 4096, NOISE_REACH = 8 };
enum { LEAST_STEPS = 8, OFFSET_BINS = 2 }; // sweeps that show a steady phase; bins that an ADC's offset reaches

#define ABSENT 0.15      // of a beat's power, that may be left in the sweeps that lack it
#define STRONG 15.0      // times the noise, for a beat whose phase is to be followed
#define STEADY 0.9       // coherence of one target's steps in phase
#define UNSTEADY 0.7     // and of none's
#define MATCHED_DEG 30.0 // of a falling sweep's phase from a rising one's; at 90 the range rate goes wrong

// The spectra of some sweeps, with a Hann window.
typedef struct {
    size_t sweeps, samples, size;
    float complex *bins; // [sweep][bin]
    double *powers[2];   // summed over the even sweeps, and over the odd ones
    double crossing;     // the sample at which a triangle's sweeps would have the same frequency
    double residue;      // the slope times the square of the delay, in turns, for a beat of one cycle a sample
} Spectra;

static Status transform_sweeps(Map map, Pool *pool, Spectra *self, Error *error) {
    float *window;
    TRY(NEW(self->bins, self->sweeps * self->size, pool, error));
    TRY(NEW(self->powers[0], self->size, pool, error));
    TRY(NEW(self->powers[1], self->size, pool, error));
    TRY(NEW(window, self->samples, pool, error));
    for (size_t n = 0; n < self->samples; n++)
        window[n] = 1 - cosf(2 * (float)M_PI * ((float)n + 0.5F) / (float)self->samples);
    for (size_t sweep = 0; sweep < self->sweeps; sweep++) {
        float complex *row = self->bins + sweep * self->size, mean = 0;
        map_unpack(map, sweep * map.block->samples, self->samples, row);
        for (size_t n = 0; n < self->samples; n++)
            mean += row[n] * window[n] / (float)self->samples;
        for (size_t n = 0; n < self->samples; n++)
            row[n] = (row[n] - mean) * window[n];
        gsl_fft_complex_float_radix2_forward((float *)row, 1, self->size);
        for (size_t k = 0; k < self->size; k++)
            self->powers[sweep % 2][k] += squared_magnitude(row[k]);
    }
    return OK;
}

static double power_at(const Spectra *self, size_t parity, long bin) {
    return self->powers[parity][wrap_index(bin, self->size)];
}

// Noise need not fill the band, so its level is taken from the bins around.
static double noise_near(const Spectra *self, size_t parity, long bin) {
    double around[2 * NOISE_REACH + 1];
    for (size_t k = 0; k < COUNT(around); k++)
        around[k] = power_at(self, parity, bin + (long)k - NOISE_REACH);
    return median(around, COUNT(around));
}

static long strongest_bin(const Spectra *self, size_t parity, long first, long last) {
    long best = first;
    for (long k = first; k <= last; k++)
        best = power_at(self, parity, k) > power_at(self, parity, best) ? k : best;
    return best;
}

// The strongest beat of one parity that the other lacks, among `count` bins from `first`; or `size` if none is above
// `floor`. Sidelobes and rounding come and go too, and noise does so more the fewer the sweeps.
static size_t find_lone_beat(const Spectra *self, size_t parity, size_t first, size_t count, double floor) {
    const double *own = self->powers[parity], *other = self->powers[!parity];
    double margin = 3 + 60 / (double)self->sweeps;
    size_t best = self->size;
    for (size_t k = first; count-- > 0; k = k + 1 < self->size ? k + 1 : 0)
        if (own[k] > floor && other[k] < ABSENT * own[k] && own[k] > margin * noise_near(self, !parity, (long)k))
            floor = own[best = k];
    return best;
}

// In I and Q, a triangle's beat changes sign from each sweep to the next, but for its Doppler. Gives its sign in the
// first sweep, or 0 if none does.
static int alternating_beat(const Spectra *self) {
    const double *even = self->powers[0], *odd = self->powers[1];
    size_t size = self->size, reach = max_size(size / 8, 3);
    size_t beat = find_lone_beat(self, 0, 0, size, 1e-4 * even[strongest_bin(self, 0, 0, (long)size - 1)]);
    if (beat == size)
        return 0;
    size_t mirror = find_lone_beat(self, 1, wrap_index(-(long)(beat + reach), size), 2 * reach + 1, even[beat] / 4);
    if (mirror == size || odd[mirror] >= 4 * even[beat] || (mirror < size / 2) == (beat < size / 2))
        return 0;
    return beat < size / 2 ? 1 : -1;
}

// A beat's mean step in phase from an even sweep to the next, and from an odd one, with its coherence as magnitude.
typedef struct {
    double complex from[2];
} Steps;

static double complex beat_in(const Spectra *self, size_t sweep, long bin, bool as_triangle) {
    double beat = (double)bin / (double)self->size;
    if (!as_triangle || sweep % 2 == 0)
        return self->bins[sweep * self->size + wrap_index(bin, self->size)];
    return self->bins[sweep * self->size + wrap_index(-bin, self->size)] *
           phasor(-beat * (2 * self->crossing + self->residue * fabs(beat)));
}

static Steps follow_beat(const Spectra *self, long bin, bool as_triangle) {
    Steps steps = {0};
    double norms[2] = {0};
    for (size_t sweep = 0; sweep + 1 < self->sweeps; sweep++) {
        double complex step = beat_in(self, sweep + 1, bin, as_triangle) * conj(beat_in(self, sweep, bin, as_triangle));
        steps.from[sweep % 2] += step;
        norms[sweep % 2] += cabs(step);
    }
    return (Steps){{steps.from[0] / norms[0], steps.from[1] / norms[1]}};
}

static double coherence(Steps steps) {
    return cabs(steps.from[0] + steps.from[1]) / 2;
}

static bool is_strong_peak(const Spectra *self, long bin) {
    double power = power_at(self, 0, bin);
    return power > power_at(self, 0, bin - 1) && power >= power_at(self, 0, bin + 1) &&
           power > STRONG * noise_near(self, 0, bin);
}

// In real samples only the phase shows a triangle: a beat's is steady if every second sweep is read backwards, and not
// otherwise. A mover shows that even where the crossing is not known.
static bool real_beats_alternate(const Spectra *self) {
    long votes = 0, first = OFFSET_BINS * (long)divide_up(self->size, self->samples);
    for (long bin = first; self->sweeps >= LEAST_STEPS && bin < (long)self->size / 2 - first; bin++) {
        if (!is_strong_peak(self, bin))
            continue;
        Steps plain = follow_beat(self, bin, false), turned = follow_beat(self, bin, true);
        bool moves = fmax(cabs(plain.from[0]), cabs(plain.from[1])) < UNSTEADY &&
                     fmin(cabs(turned.from[0]), cabs(turned.from[1])) > STEADY;
        votes += moves || (coherence(plain) < UNSTEADY && coherence(turned) > STEADY);
        votes -= coherence(plain) > STEADY && coherence(turned) < UNSTEADY;
    }
    return votes > 0;
}

static double interpolated_bin(const Spectra *self, size_t parity, long bin) {
    double before = log(power_at(self, parity, bin - 1)), after = log(power_at(self, parity, bin + 1));
    return (double)bin + (after - before) / (4 * log(power_at(self, parity, bin)) - 2 * (before + after));
}

// A target's two steps are its Doppler's, plus and minus the sweeps' mismatch. That leaves half a turn open, which the
// Doppler's shift of the beats settles, if the sweeps fill enough of the time.
static double mismatch_turns(const Spectra *self, const Radar *radar, Steps steps, double shift_bins) {
    double pri_samples = radar->sample_rate_hz / radar->prf_hz;
    double turns = carg(steps.from[0] * conj(steps.from[1])) / (4 * M_PI);
    double doppler_turns = carg(steps.from[0]) / (2 * M_PI) - turns;
    double unexplained = fold(doppler_turns - shift_bins / (double)self->size * pri_samples, 1);
    return 2 * (double)self->samples >= pri_samples && fabs(unexplained) > 0.35 ? fold(turns + 0.5, 1) : turns;
}

// Which sweeps rise does not matter here: taking the wrong ones negates both the beat and its mismatch.
static void check_match(Map map, const Spectra *self, const Radar *radar) {
    long half = (long)self->size / 2, lobe = (long)divide_up(self->size, self->samples), near = OFFSET_BINS * lobe;
    long bin = strongest_bin(self, 0, near, half - near), negative = strongest_bin(self, 0, near - half, -near);
    bin = power_at(self, 0, negative) > 2 * power_at(self, 0, bin) ? negative : bin;
    if (self->sweeps < LEAST_STEPS || !is_strong_peak(self, bin))
        return;
    long mirror = strongest_bin(self, 1, -bin - lobe, -bin + lobe);
    if (power_at(self, 1, mirror) < ABSENT * power_at(self, 0, bin)) {
        map_note(map, 0, FAULT_UNMATCHED_SWEEPS, NAN, 0);
        return;
    }
    Steps steps = follow_beat(self, bin, true);
    double own = interpolated_bin(self, 0, bin), other = interpolated_bin(self, 1, mirror);
    double beat = (own - other) / 2 / (double)self->size;
    // Off its bin, a beat has the phase of the window's middle, which need not be the crossing.
    double off_centre = (beat - (double)bin / (double)self->size) * ((double)self->samples - 1 - 2 * self->crossing);
    double turns = fold(mismatch_turns(self, radar, steps, (own + other) / 2) + off_centre, 1);
    double late_s = -turns / (2 * beat) / radar->sample_rate_hz;
    if (fmin(cabs(steps.from[0]), cabs(steps.from[1])) > STEADY && 360 * fabs(turns) > MATCHED_DEG)
        map_note(map, 0, FAULT_UNMATCHED_SWEEPS, late_s + (isnan(radar->adc_start_s) ? 0 : radar->adc_start_s), 0);
}

Status check_sweeps(Map map, size_t pulses, size_t samples, Error *error) {
    SCOPED Pool scratch = {0};
    const SampleBlock *block = map.block;
    Radar radar = block->examiner->radar ? *block->examiner->radar : (Radar){.sample_rate_hz = NAN};
    SampleFault fault = radar.sweep == SWEEP_TRIANGLE ? FAULT_UNMATCHED_SWEEPS : FAULT_ALTERNATE_SWEEPS;
    Spectra spectra = {min_size(pulses, MOST_SWEEPS) / 2 * 2, min_size(samples, MOST_SAMPLES)};
    if (spectra.sweeps < LEAST_SWEEPS || samples < LEAST_SAMPLES || block_follows_fault(block, fault))
        return OK;
    radar_complete_sweep(&radar, (double)block->samples / radar.sample_rate_hz);
    double crossing = radar_crossing_s(&radar) * radar.sample_rate_hz - (double)block->first_sample;
    spectra.crossing = isnan(crossing) ? (double)block->samples / 2 : crossing;
    double residue = pow(radar.sample_rate_hz, 2) / fabs(radar_slope_hz_per_s(&radar));
    spectra.residue = isfinite(residue) ? residue : 0;
    spectra.size = power_of_two(spectra.samples);
    TRY(transform_sweeps(map, &scratch, &spectra, error));
    if (fault == FAULT_UNMATCHED_SWEEPS) {
        if (!isnan(crossing))
            check_match(map, &spectra, &radar);
    } else if (block->examiner->real_samples) {
        if (real_beats_alternate(&spectra))
            map_note(map, 0, fault, 0, 0);
    } else {
        int sign = alternating_beat(&spectra);
        if (sign)
            map_note(map, 0, fault, block->first_pulse % 2 ? -sign : sign, 0);
    }
    return OK;
}

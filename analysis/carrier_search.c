// The Doppler row and band with the most energy are found first. The pulse is then matched at frequencies across that
// band. A chirp that is off in frequency still compresses, only earlier or later, so it is its ends that tell.
#include "analysis/carrier_search.h"

#include "pipeline/base/host_fft.h"

#include <string.h>

#define LEAST_BAND 2.0     // over the quiet part of the spectrum, beyond what chance gives
#define LEAST_ECHO 40.0    // of a compressed peak over its row's median
#define CLEAR_SWEEP 2.0    // of one sweep's peak over the other's
#define BAND_TOLERANCE 0.1 // of the width, for a band without an echo
enum { STEPS_ASIDE = 8, REFINEMENTS = 4, SPUR_BINS = 16 };

typedef struct {
    const Excerpt *excerpt;
    const double complex *pulse;
    size_t length, size, band_bins;
    HostFft *fft;
    float complex *spectra; // of each Doppler row of one block
    float complex *best;    // that of the row with the strongest band
    double *powers;
    size_t block;
    double contrast, frequency;
} Search;

static Status transform_block(Search *self, size_t block, Error *error) {
    SCOPED Pool scratch = {0};
    const Excerpt *excerpt = self->excerpt;
    HostFft *doppler;
    double tapers[BLOCK_PULSES];
    size_t pulses = min_size(excerpt->pulses, BLOCK_PULSES);
    TRY(host_fft_create(pulses, 1, &scratch, &doppler, error));
    memset(host_fft_signal(self->fft), 0, self->size * sizeof *self->spectra);
    for (size_t p = 0; p < pulses; p++) {
        tapers[p] = excerpt_taper(excerpt, p);
        memcpy(host_fft_signal(self->fft), excerpt_pulse(excerpt, block, p), excerpt->samples * sizeof *self->spectra);
        host_fft_forward(self->fft);
        memcpy(self->spectra + p * self->size, host_fft_spectrum(self->fft), self->size * sizeof *self->spectra);
    }
    for (size_t k = 0; k < self->size; k++) {
        for (size_t p = 0; p < pulses; p++)
            host_fft_signal(doppler)[p] = (float)tapers[p] * self->spectra[p * self->size + k];
        host_fft_forward(doppler);
        for (size_t p = 0; p < pulses; p++)
            self->spectra[p * self->size + k] = host_fft_spectrum(doppler)[p];
    }
    return OK;
}

// A spur or a DC offset may have more energy than any echo, so the bins are taken in groups, each at its median.
static void weigh_bands(Search *self, const float complex *spectrum, size_t block) {
    size_t group = min_size(power_of_two(divide_up(self->band_bins, 4)), SPUR_BINS),
           groups = divide_up(self->size, group);
    size_t span = min_size(divide_up(self->band_bins, group), groups), first = 0;
    double *levels = self->powers, sum = 0, most = 0, bins[SPUR_BINS];
    for (size_t g = 0; g < groups; g++) {
        for (size_t k = 0; k < group; k++)
            bins[k] = squared_magnitude(spectrum[g * group + k]);
        levels[g] = median(bins, group);
    }
    for (size_t g = 0; g + 1 < groups + span; g++) {
        sum += levels[g < groups ? g : g - groups] - (g >= span ? levels[g - span] : 0);
        first = g + 1 >= span && sum > most ? g + 1 - span : first;
        most = g + 1 >= span ? fmax(most, sum) : 0;
    }
    median(levels, groups);
    double contrast = most / (double)span / levels[groups / 8]; // a band and its image may fill most of the spectrum
    if (!(contrast > self->contrast))
        return;
    self->contrast = contrast;
    self->block = block;
    self->frequency = fold(((double)first + (double)span / 2) / (double)groups, 1);
    memcpy(self->best, spectrum, self->size * sizeof *spectrum);
}

typedef struct {
    double frequency, power;
    bool is_conjugate;
    long start; // negative if the echo began before its row
} Match;

static double complex replica(const Search *self, Match match, size_t n) {
    return (match.is_conjugate ? conj(self->pulse[n]) : self->pulse[n]) * phasor(match.frequency * (double)n);
}

// Leaves the compressed row's powers in `powers`.
static Match match_at(const Search *self, double frequency, bool is_conjugate) {
    float complex *signal = host_fft_signal(self->fft), *spectrum = host_fft_spectrum(self->fft);
    Match match = {frequency, 0, is_conjugate};
    for (size_t n = 0; n < self->size; n++)
        signal[n] = n < self->length ? (float complex)replica(self, match, n) : 0;
    host_fft_forward(self->fft);
    for (size_t k = 0; k < self->size; k++)
        spectrum[k] = self->best[k] * conjf(spectrum[k]);
    host_fft_inverse(self->fft);
    for (size_t n = 0; n < self->size; n++) {
        long start = n < self->excerpt->samples ? (long)n : (long)n - (long)self->size;
        self->powers[n] = squared_magnitude(signal[n]);
        match = self->powers[n] > match.power ? (Match){frequency, self->powers[n], is_conjugate, start} : match;
    }
    return match;
}

static Match match_within(const Search *self, Match about, double reach) {
    Match best = {about.frequency, 0, about.is_conjugate};
    for (int aside = -STEPS_ASIDE; aside <= STEPS_ASIDE; aside++) {
        Match match = match_at(self, about.frequency + aside * reach / STEPS_ASIDE, about.is_conjugate);
        best = match.power > best.power ? match : best;
    }
    return best;
}

static Match match_best(const Search *self, double width, bool is_conjugate) {
    Match best = {self->frequency, 0, is_conjugate};
    for (int round = 0; round < REFINEMENTS; round++)
        best = match_within(self, best, width / pow(STEPS_ASIDE / 2.0, round));
    return best;
}

static double measure_doppler(const Search *self, Match match) {
    double complex turn = 0, last = 0;
    for (size_t p = 0; p < self->excerpt->pulses; p++) {
        const float complex *row = excerpt_pulse(self->excerpt, self->block, p);
        double complex echo = 0;
        for (long n = match.start; n < match.start + (long)self->length; n++)
            if (n >= 0 && n < (long)self->excerpt->samples)
                echo += row[n] * conj(replica(self, match, (size_t)(n - match.start)));
        turn += echo * conj(last);
        last = echo;
    }
    return turn != 0 ? carg(turn) / (2 * M_PI) : NAN;
}

// An echo's ends are known to a sample, or to as many as it takes to rise out of the noise.
static Carrier judge(const Search *self, double width, bool is_real) {
    Match plain = match_best(self, width, false), conjugate = match_best(self, width, true);
    Match best = conjugate.power > plain.power ? conjugate : plain;
    bool shows_sweep = best.power > CLEAR_SWEEP * fmin(plain.power, conjugate.power);
    double sign = !is_real ? 1 : !shows_sweep ? copysign(1, fold(best.frequency, 1)) : best.is_conjugate ? -1 : 1;
    // Within a sample's worth of sweep, so that a peak between two samples is not taken for an offset.
    double gain = best.power / match_within(self, (Match){0, 0, best.is_conjugate}, width / (double)self->length).power;
    bool is_at_end = best.start <= 1 || best.start + (long)self->length >= (long)self->excerpt->samples - 1;
    match_at(self, best.frequency, best.is_conjugate);
    double snr = best.power / median(self->powers, self->excerpt->samples);
    double independent_bins = width * (double)self->excerpt->samples, resolution = width * (double)self->length;
    if (snr > LEAST_ECHO) {
        double share = fmax(2 / (double)self->length, resolution > 2 ? 20 / snr : 2 / sqrt(snr));
        return (Carrier){
            sign * fold(best.frequency, 1),    width * fmax(share, 0.5 / fmax(resolution, 50)), true, is_at_end, gain,
            sign * measure_doppler(self, best)};
    }
    bool stands_out = self->contrast > LEAST_BAND * (1 + 10 / sqrt(independent_bins));
    return (Carrier){!stands_out ? NAN : is_real ? fabs(self->frequency) : self->frequency, BAND_TOLERANCE * width};
}

Status carrier_search(const Excerpt *excerpt, const double complex *pulse, size_t length, double width, bool is_real,
                      Carrier *found, Error *error) {
    SCOPED Pool scratch = {0};
    size_t size = power_of_two(excerpt->samples + length), rows = min_size(excerpt->pulses, BLOCK_PULSES);
    Search self = {excerpt, pulse, length, size, (size_t)ceil(width * (double)size)};
    TRY(host_fft_create(size, 1, &scratch, &self.fft, error));
    TRY(NEW(self.spectra, rows * size, &scratch, error));
    TRY(NEW(self.best, size, &scratch, error));
    TRY(NEW(self.powers, size, &scratch, error));
    for (size_t block = 0; block < excerpt->blocks; block++) {
        TRY(transform_block(&self, block, error));
        for (size_t row = 0; row < rows; row++)
            weigh_bands(&self, self.spectra + row * size, block);
    }
    *found = judge(&self, width, is_real);
    return OK;
}

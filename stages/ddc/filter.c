// The band to keep, what would alias into it, and a filter that parts the two.
#include "stages/ddc/ddc.h"
#include "stages/window.h"

#include <gsl/gsl_sf_trig.h>

// Shares of the distance from the band to its nearest copy that the band may fill. The rest is the filter's transition.
#define USUAL_SHARE 0.8
#define MOST_SHARE 0.9
#define LEAST_DC_CLEARANCE 0.25 // of the band's width, from which zero frequency is rejected too
#define INTERPOLATED_BAND 0.4   // of the sample rate, to each side of zero: see io/capture/framing/tuning.c
#define ROUNDING 1e-9

typedef struct {
    double middle_hz; // from the carrier
    double width_hz;
    double stop_hz; // from the middle, where rejection begins
} Band;

static double output_rate_hz(const Stage *stage) {
    return stage->radar->sample_rate_hz / (double)((const Ddc *)stage->settings)->decimation;
}

static void choose_decimation(const Stage *stage, double width_hz) {
    Ddc *self = stage->settings;
    double most = floor(USUAL_SHARE * stage->radar->sample_rate_hz / width_hz + ROUNDING);
    if (self->decimation == UNSET)
        self->decimation = width_hz > 0                      ? (size_t)fmin(fmax(most, 1), DDC_MOST_DECIMATION)
                           : stage->in[0]->cube.real_samples ? 2
                                                             : 1;
}

static Status check_rate(const Stage *stage, double width_hz, Error *error) {
    double rate_hz = stage->radar->sample_rate_hz;
    if (width_hz > rate_hz)
        return FAIL(error, "the band of %g Hz is wider than radar.sample_rate_hz (%g)", width_hz, rate_hz);
    if (width_hz > output_rate_hz(stage) * (1 + ROUNDING))
        return FAIL(error,
                    ".decimation: leaves a rate of %g Hz, at which the band of %g Hz would alias; at most %.0f fits",
                    output_rate_hz(stage), width_hz, floor(rate_hz / width_hz + ROUNDING));
    return OK;
}

// `room_hz` is from the band's middle to that of its nearest copy.
static Band fit_band(Stage *stage, double width_hz, double room_hz) {
    bool is_crowded = width_hz > MOST_SHARE * room_hz * (1 + ROUNDING);
    if (is_crowded && room_hz < stage->radar->sample_rate_hz)
        snprintf(stage->warning, sizeof stage->warning,
                 "the band of %g Hz is only %g Hz from its alias, which is rejected fully in the middle %g Hz alone",
                 width_hz, room_hz - width_hz, MOST_SHARE * room_hz);
    width_hz = is_crowded ? MOST_SHARE * room_hz : width_hz;
    return (Band){0, width_hz, room_hz - width_hz / 2};
}

// A pulse's band lies about the carrier. Decimation makes copies of it, and real samples have its mirror image too.
static Status band_of_pulse(Stage *stage, Band *band, Error *error) {
    const Ddc *self = stage->settings;
    double rate_hz = stage->radar->sample_rate_hz, sent_hz = stage->radar->bandwidth_hz;
    double width_hz = isnan(self->passband_hz) ? sent_hz : self->passband_hz;
    double image_hz = stage->in[0]->cube.real_samples ? fabs(fold(2 * self->frequency_hz, rate_hz)) : INFINITY;
    choose_decimation(stage, width_hz);
    TRY(check_rate(stage, width_hz, error));
    if (width_hz > image_hz * (1 + ROUNDING) || image_hz == 0)
        return FAIL(error,
                    ".frequency_hz: %g is %g Hz from a multiple of half the sample rate, so in real samples the band "
                    "overlaps its own mirror image",
                    self->frequency_hz, image_hz / 2);
    double room_hz = fmin(output_rate_hz(stage), image_hz), dc_hz = fabs(fold(self->frequency_hz, rate_hz));
    *band = fit_band(stage, width_hz > 0 ? width_hz : USUAL_SHARE * room_hz, room_hz);
    if (dc_hz >= (0.5 + LEAST_DC_CLEARANCE) * band->width_hz) // a converter's offset, or an oscillator's leakage
        band->stop_hz = fmin(band->stop_hz, dc_hz);
    if (self->passband_hz < sent_hz)
        snprintf(stage->warning, sizeof stage->warning, "a passband of %g Hz cuts the pulse's band of %g Hz",
                 self->passband_hz, sent_hz);
    return OK;
}

// How far beats can go from the carrier, up (1) or down (-1), before real samples fold them back.
static double unfolded_hz(const Stage *stage, double side) {
    double half_hz = stage->radar->sample_rate_hz / 2, turns = side * ddc_carrier_hz(stage) / half_hz;
    return stage->in[0]->cube.real_samples ? (floor(turns) + 1 - turns) * half_hz : INFINITY;
}

// Beats lie above the carrier for a sweep that rises, below it for one that falls, and on both sides for a triangle.
// What the transition lets through lands beyond the highest beat, which range_fft leaves out.
static Status band_of_beats(Stage *stage, Band *band, Error *error) {
    const Ddc *self = stage->settings;
    bool is_triangle = stage->radar->sweep == SWEEP_TRIANGLE;
    double side = (radar_slope_hz_per_s(stage->radar) < 0) != stage->in[0]->cube.pulse_mirrored ? -1 : 1;
    double most_hz = unfolded_hz(stage, side);
    if (is_triangle)
        most_hz = 2 * fmin(most_hz, unfolded_hz(stage, -side));
    choose_decimation(stage, self->passband_hz);
    TRY(check_rate(stage, self->passband_hz, error));
    if (self->passband_hz > most_hz)
        return FAIL(error,
                    ".passband_hz: real samples fold back at each multiple of half their rate, which leaves %g Hz",
                    most_hz);
    double usual_hz = fmin(USUAL_SHARE * output_rate_hz(stage), most_hz);
    *band = fit_band(stage, isnan(self->passband_hz) ? usual_hz : self->passband_hz, output_rate_hz(stage));
    band->middle_hz = is_triangle ? 0 : side * band->width_hz / 2;
    stage->out[0]->cube.highest_beat_hz = fabs(band->middle_hz) + band->width_hz / 2;
    return OK;
}

// A sinc in a Kaiser window, by Kaiser's formulas. They fall short by up to 2 dB, and by more for very few taps.
static Status design_low_pass(Ddc *self, Band band, double rate_hz, double gain, Pool *pool, Error *error) {
    double cutoff = (band.width_hz / 2 + band.stop_hz) / (2 * rate_hz), sum = 0;
    double transition = (band.stop_hz - band.width_hz / 2) / rate_hz, rejection_db = self->rejection_db + 2;
    double lead = cutoff < 0.5 - ROUNDING ? ceil((rejection_db - 7.95) / (14.36 * transition) / 2) : 0;
    if (2 * lead + 1 > DDC_MOST_SPAN * (double)self->decimation)
        return FAIL(
            error, ".decimation: %zu is too little for so narrow a band, whose filter has %.0f taps; give %.0f or more",
            self->decimation, 2 * lead + 1, ceil((2 * lead + 1) / DDC_MOST_SPAN));
    self->lead = (size_t)lead;
    self->length = 2 * self->lead + 1;
    Window kaiser = {WINDOW_KAISER, UNSET, NAN, 0.1102 * (rejection_db - 8.7)};
    TRY(window_design(&kaiser, self->length, pool, &self->filter, error));
    for (size_t k = 0; k < self->length; k++) {
        self->filter[k] *= gsl_sf_sinc(2 * cutoff * ((double)k - lead));
        sum += self->filter[k];
    }
    for (size_t k = 0; k < self->length; k++)
        self->filter[k] *= gain / sum;
    return OK;
}

static void check_interpolation(Stage *stage, Band band) {
    double rate_hz = stage->radar->sample_rate_hz;
    double edge_hz = fabs(fold(ddc_carrier_hz(stage) + band.middle_hz, rate_hz)) + band.width_hz / 2;
    if (stage->in[0]->cube.stream.is_interpolated && edge_hz > INTERPOLATED_BAND * rate_hz)
        snprintf(stage->warning, sizeof stage->warning,
                 "the band reaches %g Hz, but pulses that start between samples are interpolated well only to %g Hz",
                 edge_hz, INTERPOLATED_BAND * rate_hz);
}

Status ddc_design(Stage *stage, Pool *pool, Error *error) {
    Ddc *self = stage->settings;
    bool is_real = stage->in[0]->cube.real_samples;
    double rate_hz = stage->radar->sample_rate_hz;
    Band band;
    TRY((stage->chain_traits & TRAIT_DECHIRPED ? band_of_beats : band_of_pulse)(stage, &band, error));
    check_interpolation(stage, band);
    // A real tone has half of its amplitude in its image.
    TRY(design_low_pass(self, band, rate_hz, is_real ? 2 : 1, pool, error));
    self->shift_turns = band.middle_hz / rate_hz;
    self->mix_turns = fold(ddc_carrier_hz(stage), rate_hz) / rate_hz + self->shift_turns;

    double sampled_hz = fold(self->frequency_hz, rate_hz);
    DESCRIBE(stage, "%s samples at %.10g Hz", is_real ? "real" : "complex", self->frequency_hz);
    if (fabs(self->frequency_hz) > rate_hz / 2)
        DESCRIBE_MORE(stage, ", aliased to %.10g Hz", is_real ? fabs(sampled_hz) : sampled_hz);
    DESCRIBE_MORE(stage, "%s, by %zu to %.7g Hz; %zu tap%s pass %.4g Hz", is_real && sampled_hz < 0 ? ", inverted" : "",
                  self->decimation, output_rate_hz(stage), self->length, plural(self->length), band.width_hz);
    return OK;
}

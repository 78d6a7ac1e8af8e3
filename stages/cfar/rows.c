// Each row's noise gain and scale.
#include "pipeline/model/noise.h"
#include "stages/cfar/calibration.h"
#include "stages/cfar/row_scales.h"

#include <gsl/gsl_errno.h>
#include <string.h>

#define NOTCH_GAIN 1e-2      // of the highest
#define MAIN_LOBE_EDGE 0.1   // the correlation at which the main lobe ends, if it has not begun to rise again
#define NEGLIGIBLE_LOOK 1e-6 // of the mean power
enum { COUNTABLE_ALARMS = 10, LEAST_GAUSSIAN_CELLS = 100000 };

// With fewer alarms to go by, a scale that is this far over Gaussian noise's can scatter by several dB.
enum { SURE_ALARMS = 3, LONG_TAIL_DB = 6 };
enum { MAX_CALIBRATED_LOOKS = 256 };

static size_t doppler_reach(const Cfar *self) {
    return (size_t)self->rule.doppler_guard + (size_t)self->rule.doppler_train;
}

// A measured calibration starts from the correlated one, if the plan has so much as a guess at the noise.
static bool is_calibrated(const Cfar *self, const Noise *noise) {
    if (cfar_is_measured(self))
        return !noise->is_reshaped && self->looks <= MAX_CALIBRATED_LOOKS;
    return !isnan(self->pfa) && self->calibration == CALIBRATION_CORRELATED;
}

// One scale does for a window within a row, and for an image, whose noise is the same in every row.
static Status calibrate_like_rows(Cfar *self, const RowNoise *noise, const RangeNoise *range, double *scales,
                                  Error *error) {
    SCOPED Pool scratch = {0};
    Background background = {.range = range};
    Calibration found;
    TRY(row_covariance(noise, doppler_reach(self), doppler_reach(self), &scratch, &background.rows, error));
    TRY(calibrate(self, background, &found, error));
    for (size_t row = 0; row < noise->cube->rows.length; row++)
        scales[row] = found.scale;
    return calibrate_ends(self, background, error);
}

// The sum of correlated looks' powers is that of independent ones, whose powers are the covariance's eigenvalues.
static Status find_look_powers(Cfar *self, const Noise *noise, Pool *pool, Error *error) {
    List *powers = &self->look_powers;
    double complex *vectors;
    double mean = 0;
    if (self->looks > MAX_CALIBRATED_LOOKS)
        return FAIL(error, ".pfa: can be calibrated for %d looks, not %zu; give \"calibration\": \"textbook\"",
                    MAX_CALIBRATED_LOOKS, self->looks);
    if (self->looks == 1 || !noise->channels_dependent)
        return OK;
    Covariance covariance = {self->looks, (double complex *)noise->channel_covariance};
    TRY(eigen_decompose(covariance, pool, &powers->items, &vectors, error));
    for (size_t look = 0; look < self->looks; look++)
        mean += powers->items[look] / (double)self->looks;
    for (size_t look = 0; look < self->looks; look++)
        if (powers->items[look] > NEGLIGIBLE_LOOK * mean)
            powers->items[powers->count++] = powers->items[look] / mean;
    return OK;
}

static Status find_scales(Cfar *self, const RowNoise *noise, const RangeNoise *range, double *scales, Pool *pool,
                          Error *error) {
    double scale = isnan(self->pfa) ? self->scale : cfar_textbook_scale(self);
    TRY(NEW(self->factors, range->columns, pool, error));
    for (size_t column = 0; column < range->columns; column++)
        self->factors[column] = 1;
    for (size_t row = 0; row < noise->cube->rows.length; row++)
        scales[row] = scale;
    if (!is_calibrated(self, &noise->cube->noise))
        return OK;
    TRY(find_look_powers(self, &noise->cube->noise, pool, error));
    return doppler_reach(self) && noise->weights ? calibrate_each_row(self, noise, range, scales, error)
                                                 : calibrate_like_rows(self, noise, range, scales, error);
}

static Status find_reference_scale(Cfar *self, const RowNoise *noise, const RangeNoise *range, Error *error) {
    SCOPED Pool scratch = {0};
    Background background = {.range = range};
    Cfar reference = *self;
    reference.pfa = CFAR_REFERENCE_PFA;
    Calibration found = {cfar_textbook_scale(&reference)};
    if (is_calibrated(self, &noise->cube->noise)) {
        TRY(row_covariance(noise, doppler_reach(self), doppler_reach(self), &scratch, &background.rows, error));
        TRY(calibrate(&reference, background, &found, error));
    }
    self->reference_scale = found.scale;
    return OK;
}

// Puts the measured scales in place of those for Gaussian noise.
static void take_measured(Stage *stage, double *scales) {
    Cfar *self = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    double least_db = INFINITY;
    self->most_rise_db = -INFINITY;
    for (size_t row = 0; row < cube->rows.length; row++) {
        double scale = self->found.scales[row % cfar_bands(cube)];
        if (scale == 0)
            continue;
        least_db = fmin(least_db, decibels(scale / scales[row]));
        self->most_rise_db = fmax(self->most_rise_db, decibels(scale / scales[row]));
        self->measured_rows++;
        scales[row] = scale;
    }
    double alarms = self->pfa * (double)self->found.cells;
    if (self->measured_rows)
        DESCRIBE_MORE(stage, ", %s as %+.1f to %+.1f dB on Gaussian noise's in %zu of %zu rows",
                      alarms < COUNTABLE_ALARMS ? "extrapolated" : "measured", least_db, self->most_rise_db,
                      self->measured_rows, cube->rows.length);
    else
        DESCRIBE_MORE(stage, ", measured as Gaussian");
    if (!cfar_can_extrapolate(self) && (self->measured_rows || self->found.cells < LEAST_GAUSSIAN_CELLS))
        snprintf(stage->warning, sizeof stage->warning,
                 "pfa %g cannot be known from %zu cells of this background: the recording is so short that the "
                 "rate may be off by over 10 times. Their tail can be extrapolated to a pfa of %.0e",
                 self->pfa, self->found.cells, pow(10, ceil(log10(CFAR_LEAST_ALARMS / (double)self->found.cells))));
    else if (alarms < SURE_ALARMS && self->most_rise_db > LONG_TAIL_DB)
        snprintf(stage->warning, sizeof stage->warning,
                 "the scale for pfa %g may be several dB off: it is extrapolated far along a long tail, from %zu cells "
                 "that should hold %.2g false alarms. They are enough for a pfa of %.0e",
                 self->pfa, self->found.cells, alarms, pow(10, ceil(log10(SURE_ALARMS / (double)self->found.cells))));
}

static void describe_scales(Stage *stage, const double *sorted, size_t count) {
    const Cfar *self = stage->settings;
    DESCRIBE_MORE(stage, ", scale %.6g (%.2f dB)", self->nominal_scale, decibels(self->nominal_scale));
    if (sorted[0] < sorted[count - 1])
        DESCRIBE_MORE(stage, ", from %.4g to %.4g by row", sorted[0], sorted[count - 1]);
    if (cfar_is_measured(self) || is_calibrated(self, &stage->in[0]->cube.noise))
        DESCRIBE_MORE(stage, " for pfa %g; the textbook scale is %.6g", self->pfa, cfar_textbook_scale(self));
    else if (!isnan(self->pfa))
        DESCRIBE_MORE(stage, ", the textbook one for pfa %g", self->pfa);
}

static void describe_ends(Stage *stage) {
    const Cfar *self = stage->settings;
    float least = 1, most = 1;
    size_t count = 0, untested = 0;
    for (size_t column = 0; column < stage->in[0]->cube.columns.length; column++) {
        untested += isinf(self->factors[column]) != 0;
        if (isinf(self->factors[column]))
            continue;
        least = fminf(least, self->factors[column]);
        most = fmaxf(most, self->factors[column]);
        count += self->factors[column] != 1;
    }
    if (count)
        DESCRIBE_MORE(stage, "; %+.1f to %+.1f dB on that in %zu column%s near the ends", decibels(least),
                      decibels(most), count, plural(count));
    if (untested)
        DESCRIBE_MORE(stage, "; no test in %zu column%s before the padding", untested, plural(untested));
}

static void describe_notch(Stage *stage, const RowNoise *noise) {
    const Axis *rows = &noise->cube->rows;
    size_t first = (size_t)-rows->first_bin, end = first;
    while (noise->weights && end < rows->length && noise->gains[end] < NOTCH_GAIN * noise->highest_gain)
        end++;
    while (first < end && first > 0 && noise->gains[first - 1] < NOTCH_GAIN * noise->highest_gain)
        first--;
    if (first < end)
        DESCRIBE_MORE(stage, "; MTI notch (noise over 20 dB down) in Doppler bins %d to %d",
                      (int)first + rows->first_bin, (int)end - 1 + rows->first_bin);
}

// A target's echo spreads as the correlation that the chain gives to white noise does. Where it has no filter along
// range, the data came filtered, and the recording's own correlation tells how.
static void check_guard(Stage *stage, const RowNoise *noise, const RangeNoise *range) {
    Cfar *self = stage->settings;
    const Noise *spread = noise->cube->noise.range_lags ? &noise->cube->noise : &range->whole;
    const CfarRule *rule = &self->rule;
    for (int axis = cfar_spans_doppler(rule); axis >= 0; axis--) {
        int lobe = 0, guard = axis ? rule->doppler_guard : rule->guard;
        for (double last = 1;; lobe++) { // row 0 is the farthest from any notch
            double next = cabs(axis ? row_correlation(noise, 0, lobe + 1) : noise_range_correlation(spread, lobe + 1));
            if (next < MAIN_LOBE_EDGE || next >= last)
                break;
            last = next;
        }
        self->main_lobe[axis] = lobe;
        if (guard < lobe)
            snprintf(stage->warning, sizeof stage->warning,
                     "a guard of %d in %s is narrower than the main lobe, which reaches %d cells to each side, so a "
                     "target raises its own threshold",
                     guard,
                     !axis            ? "range"
                     : noise->weights ? "Doppler"
                                      : "azimuth",
                     lobe);
    }
}

Status cfar_plan_rows(Stage *stage, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    Cfar *self = stage->settings;
    const Axis *rows = &stage->in[0]->cube.rows;
    bool levelled = cfar_spans_doppler(&self->rule);
    RowNoise white, noise;
    RangeNoise range;
    double *scales;
    gsl_set_error_handler_off(); // which would abort on a harmless underflow
    TRY(range_noise_trace(stage->in[0], &scratch, &range, error));
    TRY(row_noise_trace(stage->in[0], levelled, &scratch, &white, error));
    noise = white;
    if (is_calibrated(self, &stage->in[0]->cube.noise))
        TRY(row_noise_colour(stage->in[0], &white, &scratch, &noise, error));
    TRY(NEW(self->rows, rows->length, pool, error));
    TRY(NEW(self->row_gains, rows->length, pool, error));
    TRY(NEW(scales, rows->length, &scratch, error));
    for (size_t row = 0; row < rows->length; row++) {
        self->row_gains[row] = (float)(noise.weights ? row_gain(&noise, row) / noise.highest_gain : 1);
        double gain = levelled ? row_gain(&noise, row) : 1;
        bool ignored = self->ignore_doppler_bins != UNSET &&
                       fabs((double)row + rows->first_bin) <= (double)self->ignore_doppler_bins;
        self->rows[row] = (CfarRow){(float)(1 / gain), (float)gain, ignored || row_is_dead(&white, row) ? INFINITY : 0};
    }
    TRY(find_scales(self, &noise, &range, scales, pool, error));
    if (cfar_is_measured(self) || cfar_is_in_doubt(self))
        TRY(find_reference_scale(self, &noise, &range, error));
    if (self->found.scales)
        take_measured(stage, scales);
    for (size_t row = 0; row < rows->length; row++) {
        if (!(scales[row] > 1e-30 && scales[row] < 1e35))
            return FAIL(error, ".pfa: no scale gives %g with this window", self->pfa);
        self->rows[row].scale += (float)scales[row];
    }
    self->nominal_scale = median(scales, rows->length);
    describe_scales(stage, scales, rows->length);
    describe_ends(stage);
    describe_notch(stage, &white);
    check_guard(stage, &white, &range);
    return OK;
}

// A target's azimuth, time, range and range rate, each by weighted least squares over its hits.
#include "stages/reports/reports.h"

// How far from its strongest hit a target may be, in beamwidths RMS: where the whole pass was seen, and where not.
static const double WHOLE_SIGMA = 0.2, PARTIAL_SIGMA = 0.6;

// The variance of the log power of a Swerling 2 target.
static const double RAYLEIGH_FADING = M_PI * M_PI / 6;

// A uniform aperture's two-way beam is below the Gaussian of its width by about 1.3 x^4 - 0.3 x^2 in log power, at x
// beamwidths. That is alike on both sides, so most of it cancels in the axis. This times x^4 stands for the rest.
static const double SHAPE_SIGMA = 0.4;

enum { FIT_ROUNDS = 5 };

// Sums for a weighted mean and the scatter about it.
typedef struct {
    double weight, sum, squares;
    size_t count;
} Mean;

static void mean_add(Mean *mean, double value, double variance) {
    mean->weight += 1 / variance;
    mean->sum += value / variance;
    mean->squares += value * value / variance;
    mean->count++;
}

static double mean_value(const Mean *mean) {
    return mean->sum / mean->weight;
}

static double mean_chi_square(const Mean *mean) {
    return mean->squares - mean->sum * mean_value(mean);
}

// Hits that scatter more than they should widen the estimate's variance, by this factor.
static double excess(double chi_square, size_t count, size_t unknowns) {
    return count > unknowns ? fmax(chi_square / (double)(count - unknowns + 1), 1) : 1;
}

// Whether the beam was seen to go all the way past.
static bool is_whole(const Rules *rules, Looks held, const Target *target) {
    const Look *first = target->pass.first, *last = target->pass.end - 1, *centre = target->seed->look;
    bool whole = true;
    for (const Look *look = first; look <= last; look++)
        whole &= look->is_searched && (look == first || !look->is_irregular);
    if (centre->stares)
        return whole;
    Looks wider = beam_span(rules, held, centre, rules->settings->sidelobe_beamwidths);
    double before = beam_offset(rules, wider.first, centre->cpi.azimuth_deg);
    double after = beam_offset(rules, wider.end - 1, centre->cpi.azimuth_deg);
    bool has_gap = first->is_irregular || (last + 1 < held.end && last[1].is_irregular);
    return whole && !has_gap && before * after < 0 && fmin(fabs(before), fabs(after)) > 0.5;
}

typedef struct {
    double axis, sigma; // in beamwidths from the seed
    double level;
    double fading; // the variance of the target's own level from CPI to CPI, as the misfit shows it
} Line;

// A hit at x beamwidths has the level A - beam_loss(x - axis). So y = level + beam_loss(x) is a straight line in x,
// whose slope is 2 beam_loss(1) axis. Real beams are Gaussian only near the axis, so far hits count for less.
static Line fit_line(const Rules *rules, const Target *target, double prior_sigma, Line last) {
    const Hit *seed = target->seed;
    Mean x = {0}, y = {0};
    double products = 0, gain = 2 * beam_loss(1);
    for (const Member *member = target->members; member < target->members + target->count; member++) {
        const Hit *hit = member->hit;
        if (hit->cell.channel != seed->cell.channel)
            continue;
        double offset = beam_offset(rules, hit->look, seed->look->cpi.azimuth_deg);
        double raised = hit->level - log(hit->look->cpi.pulses) + beam_loss(offset);
        double variance = hit->level_variance + last.fading + square(SHAPE_SIGMA * pow(offset - last.axis, 4));
        mean_add(&x, offset, variance);
        mean_add(&y, raised, variance);
        products += offset * raised / variance;
    }
    double xx = fmax(mean_chi_square(&x), 0), xy = products - x.sum * mean_value(&y);
    double slope = xy / (xx + 1 / square(gain * prior_sigma));
    double misfit = excess(mean_chi_square(&y) - 2 * slope * xy + slope * slope * xx, x.count, 2);
    Line line = {slope / gain, 1 / sqrt(xx * gain * gain / misfit + 1 / square(prior_sigma))};
    line.level = mean_value(&y) - slope * mean_value(&x) + beam_loss(line.axis);
    line.fading = fmin(last.fading + (misfit - 1) * (double)x.count / x.weight, RAYLEIGH_FADING);
    return line;
}

BeamFit fit_beam(const Rules *rules, Looks held, const Target *target) {
    const Look *centre = target->seed->look;
    BeamFit fit = {.is_partial = !is_whole(rules, held, target)};
    // Where the antenna stares or takes long steps, the target may be anywhere in the beam.
    double width = beam_offset(rules, target->pass.end - 1, target->pass.first->cpi.azimuth_deg);
    double prior_sigma = fit.is_partial ? PARTIAL_SIGMA : fabs(width) < 0.5 ? 2 * WHOLE_SIGMA : WHOLE_SIGMA;
    Line line = {.fading = rules->settings->fast_fading ? RAYLEIGH_FADING : 0};
    for (int round = 0; round < FIT_ROUNDS; round++) // fading moves the strongest hit off the axis
        line = fit_line(rules, target, sqrt(square(prior_sigma) + square(WHOLE_SIGMA) * line.fading), line);
    fit.level = line.level;
    fit.sigma_level = sqrt(line.fading);
    double turned_deg = centre->stares ? 0 : fmax(fmin(line.axis, 1.5), -1.5) * rules->beamwidth_deg;
    fit.azimuth_deg = wrap_degrees(centre->cpi.azimuth_deg + turned_deg);
    fit.sigma_deg = isnan(fit.azimuth_deg) ? NAN : line.sigma * rules->beamwidth_deg;
    return fit;
}

// When the beam's axis was on the target, or as near as it came. A dwell, or a halt, gives its middle.
static double crossing_s(const Rules *rules, const Target *target, double azimuth_deg) {
    const Look *first = target->pass.first, *last = target->pass.end - 1, *nearest = first, *latest = first;
    double least = INFINITY;
    for (const Look *look = first; look <= last; look++) {
        double offset = beam_offset(rules, look, azimuth_deg);
        double next = look < last ? beam_offset(rules, look + 1, azimuth_deg) : offset;
        if (offset * next < 0)
            return look->cpi.time_s + (look[1].cpi.time_s - look->cpi.time_s) * offset / (offset - next);
        nearest = fabs(offset) < least ? look : nearest;
        latest = fabs(offset) <= least ? look : latest;
        least = fmin(least, fabs(offset));
    }
    return nearest->cpi.time_s + (latest->cpi.time_s - nearest->cpi.time_s) / 2;
}

static void place_in_time(const Rules *rules, const Target *target, Report *report) {
    const Look *look = target->pass.first;
    report->time_s = crossing_s(rules, target, report->azimuth_deg);
    while (look + 1 < target->pass.end && look[1].cpi.time_s - report->time_s < report->time_s - look->cpi.time_s)
        look++;
    report->cpi = look->cpi.number;
    report->scan = look->cpi.scan;
    // North may lie between that CPI and the target.
    if (fabs(report->azimuth_deg - look->cpi.azimuth_deg) > 180 && report->time_s != look->cpi.time_s)
        report->scan += report->time_s > look->cpi.time_s ? 1 : -(report->scan > 0);
}

// Gives the Doppler at the report's time, and its variance. Where the fold is not known, they are over all folds.
static double estimate_doppler(const Target *target, double time_s, double *variance) {
    const Reports *mode = target->seed->look->mode;
    Mean error = {0}, age = {0};
    if (!target->rate_known) {
        *variance = square(target->spread_hz);
        return target->mean_hz;
    }
    for (const Member *member = target->members; member < target->members + target->count; member++) {
        double own = square(member->hit->sigma_hz);
        mean_add(&error, member->doppler_hz - target->doppler_hz, own);
        mean_add(&age, member->hit->look->cpi.time_s - time_s, own);
    }
    *variance = excess(mean_chi_square(&error), error.count, 1) / error.weight +
                square(mode->acceleration_mps2 * mean_value(&age) / mode->mps_per_hz);
    return target->doppler_hz + mean_value(&error);
}

// Each hit peaked short of the target by the coupling, and before or after the report's time.
static void estimate_range(const Target *target, double doppler_hz, double doppler_variance, Report *report) {
    const Reports *mode = target->seed->look->mode;
    Mean error = {0}, m_per_hz = {0};
    for (const Member *member = target->members; member < target->members + target->count; member++) {
        const Look *look = member->hit->look;
        double lever = look->mode->coupling_m_per_hz + mode->mps_per_hz * (report->time_s - look->cpi.time_s);
        double variance = square(member->hit->sigma_m) + square(look->mode->range.bias);
        mean_add(&error, member->peak_m + lever * doppler_hz - target->peak_m, variance);
        mean_add(&m_per_hz, lever, variance);
    }
    report->range_m = target->peak_m + mean_value(&error);
    // Hits at one place in their cell share the bias, so it does not average out.
    double variance = excess(mean_chi_square(&error), error.count, 1) / error.weight +
                      square(mode->range.bias) * (1 - 1 / (double)error.count);
    report->sigma_range_m = (float)sqrt(variance + square(mean_value(&m_per_hz)) * doppler_variance);
}

Report estimate_report(const Rules *rules, const Target *target, const BeamFit *beam) {
    const Hit *seed = target->seed;
    const Reports *mode = seed->look->mode;
    bool may_fold = seed->peak_m + interval_m(seed->look) <= rules->max_range_m;
    Report report = {.channel = seed->cell.channel,
                     .plots = (int)target->count,
                     .prfs = (int)target->prfs,
                     .flags = (beam->is_partial ? REPORT_PARTIAL_PASS : 0) |
                              (target->prfs == 1 && may_fold ? REPORT_ASSUMED_RANGE : 0),
                     .azimuth_deg = beam->azimuth_deg,
                     .snr_db = seed->snr_db,
                     .sigma_azimuth_deg = (float)beam->sigma_deg,
                     .angle_deg = seed->angle_deg};
    place_in_time(rules, target, &report);
    double variance, doppler_hz = estimate_doppler(target, report.time_s, &variance);
    report.range_rate_mps = target->rate_known ? doppler_hz * mode->mps_per_hz + 0 : NAN; // which is never -0
    report.sigma_range_rate_mps = target->rate_known ? (float)(sqrt(variance) * fabs(mode->mps_per_hz)) : NAN;
    estimate_range(target, doppler_hz, variance, &report);
    for (const Member *member = target->members; member < target->members + target->count; member++)
        report.flags |= target->range_known && member->peak_m != member->hit->peak_m ? REPORT_UNFOLDED_RANGE : 0;
    if (!target->range_known)
        report.range_m = report.sigma_range_m = NAN;
    return report;
}

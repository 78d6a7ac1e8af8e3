// What a plot says of its target, and how surely.
#include "stages/reports/reports.h"

#include <float.h>

// Noise moves a peak by about this many resolutions over the root of its SNR, whatever the window.
static const double NOISE_RESOLUTIONS = 0.45;

// A background this many times the noise is clutter. Being spiky, it may hide a target this many times stronger than
// its mean would, and its spikes and edges cross thresholds far more often than noise does.
static const double CLUTTER_RATIO = 5, SPIKE_RATIO = 30;

// The scatter of a hit's level that is not noise: what is left of scalloping, and the target's own change.
static const double LEVEL_SIGMA = 0.02;

static Offset doppler_offset(const Reports *mode, const Plot *plot, double sinr) {
    double resolution = mode->lobe.bins_per_resolution;
    bool has_neighbours = plot->beside[0].power > 0 && plot->beside[1].power > 0 && mode->lobe.from < mode->lobe.to;
    Offset offset = {plot->doppler_offset, square(mode->doppler.bias / mode->cube->rows.step)};
    if (has_neighbours && isfinite(plot->power + plot->beside[0].power + plot->beside[1].power))
        offset = lobe_offset(&mode->lobe, plot, plot->power / sinr);
    else if (fabsf(plot->doppler_offset) > 0.499F) // as far as a plot moves towards a stronger cell
        offset.variance += square(0.5 * resolution);
    offset.variance = fmax(offset.variance, square(NOISE_RESOLUTIONS * resolution) / sinr) + square(0.01 * resolution);
    // Beside a notch, filters have other shapes.
    offset.variance += plot->flags & PLOT_BIASED_DOPPLER ? square(0.3 * resolution) : 0;
    return offset;
}

Hit hit_from_plot(const Reports *mode, const Plot *plot) {
    const Axis *rows = &mode->cube->rows;
    double gain = mode->detector->row_gains[plot->cell.doppler_bin - rows->first_bin];
    double noise = plot->power / pow(10, plot->snr_db / 10);
    double background = fmax(plot->nearby_noise / mode->detector->noise_bias, DBL_MIN);
    double sinr = fmin(fmax(plot->power / fmax(noise, background), 1), 1e12);
    Offset offset = mode->has_doppler ? doppler_offset(mode, plot, sinr) : (Offset){0};
    double doppler_loss = mode->doppler.curvature * square(offset.bins);
    double scalloping = mode->range.curvature * square(plot->range_offset) + doppler_loss;
    double clutter = fmax(plot->clutter, background);
    double raised = clutter > CLUTTER_RATIO * noise ? SPIKE_RATIO * clutter / background : 1;
    double cut_short = plot->flags & PLOT_PARTIAL_PULSE ? 2 : 1;
    Hit hit = {plot->cell,
               .peak_m = plot->range_m,
               .sigma_m = cut_short * NOISE_RESOLUTIONS * mode->range.resolution / sqrt(sinr),
               .sigma_hz = sqrt(offset.variance) * rows->step,
               .level = log(plot->power / gain) + scalloping,
               .level_variance = 2 / sinr + square(LEVEL_SIGMA) + square(doppler_loss / 12) +
                                 4 * mode->doppler.curvature * doppler_loss * offset.variance,
               .threshold_level = log(plot->threshold / gain) + scalloping,
               .strength = plot->power / plot->threshold * (background > CLUTTER_RATIO * noise ? 0.5 : 1),
               .snr_db = plot->snr_db,
               .angle_deg = plot->angle_deg};
    hit.blind_level = mode->has_notch ? INFINITY : hit.threshold_level + log(raised);
    if (mode->has_doppler) {
        hit.peak_m -= mode->coupling_m_per_hz * plot->doppler_hz;
        hit.doppler_hz = plot->doppler_hz + (offset.bins - plot->doppler_offset) * rows->step;
    }
    return hit;
}

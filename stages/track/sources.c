#include "stages/track/sources.h"

#include "pipeline/base/numeric.h"
#include "stages/plots/plot_table.h"

#define USUAL_SIGMA_ANGLE_DEG 2.0
#define LEAST_SIGMA_ANGLE_DEG 0.1 // that an array's imperfections leave, however strong the echo

static double or_else(double value, double fallback) {
    return isnan(value) ? fallback : value;
}

// That of a target anywhere in a beam's share of the angles.
static double sigma_angle_deg(const ChannelSet *beams) {
    if (!beams->angles_deg || beams->count < 2)
        return USUAL_SIGMA_ANGLE_DEG;
    double spacing_deg = fabs(beams->angles_deg[beams->count - 1] - beams->angles_deg[0]) / (double)(beams->count - 1);
    return spacing_deg > 0 ? spacing_deg / sqrt(12) : USUAL_SIGMA_ANGLE_DEG;
}

static bool has_measured_angles(const Stage *stage) {
    const Value *in = stage->in[0];
    return plots_have_angles(in) || (in->producer && plots_have_angles(in->producer->in[0]));
}

bool track_has_angles(const Stage *stage) {
    const ChannelSet *beams = &stage->in[0]->cube.channel_set;
    return has_measured_angles(stage) || (beams->angles_deg && beams->count > 1);
}

Measurement measure_report(const Stage *stage, const Report *report, int row) {
    const TrackSettings *settings = stage->settings;
    const ChannelSet *beams = &stage->in[0]->cube.channel_set;
    bool has_angle = track_has_angles(stage);
    double azimuth_deg = has_angle ? or_else(report->azimuth_deg, 0) + report->angle_deg : report->azimuth_deg;
    double own_sigma_deg = fmin(has_angle ? sigma_angle_deg(beams) : NAN, report->sigma_azimuth_deg);
    double sigma_azimuth_deg = or_else(settings->sigma_azimuth_deg, own_sigma_deg);
    double sigma_rate_mps = or_else(settings->sigma_rate_mps, report->sigma_range_rate_mps);
    return (Measurement){
        .row = row,
        .time_s = report->time_s,
        .range_m = report->range_m,
        .azimuth = isnan(sigma_azimuth_deg) ? NAN : azimuth_deg * RADIANS_PER_DEGREE,
        .rate_mps = isnan(sigma_rate_mps) ? NAN : report->range_rate_mps,
        .sigma_range_m = or_else(settings->sigma_range_m, report->sigma_range_m),
        .sigma_azimuth = sigma_azimuth_deg * RADIANS_PER_DEGREE,
        .sigma_rate_mps = sigma_rate_mps,
        .fold_mps = or_else(settings->rate_fold_mps, INFINITY),
    };
}

// Plots

typedef struct {
    double range_m, rate_mps;
} Resolution;

static Resolution resolution_of(const Cube *cube, const Radar *radar) {
    double range_m = SPEED_OF_LIGHT_MPS / (2 * fmax(radar->bandwidth_hz, 1 / radar->pulse_width_s));
    double doppler_hz = fmax(cube->rows.step, radar->prf_hz / (double)cube->cpi_pulses);
    return (Resolution){fmax(cube->columns.step, range_m), fabs(radar_range_rate_mps(radar, doppler_hz))};
}

// In resolutions: the error of a peak in noise, and that of interpolating it, which no strength removes.
static double peak_error(const Plot *plot) {
    return sqrt(pow(10, -fmax(plot->snr_db, 0) / 10) + 0.1 * 0.1);
}

static double fold_of(const Stage *stage, const Plot *plot) {
    return fabs(radar_range_rate_mps(stage->radar, plot->prf_hz));
}

// The plot of the same target in another channel or beam, or NULL.
static const Plot *twin_in(const Stage *stage, Rows plots, const Plot *plot, int channel) {
    const Cube *cube = &stage->in[0]->cube;
    Resolution resolution = resolution_of(cube, stage->radar);
    int reach = (int)ceil(resolution.range_m / cube->columns.step) + 1;
    Rows near =
        rows_between(plots, &plot_table, (Cell){plot->cell.cpi, channel, plot->cell.range_bin - reach, INT32_MIN},
                     (Cell){plot->cell.cpi, channel, plot->cell.range_bin + reach, INT32_MAX});
    for (const Plot *other = near.rows; channel != plot->cell.channel && near.count-- > 0; other++) {
        double apart_mps = fabs(fold(other->range_rate_mps - plot->range_rate_mps, fold_of(stage, plot)));
        if (fabs(other->range_m - plot->range_m) <= resolution.range_m && !(apart_mps > resolution.rate_mps))
            return other;
    }
    return NULL;
}

static bool is_strongest(const Stage *stage, Rows plots, const Plot *plot) {
    for (int channel = 0; channel < (int)stage->in[0]->cube.channel_set.count; channel++) {
        const Plot *twin = twin_in(stage, plots, plot, channel);
        if (twin && (twin->power > plot->power || (twin->power == plot->power && twin < plot)))
            return false;
    }
    return true;
}

// The centroid of its power in its own beam and the two beside it.
static double angle_between_beams(const Stage *stage, Rows plots, const Plot *plot) {
    double power = plot->power, moment = 0;
    for (int side = -1; side <= 1; side += 2) {
        const Plot *twin = twin_in(stage, plots, plot, plot->cell.channel + side);
        power += twin ? twin->power : 0;
        moment += twin ? twin->power * (twin->angle_deg - plot->angle_deg) : 0;
    }
    return plot->angle_deg + moment / power;
}

static Measurement measure_plot(const Stage *stage, Rows plots, const Plot *plot, int row) {
    const TrackSettings *settings = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    Resolution resolution = resolution_of(cube, stage->radar);
    bool has_rate = !isnan(plot->range_rate_mps);
    double angle_deg = plot->angle_deg, sigma_deg = hypot(plot->sigma_angle_deg, LEAST_SIGMA_ANGLE_DEG);
    if (!has_measured_angles(stage)) {
        angle_deg = track_has_angles(stage) ? angle_between_beams(stage, plots, plot) : NAN;
        sigma_deg = sigma_angle_deg(&cube->channel_set);
    }
    double fold_mps = fold_of(stage, plot);
    // A plot's range is corrected for coupling by its folded Doppler. The filter knows better, so that is undone.
    double lead_s = has_rate ? -cube->coupling_m_per_hz * radar_doppler_hz(stage->radar, 1) : 0;
    return (Measurement){
        .row = row,
        .time_s = plot->time_s,
        .range_m = plot->range_m + (has_rate ? lead_s * plot->range_rate_mps : 0),
        .azimuth = (or_else(plot->azimuth_deg, 0) + angle_deg) * RADIANS_PER_DEGREE,
        .rate_mps = plot->range_rate_mps,
        .sigma_range_m = or_else(settings->sigma_range_m, resolution.range_m * peak_error(plot)),
        .sigma_azimuth = or_else(settings->sigma_azimuth_deg, sigma_deg) * RADIANS_PER_DEGREE,
        .sigma_rate_mps = or_else(settings->sigma_rate_mps, resolution.rate_mps * peak_error(plot)),
        .fold_mps = fold_mps < 2 * settings->max_speed_mps ? fold_mps : INFINITY,
        .lead_s = lead_s,
    };
}

Status measure_plots(const Stage *stage, Rows plots, int first_row, Vector *measurements, Pool *pool, Error *error) {
    for (size_t p = 0; p < plots.count; p++) {
        const Plot *plot = (const Plot *)plots.rows + p;
        if (!is_strongest(stage, plots, plot))
            continue;
        Measurement measurement = measure_plot(stage, plots, plot, first_row + (int)p);
        TRY(vector_append(measurements, &measurement, 1, sizeof measurement, pool, error));
    }
    return OK;
}

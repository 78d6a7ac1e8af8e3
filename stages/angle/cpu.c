#include "stages/angle/angle.h"

#include <omp.h>

typedef struct {
    float complex *steering; // conjugated, channels x grid points
    // For each thread:
    double complex *cells; // one for each channel
    float complex *beams;  // one for each grid point
    int threads;
} State;

// One plot's cell in every channel, scaled so that a beam's power is its fit.
typedef struct {
    const Angle *settings;
    const Cube *cube;
    const float complex *steering;
    double complex *y;
    float complex *beams;
} Search;

typedef struct {
    Direction direction;
    double fit;
} Peak;

static double complex conjugate_steering(const AngleChannel *channel, Direction direction) {
    return phasor(-(channel->x * direction.u + channel->z * direction.w));
}

static Status prepare(void *state, const Setup *setup, Error *error) {
    State *self = state;
    const Angle *settings = setup->stages->settings;
    size_t channels = settings->rule.channels, points = settings->rule.grid_points;
    self->threads = omp_get_max_threads();
    TRY(NEW(self->cells, (size_t)self->threads * channels, setup->pool, error));
    TRY(NEW(self->beams, (size_t)self->threads * points, setup->pool, error));
    TRY(NEW(self->steering, channels * points, setup->pool, error));
    for (size_t c = 0; c < channels; c++)
        for (size_t g = 0; g < points; g++)
            self->steering[c * points + g] = (float complex)conjugate_steering(
                &settings->channels[c], (Direction){settings->grid[g].u, settings->grid[g].w});
    return OK;
}

static double clamp(double x, double limit) {
    return fmin(fmax(x, -limit), limit);
}

// One step of Newton's method on the logarithm of the fit, which is nearly a parabola over the whole main lobe. The
// fit is that before the step.
static Peak newton_step(const Search *search, Direction from) {
    const AngleRule *rule = &search->settings->rule;
    double complex sum = 0, sum_x = 0, sum_z = 0, sum_xx = 0, sum_xz = 0, sum_zz = 0;
    for (size_t c = 0; c < rule->channels; c++) {
        const AngleChannel *channel = &search->settings->channels[c];
        double complex term = search->y[c] * conjugate_steering(channel, from);
        double x = 2 * M_PI * channel->x, z = 2 * M_PI * channel->z;
        sum += term, sum_x += x * term, sum_z += z * term;
        sum_xx += x * x * term, sum_xz += x * z * term, sum_zz += z * z * term;
    }
    double complex mean_x = sum_x / sum, mean_z = sum_z / sum;
    double slope_u = cimag(mean_x), slope_w = cimag(mean_z);
    double uu = creal(sum_xx / sum - mean_x * mean_x), uw = creal(sum_xz / sum - mean_x * mean_z);
    double ww = rule->step_w > 0 ? creal(sum_zz / sum - mean_z * mean_z) : 1, determinant = uu * ww - uw * uw;
    Direction step = {(ww * slope_u - uw * slope_w) / determinant, (uu * slope_w - uw * slope_u) / determinant};
    if (!(uu > 0 && determinant > 0)) // between two peaks
        step = (Direction){copysign(rule->step_u / 2, slope_u), copysign(rule->step_w / 2, slope_w)};
    double w = clamp(from.w + clamp(step.w, rule->step_w), rule->sin_max_elevation);
    double u = clamp(from.u + clamp(step.u, rule->step_u), rule->sin_max_angle * sqrt(1 - w * w));
    return (Peak){{u, w}, squared_magnitude(sum)};
}

static Peak climb(const Search *search, GridPoint start) {
    const AngleRule *rule = &search->settings->rule;
    Peak peak = {{start.u, start.w}};
    for (int n = 0; n < MOST_NEWTON_STEPS; n++) {
        Direction from = peak.direction;
        peak = newton_step(search, from);
        if (fabs(peak.direction.u - from.u) <= LEAST_NEWTON_STEP * rule->step_u &&
            fabs(peak.direction.w - from.w) <= LEAST_NEWTON_STEP * rule->step_w)
            break;
    }
    return peak;
}

static double merit(Peak peak) {
    return peak.fit *
           (1 - BROADSIDE_PREFERENCE * (peak.direction.u * peak.direction.u + peak.direction.w * peak.direction.w));
}

WIDE_VECTORS static void form_beams(const Search *search) {
    size_t points = search->settings->rule.grid_points;
    float complex *restrict beams = search->beams;
    memset(beams, 0, points * sizeof *beams);
    for (size_t c = 0; c < search->settings->rule.channels; c++) {
        float complex y = (float complex)search->y[c];
        for (size_t g = 0; g < points; g++)
            beams[g] += y * search->steering[c * points + g];
    }
}

// Peaks that cannot reach the `needed` fit are passed over, which may leave a fit of 0.
static Peak highest_peak(const Search *search, double needed) {
    const AngleRule *rule = &search->settings->rule;
    Peak best = {{NAN, NAN}};
    form_beams(search);
    for (size_t g = 0; g < rule->grid_points; g++)
        needed = squared_magnitude(search->beams[g]) > needed ? squared_magnitude(search->beams[g]) : needed;
    for (size_t g = 0; g < rule->grid_points; g++) {
        if (!(squared_magnitude(search->beams[g]) > rule->grid_share * needed))
            continue;
        Peak peak = climb(search, search->settings->grid[g]);
        best = merit(peak) <= merit(best) ? best : peak;
    }
    return best;
}

static double complex calibrated(const Search *search, const float complex *cpi, Cell cell, int rows_up, size_t c) {
    const AngleChannel *channel = &search->settings->channels[c];
    const Axis *rows = &search->cube->rows;
    cell.doppler_bin = rows->first_bin + (int)wrap_index(cell.doppler_bin - rows->first_bin + rows_up, rows->length);
    return cpi[channel->index * cube_map_cells(search->cube) + cube_offset(search->cube, cell)] *
           (channel->calibration[0] + I * channel->calibration[1]);
}

// In bins, from the plot's own.
static double doppler_offset(const Search *search, const float complex *cpi, const Plot *plot) {
    const AngleRule *rule = &search->settings->rule;
    double complex turn = rule->row_turn[0] + I * rule->row_turn[1];
    const float *offsets = search->settings->offsets;
    double tilt = 0, energy = 0;
    if (!(rule->tilt_step > 0))
        return plot->doppler_offset;
    for (size_t c = 0; c < rule->channels; c++) {
        double complex own = calibrated(search, cpi, plot->cell, 0, c);
        double complex above = calibrated(search, cpi, plot->cell, 1, c),
                       below = calibrated(search, cpi, plot->cell, -1, c);
        tilt += creal(conj(own) * (above * turn - below * conj(turn)));
        energy += squared_magnitude(own);
    }
    double steps = fmin(fabs(tilt / energy) / rule->tilt_step, TILT_STEPS);
    int whole = (int)fmin(steps, TILT_STEPS - 1);
    return copysign(offsets[whole] + (steps - whole) * (offsets[whole + 1] - offsets[whole]), tilt);
}

// Calibrates the cell, and takes out the phase that a target at this Doppler gains between transmitters. Returns its
// energy.
static double gather(const Search *search, const float complex *cpi, Cell cell, double doppler_hz) {
    size_t channels = search->settings->rule.channels;
    double energy = 0;
    for (size_t c = 0; c < channels; c++) {
        search->y[c] =
            calibrated(search, cpi, cell, 0, c) * phasor(-doppler_hz * search->settings->channels[c].delay_s);
        energy += squared_magnitude(search->y[c]);
    }
    for (size_t c = 0; c < channels; c++)
        search->y[c] /= sqrt(energy * (double)channels);
    return energy;
}

// The fit that a folded Doppler must pass: clearly better than the plot's own, and not poor. `noise` is one channel's,
// as a share of the cell's energy.
static double fit_to_believe_fold(const AngleRule *rule, double own_fit, double noise) {
    double gain = fmax(fmax(FOLD_GAIN_OVER_NOISE * noise, FOLD_GAIN_OF_CELL), FOLD_GAIN_OF_REST * (1 - own_fit));
    return fmax(own_fit + gain, fmin(rule->good_fit, 1 - rule->noise_limit * noise));
}

// Noise can put a Doppler on the wrong side of half the PRF, so near there the alias beyond it needs less. A Doppler's
// variance is about 1 / (2 SNR) in bins, and a fit's log likelihood is SNR times the fit: the SNR cancels.
static double gain_to_cross_edge(const AngleRule *rule, double doppler_hz) {
    double bins = fmax(rule->prf_hz / 2 - fabs(doppler_hz), 0) / rule->bin_hz;
    return fmax(bins * bins, FOLD_GAIN_OF_CELL);
}

// The plot's own Doppler is tried first, and then its aliases from the slowest up.
static Arrival find_arrival(const Search *search, const float complex *cpi, const Plot *plot) {
    const AngleRule *rule = &search->settings->rule;
    bool wraps = plot->doppler_offset < rule->lowest_bin - (float)plot->cell.doppler_bin;
    double doppler_hz =
        (plot->cell.doppler_bin + doppler_offset(search, cpi, plot)) * rule->bin_hz + (wraps ? rule->prf_hz : 0);
    double noise = plot->power * pow(10, -plot->snr_db / 10.0) * rule->noise_scale, needed = 0;
    Arrival arrival = {NAN, NAN, NAN, NAN};
    for (int n = 0; n < (int)rule->dopplers; n++) {
        int folds = (n + 1) / 2 * (n % 2 == (doppler_hz < 0) ? 1 : -1);
        double least = n == 1 ? fmin(needed, arrival.fit + gain_to_cross_edge(rule, doppler_hz)) : needed;
        if (least >= 1)
            break;
        double energy = gather(search, cpi, plot->cell, doppler_hz + folds * (double)rule->prf_hz);
        Peak peak = highest_peak(search, least);
        if (!(peak.fit > least))
            continue;
        arrival = (Arrival){(float)peak.direction.u, (float)peak.direction.w, (float)fmin(peak.fit, 1),
                            (float)(peak.fit * energy / noise), folds};
        needed =
            n == 0 ? fit_to_believe_fold(rule, peak.fit, noise / energy) : fmax(needed, peak.fit + FOLD_GAIN_OF_CELL);
    }
    return arrival;
}

static Status run(void *state, const Job *job, Error *error) {
    (void)error;
    const State *self = state;
    const Angle *settings = job->stage->settings;
    const Cube *cube = &job->stage->in[ANGLE_IQ]->cube;
    const float complex *iq = job->in[ANGLE_IQ].host;
    const TableHeader *in = job->in[ANGLE_PLOTS].host;
    Plot *plots = TABLE_ROWS(memcpy(job->out[0].host, in, sizeof *in + in->count * sizeof *plots));
#pragma omp parallel for schedule(dynamic, 4) num_threads(self->threads) if (in->count > 4)
    for (size_t p = 0; p < in->count; p++) {
        size_t thread = (size_t)omp_get_thread_num();
        Search search = {settings, cube, self->steering, self->cells + thread * settings->rule.channels,
                         self->beams + thread * settings->rule.grid_points};
        plots[p].arrival = find_arrival(&search, iq + (size_t)plots[p].cell.cpi * cube_cells(cube), &plots[p]);
    }
    return OK;
}

const Implementation angle_cpu = {
    .method = "grid and Newton", .state_size = sizeof(State), .prepare = prepare, .run = run};

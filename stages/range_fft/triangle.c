// Sweeps that rise and fall in turn. A falling sweep visits the same frequencies as a rising one, in the opposite
// order, so once its bins are turned in phase, the Doppler filters can sum all sweeps at the full PRF.
//
// Doppler moves an echo nearer in one sweep and as much farther in the next, so their sum has no coupling. Their
// difference changes sign from row to row, which makes an image of the target half the PRF away.
#include "pipeline/base/numeric.h"
#include "stages/range_fft/range_fft.h"

// Where in a row the two sweeps have the same frequency, which is half way along their ramps.
static double crossing_sample(const Stage *stage) {
    const Radar *radar = stage->radar;
    const Axis *samples = &stage->in[0]->cube.columns;
    return radar_crossing_s(radar) * radar->sample_rate_hz - samples->origin / samples->step;
}

Status triangle_shared_samples(const Stage *stage, SweepSpan *span, Error *error) {
    double last = (double)stage->in[0]->cube.columns.length - 1, mirror = round(2 * crossing_sample(stage));
    double first = fmax(mirror - last, 0), count = fmin(mirror, last) - first + 1;
    if (count < (last + 1) / 2)
        return FAIL(error,
                    "a triangle's ramps are half way at sample %.6g of a row's %.0f, so its rising and falling rows "
                    "share too few frequencies; check radar.pulse_width_s, which is one ramp's, and radar.adc_start_s",
                    crossing_sample(stage), last + 1);
    *span = (SweepSpan){(size_t)first, (size_t)count};
    return OK;
}

// The beats have the same phase at the crossing, but for the term -+ K tau^2 / 2 of each.
Status triangle_align(Stage *stage, Pool *pool, Error *error) {
    RangeFft *self = stage->settings;
    double slope_hz_per_s = fabs(radar_slope_hz_per_s(stage->radar)), crossing = crossing_sample(stage);
    TRY(NEW(self->alignment, self->bins, pool, error));
    for (size_t k = 0; k < self->bins; k++) {
        double beat = (double)k / (double)self->fft_size, tau_s = beat * stage->radar->sample_rate_hz / slope_hz_per_s;
        self->alignment[k] = (float complex)phasor(2 * beat * crossing + slope_hz_per_s * tau_s * tau_s);
    }
    return OK;
}

// With real hardware the sweeps never match exactly, so the image is allowed to be as strong as the target. With an odd
// number of rows, it lies between two.
void triangle_add_image(const Envelope *doppler) {
    const EnvelopeShape *shape = &doppler->shape;
    int rows = shape->length, reach = shape->reach;
    for (int cell = shape->first_varied - 1; cell < rows; cell += shape->share) {
        float *bounds = envelope_at(doppler, cell);
        for (int lag = -reach / 2; lag <= reach / 2; lag++)
            for (int half = rows / 2; half <= (rows + 1) / 2; half++)
                for (int image = lag - half; image <= reach; image += rows)
                    if (image >= -reach)
                        bounds[image] = fmaxf(bounds[image], bounds[lag]);
    }
}

// Rows alternate through a file. After a gap, the radar starts anew.
bool range_fft_starts_falling(const Stage *stage, int cpi) {
    const RangeFft *self = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    if (!self->alternates || stage->radar->cpi_period_s > 0)
        return self->starts_falling;
    const CpiRun *file = cube_cpi_run(cube, cpi);
    double earlier_sweeps = cube_first_pulse(cube, (size_t)cpi) - (file ? file->first_pulse : 0);
    return self->starts_falling != (llround(earlier_sweeps) % 2 != 0);
}

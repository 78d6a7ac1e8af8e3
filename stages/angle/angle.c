#include "stages/angle/angle.h"

#include "pipeline/model/source.h"
#include "stages/plots/plots.h"

#include <gsl/gsl_cdf.h>

enum { MAX_CHANNELS = 2048, MAX_STEERING_ENTRIES = 1 << 24 };

// Between grid points, the RMS change of phase across the array, in radians. Half of it loses 9% of a peak.
#define GRID_STEP_RADIANS 0.6
// How often noise alone may make a fit poor.
#define POOR_FIT_PROBABILITY 1e-4

static const Param params[] = {
    {FIELD(Angle, calibration, MATRIX),
     .help = "A complex factor for each channel, which multiplies it. A channel whose factor is 0 is left out."},
    {FIELD(Angle, max_angle_deg, REAL), .fallback = "90", .min = 1, .max = 90, .unit = "deg",
     .help = "Targets are sought this far to each side of broadside."},
    {FIELD(Angle, max_elevation_deg, REAL), .fallback = "90", .min = 1, .max = 90, .unit = "deg",
     .help = "And this far above and below it, with a planar array."},
    {FIELD(Angle, doppler_span, COUNT), .min = 1, .max = MAX_DOPPLER_SPAN, .unit = "PRFs",
     .help = "Where transmitters take turns, the width of the Dopplers that a target may have. By default the number "
             "of transmitters; with 1, no target's Doppler has folded."},
    {0},
};

// The I/Q that the detector's power was made from, before any beams were steered from it.
static const Value *channels_under(const Value *value) {
    while (value->producer && (value->cube.quantity != QUANTITY_IQ ||
                               (value->cube.channel_set.angles_deg && value->cube.channel_set.maker == value->name)))
        value = value->producer->in[0];
    return value;
}

static Status check_inputs(const Stage *stage, Error *error) {
    const Value *plots = stage->in[ANGLE_PLOTS], *iq = stage->in[ANGLE_IQ];
    const Cube *map = &plots->cube, *cube = &iq->cube;
    if (plots->producer->type != &plots_stage)
        return FAIL(error, "must come straight after the plots stage");
    if (map->rows.kind == AXIS_AZIMUTH)
        return FAIL(error, "needs plots in range and Doppler, but \"%s\" gives those of an image", plots->name);
    if (stage->chain_traits & TRAIT_CANCELS_JAMMERS)
        return FAIL(error, "would measure the interference that stap has cancelled, not the target; leave it out, and "
                           "plots have their beam's angle");
    if (cube->channel_set.angles_deg)
        return FAIL(error, "needs each element's channel, but \"%s\" gives beams; put \"%s\" just before square_law",
                    iq->name, cube->channel_set.maker);
    if (cube->rows.kind != map->rows.kind || cube->rows.length != map->rows.length ||
        cube->columns.kind != map->columns.kind || cube->columns.length != map->columns.length)
        return FAIL(error, ".iq: \"%s\" does not have the cells that \"%s\" are in", iq->name, plots->name);
    if (cube->channels > MAX_CHANNELS)
        return FAIL(error, "takes at most %d channels, but \"%s\" gives %zu", MAX_CHANNELS, iq->name, cube->channels);
    return array_require_channels(cube, error);
}

// A list, or a matrix of transmitters by receivers, has the factors in the order of the channels' numbers.
static Status check_calibration(const Matrix *calibration, const ArrayLayout *layout, Error *error) {
    size_t channels = layout->transmitters * layout->receivers, given = calibration->rows * calibration->columns;
    if (given && given != channels)
        return FAIL(error, ".calibration: has %zu factor%s, but the array has %zu channels", given, plural(given),
                    channels);
    if (calibration->rows > 1 && calibration->columns > 1 && calibration->rows != layout->transmitters)
        return FAIL(error, ".calibration: is %zu x %zu; give a list, or %zu x %zu for transmitters by receivers",
                    calibration->rows, calibration->columns, layout->transmitters, layout->receivers);
    return OK;
}

// Leaves in `array` only the elements that take part, and lists their channels.
static Status choose_channels(Angle *self, const Cube *cube, AntennaArray *array, Pool *pool, Error *error) {
    double largest = 0;
    TRY(check_calibration(&self->calibration, &cube->array, error));
    TRY(NEW(self->channels, cube->channels, pool, error));
    for (size_t c = 0; c < self->calibration.rows * self->calibration.columns; c++)
        largest = fmax(largest, cabs(self->calibration.items[c]));
    array->count = 0;
    for (size_t c = 0; c < cube->channels; c++) {
        int number = numbering_number(cube_channels(cube), c);
        double complex factor = self->calibration.rows ? self->calibration.items[number] / largest : 1;
        if (!(cabs(factor) > 0))
            continue;
        self->channels[array->count] = (AngleChannel){(unsigned)c, {(float)creal(factor), (float)cimag(factor)}};
        array->elements[array->count++] = array->elements[c];
    }
    self->rule.channels = (unsigned)array->count;
    return array->count < 2 ? FAIL(error, ".calibration: leaves fewer than 2 channels that are not 0") : OK;
}

static Status place_channels(Angle *self, const AntennaArray *array, Error *error) {
    const Aperture *aperture = &self->aperture;
    double sign = array->mirrored ? -1 : 1;
    self->aperture = array_aperture(array);
    if (aperture->shape == APERTURE_OTHER)
        return FAIL(error, "the elements are all at one place, or on a line that is not along x; give the positions "
                           "along a linear array as x alone");
    for (size_t c = 0; c < array->count; c++) {
        const ArrayElement *element = &array->elements[c];
        self->channels[c].x = (float)(sign * (element->x - aperture->centre_x));
        self->channels[c].z =
            aperture->shape == APERTURE_PLANAR ? (float)(sign * (element->z - aperture->centre_z)) : 0;
        self->channels[c].delay_s = (float)element->delay_s;
    }
    return OK;
}

// The grid reaches the edges of the field of view, and has broadside among its points.
static Status plan_grid(Angle *self, Pool *pool, Error *error) {
    const Aperture *aperture = &self->aperture;
    AngleRule *rule = &self->rule;
    bool planar = aperture->shape == APERTURE_PLANAR;
    double max_u = sin(self->max_angle_deg * RADIANS_PER_DEGREE);
    double max_w = planar ? sin(self->max_elevation_deg * RADIANS_PER_DEGREE) : 0;
    double side_u = ceil(max_u * sqrt(aperture->xx) / GRID_STEP_RADIANS);
    double side_w = ceil(max_w * sqrt(aperture->zz) / GRID_STEP_RADIANS), points = (2 * side_u + 1) * (2 * side_w + 1);
    if (points * rule->channels > MAX_STEERING_ENTRIES)
        return FAIL(error,
                    "the array is about %.0f wavelengths across, so its field of view has too many beams to search; "
                    "positions are in metres, and max_angle_deg and max_elevation_deg narrow the view",
                    sqrt(12 * fmax(aperture->xx, aperture->zz)) / (2 * M_PI));
    double step_u = max_u / side_u, step_w = planar ? max_w / side_w : 0;
    TRY(NEW(self->grid, (size_t)points, pool, error));
    for (int row = -(int)side_w; row <= (int)side_w; row++) {
        double w = row * step_w, edge = max_u * sqrt(fmax(1 - w * w, 0));
        int side = (int)fmin(ceil(edge / step_u), side_u);
        for (int column = -side; column <= side; column++)
            self->grid[rule->grid_points++] = (GridPoint){(float)fmin(fmax(column * step_u, -edge), edge), (float)w};
    }
    double worst_variance =
        (aperture->xx * step_u * step_u + 2 * fabs(aperture->xz) * step_u * step_w + aperture->zz * step_w * step_w) /
        4;
    rule->grid_share = (float)(1 - worst_variance - 4 * BROADSIDE_PREFERENCE);
    rule->sin_max_angle = (float)max_u, rule->sin_max_elevation = (float)max_w;
    rule->step_u = (float)step_u, rule->step_w = (float)step_w;
    return OK;
}

// Beams scale the noise by their gain. Integration, which takes the mean, leaves it as it was.
static void plan_noise(Stage *stage) {
    Angle *self = stage->settings;
    AngleRule *rule = &self->rule;
    const Value *power = stage->in[ANGLE_PLOTS]->producer->in[PLOTS_POWER];
    double calibrated = 0, gain = 1;
    for (const Value *value = power; value->producer && value != stage->in[ANGLE_IQ]; value = value->producer->in[0])
        gain *= value->cube.channel_set.maker == value->name ? value->cube.channel_set.gain : 1;
    for (const AngleChannel *channel = self->channels; channel < self->channels + rule->channels; channel++)
        calibrated += squared_magnitude(channel->calibration[0] + I * channel->calibration[1]) / rule->channels;
    rule->noise_scale = (float)(calibrated / (gain * gain));
    rule->noise_limit = (float)gsl_cdf_gamma_Qinv(POOR_FIT_PROBABILITY, rule->channels - 1, 1);
    rule->good_fit = (float)GOOD_ANGLE_FIT;
}

// Two directions in the field of view are ambiguous if a grating lobe's distance apart.
static void warn_of_ambiguity(const Stage *stage, const AntennaArray *array, Error *warning) {
    const AngleRule *rule = &((const Angle *)stage->settings)->rule;
    Direction reach = {2 * rule->sin_max_angle, 2 * rule->sin_max_elevation}, lobe;
    reach.u *= 1 - GRATING_ROUNDING, reach.w *= 1 - GRATING_ROUNDING;
    if (!array_grating_lobe(array, (Direction){0}, reach, 2 * (1 - GRATING_ROUNDING), &lobe))
        return;
    bool across = fabs(lobe.u) >= fabs(lobe.w);
    double limit_deg = floor(10 * asin(fmax(fabs(lobe.u), fabs(lobe.w)) / 2) / RADIANS_PER_DEGREE + 1e-3) / 10;
    WARN(warning,
         "the spacing of the elements makes %ss beyond %g degrees ambiguous, and the one nearest broadside is given; "
         "if no target is beyond that, set max_%s_deg to it",
         across ? "angle" : "elevation", limit_deg, across ? "angle" : "elevation");
}

static void describe(Stage *stage, const AntennaArray *array) {
    const Angle *self = stage->settings;
    const Cube *map = &stage->in[ANGLE_PLOTS]->cube, *cube = &stage->in[ANGLE_IQ]->cube;
    Error warning = {""};
    DESCRIBE(stage, "%s from %u%s channels of \"%s\", on a grid of %u directions",
             self->aperture.shape == APERTURE_PLANAR ? "angle and elevation" : "angle", self->rule.channels,
             self->calibration.rows ? " calibrated" : "", stage->in[ANGLE_IQ]->name, self->rule.grid_points);
    if (array_takes_turns(array) && cube->rows.kind == AXIS_DOPPLER)
        DESCRIBE_MORE(stage, "; motion between transmitters undone up to %.4g m/s",
                      fabs(radar_range_rate_mps(stage->radar, self->rule.dopplers * (double)self->rule.prf_hz / 2)));
    warn_of_ambiguity(stage, array, &warning);
    array_warn_of_turns(array, cube, stage->radar, &warning);
    if (map->channels > 1 && !map->channel_set.angles_deg)
        WARN(&warning, "a target gives a plot in each of the %zu channels; put integrate before cfar", map->channels);
    snprintf(stage->warning, sizeof stage->warning, "%.*s", (int)sizeof stage->warning - 1, warning.message);
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    Angle *self = stage->settings;
    const Cube *cube = &stage->in[ANGLE_IQ]->cube;
    AntennaArray array;
    TRY(check_inputs(stage, error));
    TRY(array_of_held_channels(cube, stage->radar, &scratch, &array, error));
    if (cube->array.transmitters > 1)
        TRY(RADAR_REQUIRE(stage->radar, prf_hz, error));
    self->rule = (AngleRule){0};
    TRY(choose_channels(self, cube, &array, pool, error));
    TRY(place_channels(self, &array, error));
    TRY(plan_grid(self, pool, error));
    angle_plan_doppler(stage, &array);
    plan_noise(stage);
    describe(stage, &array);
    stage->out[0]->table =
        self->aperture.shape == APERTURE_PLANAR ? &plot_table_with_elevations : &plot_table_with_angles;
    stage->out[0]->capacity = stage->in[ANGLE_PLOTS]->capacity;
    return OK;
}

static void finish(const Stage *stage, Cpis cpis, Rows input, void *rows, size_t count) {
    (void)input;
    const Angle *self = stage->settings;
    plots_finish(stage->in[ANGLE_PLOTS]->producer, cpis, rows, count);
    for (size_t p = 0; p < count; p++) {
        Plot *plot = (Plot *)rows + p;
        const Arrival *arrival = &plot->arrival;
        Direction direction = {arrival->u, arrival->w};
        plot->angle_deg = direction_angle_deg(direction);
        plot->elevation_deg = self->aperture.shape == APERTURE_PLANAR ? direction_elevation_deg(direction) : NAN;
        plot->sigma_angle_deg = (float)aperture_bound(&self->aperture, direction, arrival->snr).angle_deg;
        double left_over = arrival->snr * (1 - arrival->fit) / arrival->fit; // in units of one channel's noise
        if (arrival->fit < GOOD_ANGLE_FIT && left_over > self->rule.noise_limit)
            plot->flags |= PLOT_POOR_ANGLE_FIT;
    }
}

double plot_sigma_elevation_deg(const Value *plots, const Plot *plot) {
    const Value *measured = plots;
    while (measured->producer->type != &angle_stage)
        measured = measured->producer->in[0];
    const Angle *settings = measured->producer->settings;
    DirectionError shape = aperture_bound(&settings->aperture, plot_direction(plots, plot), 1);
    return plot->sigma_angle_deg * shape.elevation_deg / shape.angle_deg;
}

const StageType angle_stage = {
    .name = "angle",
    .summary = "Measures each plot's angle, and its elevation with a planar array, from its cell in every channel.",
    .params = params,
    .settings_size = sizeof(Angle),
    .inputs = {{"plots", .table = &plot_table},
               {"iq", QUANTITY_IQ, channels_under,
                "The stage whose channels hold the plots' cells. By default the last I/Q before any beams."}},
    .table = &plot_table,
    .plan = plan,
    .finish = finish,
    .on = {&angle_cpu, &angle_opencl},
};

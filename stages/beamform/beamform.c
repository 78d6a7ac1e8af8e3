#include "stages/beamform/beamform.h"

#include "pipeline/model/antenna_array.h"
#include "pipeline/model/noise.h"
#include "stages/taper.h"

enum { MAX_BEAMS = 1024 };

static const Param params[] = {
    {FIELD(Beamform, angles_deg, REAL), .list_max = MAX_BEAMS, .or_single = true, .min = -90, .max = 90, .unit = "deg",
     .help = "Where to steer each beam, from broadside. With `weights`, these only label the beams."},
    WINDOW_PARAMS("none", "Taper across the array, against sidelobes in angle."),
    {FIELD(Beamform, weights, MATRIX),
     .help = "Your own weights, beams x channels. They are applied as they are, not conjugated."},
    {0},
};

// Each row is taken to hold only targets at its own Doppler, unfolded.
static Status undo_motion(Beamform *self, const Axis *rows, const AntennaArray *array, Pool *pool, Error *error) {
    TRY(NEW(self->motion, rows->length * array->count, pool, error));
    for (size_t row = 0; row < rows->length; row++)
        for (size_t c = 0; c < array->count; c++)
            self->motion[row * array->count + c] =
                (float complex)conj(array_steering(array, c, (Direction){0}, axis_position(rows, (double)row)));
    return OK;
}

static Status follow_turns(Stage *stage, const AntennaArray *array, Pool *pool, Error *error) {
    const Cube *cube = &stage->in[0]->cube;
    if (!array_takes_turns(array) || cube->rows.kind != AXIS_DOPPLER)
        return OK;
    TRY(RADAR_REQUIRE(stage->radar, prf_hz, error));
    DESCRIBE_MORE(stage, "; motion between transmitters undone");
    return undo_motion(stage->settings, &cube->rows, array, pool, error);
}

// The taper times the conjugate of the steering vector.
static Status steer(Stage *stage, Pool *pool, Matrix *weights, Error *error) {
    SCOPED Pool scratch = {0};
    Beamform *self = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    AntennaArray array;
    double *taper;
    if (!self->angles_deg.count)
        return FAIL(error, ".angles_deg: give the angles to steer to, or weights");
    TRY(array_of_held_channels(cube, stage->radar, &scratch, &array, error));
    array.mirrored = false; // `plan` allows for that, in any weights
    TRY(taper_design(&self->window, &array, &scratch, &taper, error));
    *weights = (Matrix){self->angles_deg.count, array.count};
    TRY(NEW(weights->items, weights->rows * array.count, pool, error));
    for (size_t b = 0; b < weights->rows; b++)
        for (size_t c = 0; c < array.count; c++)
            weights->items[b * array.count + c] =
                taper[c] * conj(array_steering(&array, c, direction_of(self->angles_deg.items[b], 0), 0));
    Error spacing = {""}, warning = {""};
    if (!stage->radar->element_positions_m.count && !stage->radar->transmitter_positions_m.count)
        error_set(&spacing, " %.3g wavelengths apart",
                  cube->array.spacing_m * stage->radar->carrier_hz / SPEED_OF_LIGHT_MPS);
    DESCRIBE(stage, "%zu channels%.40s to %zu beam%s, window %s", array.count, spacing.message, weights->rows,
             plural(weights->rows), window_names[self->window.window]);
    array_warn_of_beams(&array, self->angles_deg, &warning);
    array_warn_of_turns(&array, cube, stage->radar, &warning);
    snprintf(stage->warning, sizeof stage->warning, "%.*s", (int)sizeof stage->warning - 1, warning.message);
    return follow_turns(stage, &array, pool, error);
}

static double beam_energy(const Matrix *weights, size_t beam) {
    double sum = 0;
    for (size_t c = 0; c < weights->columns; c++)
        sum += squared_magnitude(weights->items[beam * weights->columns + c]);
    return sum;
}

static Status take_weights(Stage *stage, Matrix *weights, Error *error) {
    const Beamform *self = stage->settings;
    const Window *window = &self->window;
    *weights = self->weights;
    if (window->window != WINDOW_NONE || !isnan(window->sidelobe_db) || window->nbar != UNSET || !isnan(window->beta))
        return FAIL(error, ".window: give either a window or weights, not both");
    if (weights->columns != stage->in[0]->cube.channels)
        return FAIL(error, ".weights: a beam has %zu weights, but \"%s\" gives %zu channels", weights->columns,
                    stage->in[0]->name, stage->in[0]->cube.channels);
    if (weights->rows > MAX_BEAMS)
        return FAIL(error, ".weights: %zu beams are more than the limit of %d", weights->rows, MAX_BEAMS);
    if (self->angles_deg.count && self->angles_deg.count != weights->rows)
        return FAIL(error, ".angles_deg: %zu angles cannot label the %zu beams of the weights", self->angles_deg.count,
                    weights->rows);
    for (size_t b = 0; b < weights->rows; b++)
        if (beam_energy(weights, b) == 0)
            return FAIL(error, ".weights: those of beam %zu are all zero", b);
    DESCRIBE(stage, "%zu channels to %zu beam%s, by the given weights", weights->columns, weights->rows,
             plural(weights->rows));
    return OK;
}

static double noise_gain(const Matrix *weights) {
    double power = 0;
    for (size_t b = 0; b < weights->rows; b++)
        power += beam_energy(weights, b);
    return sqrt(power / (double)weights->rows);
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    Beamform *self = stage->settings;
    Cube *out = &stage->out[0]->cube;
    Matrix weights;
    self->motion = NULL;
    TRY(stage_require_all_channels(stage, error));
    TRY(self->weights.rows ? take_weights(stage, &weights, error) : steer(stage, pool, &weights, error));

    // Inverting Doppler has conjugated the echoes. Conjugate weights then keep each beam where it was.
    TRY(NEW(self->coefficients, weights.rows * weights.columns, pool, error));
    for (size_t i = 0; i < weights.rows * weights.columns; i++)
        self->coefficients[i] = (float complex)(out->pulse_mirrored ? conj(weights.items[i]) : weights.items[i]);

    stage_form_channels(stage, weights.rows, self->angles_deg.count ? self->angles_deg.items : NULL);
    out->channel_set.gain = noise_gain(&weights);
    return noise_mix_channels(&out->noise, &weights, pool, error);
}

const StageType beamform_stage = {
    .name = "beamform",
    .summary = "Forms beams from the channels of an array, or by your own weights. The beams become the channels.",
    .params = params,
    .settings_size = sizeof(Beamform),
    .inputs = {{"iq", QUANTITY_IQ}},
    .cancels_clutter = true, // whatever lies off the beam
    .plan = plan,
    .on = {&beamform_cpu, &beamform_opencl},
};

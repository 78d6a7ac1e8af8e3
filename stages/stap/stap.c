#include "stages/stap/stap.h"

#include "pipeline/model/noise.h"
#include "stages/taper.h"

#include <gsl/gsl_statistics_double.h>

enum { MAX_BEAMS = 256 };

// Reed, Mallett and Brennan: with fewer training cells for each weight, a beam loses over 3 dB.
enum { CELLS_PER_WEIGHT = 2 };

// Short blocks keep the training near and a target's share of it small, but each has its own solve.
enum { BLOCKS_IN_A_ROW = 32, BLOCKS_IN_TRAINING = 4, LEAST_BLOCK_CELLS = 8 };

#define DEAD_SHARE 0.1 // of the median channel's noise power

static const Param params[] = {
    {FIELD(Stap, angles_deg, REAL), .required = true, .list_max = MAX_BEAMS, .or_single = true, .min = -90, .max = 90,
     .unit = "deg", .help = "Where to steer each beam, from broadside."},
    WINDOW_PARAMS("none", "Taper across the array, which gives the beam that there is without interference."),
    {FIELD(Stap, guard, COUNT), .fallback = "4", .max = 1 << 22, .unit = "cells",
     .help = "At least this many range cells on each side of a cell are kept out of its training."},
    {FIELD(Stap, train, COUNT), .min = 1, .max = 1 << 22, .unit = "cells",
     .help = "Training cells in all, the nearest beyond the guard. By default the whole row."},
    {FIELD(Stap, loading_db, REAL), .fallback = "0", .min = -20, .max = 60, .unit = "dB",
     .help = "Diagonal loading, over the noise that the row is found to have. Weaker interference is not cancelled."},
    {FIELD(Stap, neighbours, COUNT), .fallback = "0", .max = 7, .unit = "bins",
     .help = "Doppler rows on each side that help to cancel clutter in a row."},
    {0},
};

static Status check_input(const Stage *stage, Error *error) {
    const Stap *self = stage->settings;
    const Value *in = stage->in[0];
    size_t channels = in->cube.channels, parts = stap_parts(self);
    TRY(stage_require_all_channels(stage, error));
    if (in->cube.rows.kind != AXIS_DOPPLER)
        return FAIL(error, "needs Doppler bins, but \"%s\" gives %ss; put it after mtd", in->name,
                    axis_cell_name(&in->cube.rows));
    if (in->cube.channel_set.angles_deg)
        return FAIL(error, "needs an array's elements, but \"%s\" has formed beams; use one stage or the other",
                    in->cube.channel_set.maker);
    TRY(array_require_channels(&in->cube, error));
    if (channels > STAP_MAX_SIZE)
        return FAIL(error,
                    "adapts at most %d channels, but \"%s\" gives %zu; sum them to subarrays with beamform's "
                    "weights",
                    STAP_MAX_SIZE, in->name, channels);
    if (channels * parts > STAP_MAX_SIZE)
        return FAIL(error, ".neighbours: %zu rows of %zu channels need %zu weights, and the limit is %d", parts,
                    channels, parts * channels, STAP_MAX_SIZE);
    if (parts > in->cube.rows.length)
        return FAIL(error, ".neighbours: %zu on each side span %zu Doppler bins, but \"%s\" gives %zu",
                    self->neighbours, parts, in->name, in->cube.rows.length);
    return OK;
}

static size_t block_cells(const Stap *self, size_t columns) {
    size_t cells = min_size(divide_up(columns, BLOCKS_IN_A_ROW), self->train / BLOCKS_IN_TRAINING);
    size_t multiple = cells > STAP_ITEMS ? STAP_ITEMS : LEAST_BLOCK_CELLS;
    return multiple * max_size(divide_up(cells, multiple), 1);
}

static Status plan_training(Stage *stage, Error *error) {
    Stap *self = stage->settings;
    const Cube *in = &stage->in[0]->cube;
    size_t columns = in->columns.length, size = in->channels * stap_parts(self), needed = CELLS_PER_WEIGHT * size;
    size_t block = block_cells(self, columns), blocks = divide_up(columns, block);
    size_t guard_blocks = divide_up(self->guard, block), guarded_blocks = 2 * guard_blocks + 1;
    size_t available = columns - min_size(guarded_blocks * block, columns);
    if (self->train < needed)
        return FAIL(error, ".train: %zu training cells are too few for %zu weights, which need at least %zu",
                    self->train, size, needed);
    if (available < needed)
        return FAIL(error,
                    "too few training cells: %zu weights need at least %zu, but \"%s\" gives rows of %zu, of which a "
                    "block and its guard take %zu. Use more range cells, or a smaller guard, or fewer %s",
                    size, needed, stage->in[0]->name, columns, columns - available,
                    self->neighbours ? "neighbours" : "channels");
    if (self->train != UNSET && self->train > available)
        return FAIL(error, ".train: a row has only %zu cells beyond the guard, not %zu; leave it out to use them all",
                    available, self->train);

    // However many targets a row holds, enough blocks are kept to train every other.
    size_t clean_blocks = max_size(blocks / 4 + 1, guarded_blocks + divide_up(needed, block));
    self->rule = (StapRule){.channels = (unsigned)in->channels,
                            .size = (unsigned)size,
                            .rows = (unsigned)in->rows.length,
                            .columns = (unsigned)columns,
                            .beams = (unsigned)self->angles_deg.count,
                            .block_cells = (unsigned)block,
                            .blocks = (unsigned)blocks,
                            .guard_blocks = (unsigned)guard_blocks,
                            .clean_blocks = (unsigned)min_size(clean_blocks, blocks),
                            .train = (float)min_size(self->train, columns),
                            .loading = (float)pow(10, self->loading_db / 10)};
    return OK;
}

static size_t training_cells(const StapRule *rule) {
    return min_size((size_t)rule->train, rule->columns - (2 * rule->guard_blocks + 1) * rule->block_cells);
}

static void describe(Stage *stage) {
    const Stap *self = stage->settings;
    const StapRule *rule = &self->rule;
    DESCRIBE(stage, "%u channels", rule->channels);
    if (self->neighbours)
        DESCRIBE_MORE(stage, " in %zu rows", stap_parts(self));
    DESCRIBE_MORE(stage,
                  " to %u beam%s, window %s; blocks of %u cells train on %zu beyond a guard of %u, loading %g dB",
                  rule->beams, plural(rule->beams), window_names[self->window.window], rule->block_cells,
                  training_cells(rule), rule->guard_blocks * rule->block_cells, self->loading_db);
}

// A channel with little noise seems the best of all to an adaptive beam, which would then lose its target.
static void find_dead_channels(Stage *stage) {
    StapRule *rule = &((Stap *)stage->settings)->rule;
    const double complex *covariance = stage->in[0]->cube.noise.channel_covariance;
    size_t channels = rule->channels;
    double powers[STAP_MAX_SIZE];
    if (!covariance)
        return;
    for (size_t c = 0; c < channels; c++)
        powers[c] = creal(covariance[c * (channels + 1)]);
    double usual = gsl_stats_select(powers, 1, channels, (channels - 1) / 2);
    for (size_t c = 0; c < channels; c++) {
        if (creal(covariance[c * (channels + 1)]) < DEAD_SHARE * usual) {
            rule->dead[c / 32] |= 1U << c % 32;
            DESCRIBE_MORE(stage, "; channel %zu is dead", c);
        }
    }
}

// Where transmitters take turns, a target's phase moves on between them, so each Doppler row is steered apart.
static Status steer(Stage *stage, Pool *pool, Error *warning, Error *error) {
    Stap *self = stage->settings;
    const Cube *in = &stage->in[0]->cube;
    AntennaArray array;
    double *taper;
    TRY(array_of_cube(in, stage->radar, pool, &array, error));
    if (array_takes_turns(&array))
        TRY(RADAR_REQUIRE(stage->radar, prf_hz, error));
    array_warn_of_beams(&array, self->angles_deg, warning);
    array_warn_of_turns(&array, in, stage->radar, warning);
    TRY(taper_design(&self->window, &array, pool, &taper, error));
    for (unsigned c = 0; c < in->channels; c++)
        taper[c] *= !stap_is_dead(self->rule, c);
    TRY(NEW(self->steering, in->rows.length * self->rule.beams * in->channels, pool, error));
    float complex *next = self->steering;
    for (size_t row = 0; row < in->rows.length; row++) {
        double doppler_hz = axis_position(&in->rows, (double)row);
        for (size_t beam = 0; beam < self->rule.beams; beam++) {
            Direction look = direction_of(self->angles_deg.items[beam], 0);
            for (size_t c = 0; c < in->channels; c++)
                *next++ = (float complex)(taper[c] * array_steering(&array, c, look, doppler_hz));
        }
    }
    return stap_plan_leakage(stage, &array, in->rows.origin, pool, error);
}

// Whatever made the channels' noise alike is cancelled, which leaves white noise in beams that overlap as fixed ones
// do.
static Status plan_noise(Stage *stage, Pool *pool, Error *error) {
    const Stap *self = stage->settings;
    Noise *noise = &stage->out[0]->cube.noise;
    Matrix weights = {self->rule.beams, self->rule.channels};
    size_t count = weights.rows * weights.columns;
    TRY(NEW(weights.items, count, pool, error));
    for (size_t i = 0; i < count; i++)
        weights.items[i] = conjf(self->steering[i]);
    noise->channel_covariance = NULL;
    return noise_mix_channels(noise, &weights, pool, error);
}

// Oversampling and windows make neighbouring cells alike, so that they count for less.
static void warn_of_training(const Stage *stage, Error *warning) {
    const Stap *self = stage->settings;
    const Noise *noise = &stage->in[0]->cube.noise;
    double redundancy = 1, cells = (double)training_cells(&self->rule);
    for (long lag = 1; lag < (long)noise->range_lags; lag++)
        redundancy += 2 * squared_magnitude(noise_range_correlation(noise, lag));
    if (cells / redundancy < CELLS_PER_WEIGHT * self->rule.size)
        WARN(warning,
             "%.0f training cells are worth only %.0f independent ones, for %u weights: expect a loss of SNR, and more "
             "false alarms beside a jammer",
             cells, floor(cells / redundancy), self->rule.size);
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    const Stap *self = stage->settings;
    Error warning = {""};
    TRY(check_input(stage, error));
    TRY(plan_training(stage, error));
    describe(stage);
    find_dead_channels(stage);
    stage_form_channels(stage, self->rule.beams, self->angles_deg.items);
    TRY(steer(stage, pool, &warning, error));
    if (self->neighbours)
        TRY(stap_plan_neighbours(stage, pool, error));
    warn_of_training(stage, &warning);
    snprintf(stage->warning, sizeof stage->warning, "%.*s", (int)sizeof stage->warning - 1, warning.message);
    return plan_noise(stage, pool, error);
}

const StageType stap_stage = {
    .name = "stap",
    .summary = "Forms adaptive beams in each Doppler row, which cancel jammers and clutter from other angles.",
    .params = params,
    .settings_size = sizeof(Stap),
    .inputs = {{"iq", QUANTITY_IQ}},
    .cancels_clutter = true,
    .traits = TRAIT_CANCELS_JAMMERS,
    .plan = plan,
    .on = {&stap_cpu, &stap_opencl},
};

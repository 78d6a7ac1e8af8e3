#include "config/noise.h"

#include "config/front_end.h"
#include "config/params.h"
#include "pipeline/model/canceller.h"
#include "pipeline/model/noise_survey.h"

#define TOLERANCE 1e-6
enum { MAX_CHANNELS = 1024, MAX_LAGS = 1024 };
enum { MOST_READ_SAMPLES = 1 << 21, MOST_READ_COLUMNS = 1 << 14 }; // of one CPI

const Param noise_params[] = {
    {FIELD(RecordedNoise, channel_powers, REAL), .list_max = MAX_CHANNELS, .or_single = true, .min = 0, .max = 1e30,
     .help = "The noise power of each channel that is read, in any unit. One value says that they are equal."},
    {FIELD(RecordedNoise, channel_correlation, MATRIX),
     .help = "The mean of x[a] conj(x[b]) for each two channels, taken at unit power. Independent channels are [1]."},
    {FIELD(RecordedNoise, range_correlation, MATRIX),
     .help = "The mean of x[n + k] conj(x[n]) along a row, for lags k from 0, where it is 1. White noise is [1]."},
    {FIELD(RecordedNoise, pulse_correlation, MATRIX), .help = "The same from pulse to pulse."},
    {FIELD(RecordedNoise, empty_samples, COUNT), .max = INT32_MAX, .unit = "samples",
     .help = "How many at the end of each row hold no noise: the padding, or all of a noise-free row."},
    {0},
};

static Status check_correlation(Matrix *correlation, Error *error) {
    if (!correlation->rows)
        return OK;
    if (correlation->rows > 1 && correlation->columns > 1)
        return FAIL(error, ": expected one row or one column, not %zu x %zu", correlation->rows, correlation->columns);
    *correlation = (Matrix){1, correlation->rows * correlation->columns, correlation->items};
    if (correlation->columns > MAX_LAGS)
        return FAIL(error, ": %zu lags are more than the limit of %d", correlation->columns, MAX_LAGS);
    if (correlation->items[0] != 1)
        return FAIL(error, ": starts at lag 0, where it must be 1");
    for (size_t lag = 1; lag < correlation->columns; lag++)
        if (cabs(correlation->items[lag]) > 1)
            return FAIL(error, "[%zu]: no correlation is larger than 1", lag);
    return OK;
}

static Status check_pairs(const Matrix *correlation, Error *error) {
    size_t n = correlation->rows;
    if (correlation->columns != n)
        return FAIL(error, ": expected a row and a column for each channel, not %zu x %zu", n, correlation->columns);
    for (size_t a = 0; a < n; a++) {
        for (size_t b = 0; b <= a; b++) {
            double complex own = correlation->items[a * n + b], mirrored = correlation->items[b * n + a];
            if (cabs(own) > 1 + TOLERANCE || cabs(own - (a == b ? 1 : conj(mirrored))) > TOLERANCE)
                return FAIL(error, "[%zu][%zu]: expected a Hermitian matrix with 1 on its diagonal and nothing larger",
                            a, b);
        }
    }
    return OK;
}

Status noise_read(const cJSON *section, Pool *pool, RecordedNoise *noise, Error *error) {
    double total = 0;
    TRY(params_parse(section, noise_params, NULL, noise, pool, error));
    noise->empty_samples = noise->empty_samples == UNSET ? 0 : noise->empty_samples;
    for (size_t c = 0; c < noise->channel_powers.count; c++)
        total += noise->channel_powers.items[c];
    if (noise->channel_powers.count && total == 0)
        return FAIL(error, ".channel_powers: all are zero");
    TRY_AT(check_pairs(&noise->channel_correlation, error), error, ".channel_correlation");
    TRY_AT(check_correlation(&noise->range_correlation, error), error, ".range_correlation");
    TRY_AT(check_correlation(&noise->pulse_correlation, error), error, ".pulse_correlation");
    return OK;
}

// All of the files' CPIs. Large ones are framed anew, as fewer pulses and the far part of each.
static Status open_sample(NoiseSource from, Pool *pool, Source **source, Error *error) {
    *source = from.source;
    if (!from.files)
        return OK;
    Framing framing = *from.framing;
    Inputs inputs;
    const Cube *cube = &from.source->cube;
    bool large = (double)cube->channels * (double)cube_map_cells(cube) > MOST_READ_SAMPLES;
    framing.cpis = NULL;
    if (from.source->listed.count) {
        framing.ignore_timing = true;
        framing.pulses_per_cpi = cube->cpi_pulses;
    }
    if (large) {
        Gate gate;
        TRY(framing_gate(&framing, from.radar, INT32_MAX, &gate, error));
        framing.pulses_per_cpi = min_size(cube->rows.length, SURVEY_PULSES);
        framing.overlap_pulses = UNSET;
        size_t end = gate.first + cube->columns.length;
        size_t affordable = MOST_READ_SAMPLES / (cube->channels * framing.pulses_per_cpi);
        size_t count = min_size(cube->columns.length, min_size(affordable, MOST_READ_COLUMNS));
        framing.range_gate_m = (List){0};
        TRY(NEW(framing.gate_samples.items, framing.gate_samples.count = 2, pool, error));
        framing.gate_samples.items[0] = (double)(end - count);
        framing.gate_samples.items[1] = (double)(end - 1);
    }
    if (!large && !from.framing->cpis)
        return OK;
    TRY(inputs_open(from.files, &framing, pool, &inputs, error));
    *source = inputs.source;
    return OK;
}

// Takes CPIs that are spread evenly. One that cannot be read is for the run to report, if the run comes to it.
// With `cancelled`, it measures one channel less what that shares with the others.
static Status measure(NoiseSource from, bool cancelled, Pool *pool, RecordedNoise *noise, Error *error) {
    Unpacker unpacker = from.unpacker;
    Source *source;
    NoiseSurvey *survey;
    FrontEnd front;
    char *stored;
    float complex *samples, *residual;
    TRY(open_sample(from, pool, &source, error));
    const Cube *cube = &source->cube;
    TRY(front_end_create(from.stages, from.registry, from.radar, cube, pool, &front, error));
    Cube surveyed = front.cube;
    surveyed.channels = cancelled ? 1 : cube->channels;
    TRY(noise_survey_create(&surveyed, source->cpis.count, pool, &survey, error));
    TRY(NEW(stored, cube_bytes(cube), pool, error));
    TRY(NEW(samples, cube_cells(cube), pool, error));
    TRY(NEW(residual, cancelled * cube_map_cells(&front.cube), pool, error));
    for (size_t i = 0, count = noise_survey_cpis(survey); i < count; i++) {
        Error ignored;
        bool unpacked = framing_tunes(from.framing);
        size_t index = (2 * i + 1) * source->cpis.count / (2 * count);
        if (source_peek(source, index, 1, unpacked ? (void *)samples : stored, &ignored) != OK)
            continue;
        if (!unpacked)
            TRY(unpacker.run(unpacker.context, cube->element, stored, cube_cells(cube), samples, error));
        const float complex *kept = samples;
        TRY(front_end_run(&front, &kept, error));
        if (cancelled)
            TRY(canceller_residual(&front.cube, kept, residual, error));
        noise_survey_add(survey, cancelled ? residual : kept);
    }
    TRY(noise_survey_finish(survey, pool, noise, error));
    if (noise->empty_samples == front.cube.columns.length) // which may be only part of a row
        noise->empty_samples = from.source->cube.columns.length;
    else if (noise->empty_samples)
        noise->empty_samples += front_end_ringing(&front);
    noise->range_correlation.columns = from.dechirped ? 1 : noise->range_correlation.columns;
    return OK;
}

Status noise_complete(cJSON *section, NoiseSource source, bool *measured, Error *error) {
    SCOPED Pool scratch = {0};
    RecordedNoise noise, unjammed;
    cJSON *found;
    *measured = false;
    for (const Param *param = noise_params; param->name; param++)
        *measured |= !json_get(section, param->name) && source.source->cube.channels <= MAX_CHANNELS;
    if (!*measured)
        return OK;
    TRY(measure(source, false, &scratch, &noise, error));
    if (source.cancels_jammers && noise.channel_correlation.rows > 1) {
        TRY(measure(source, true, &scratch, &unjammed, error));
        noise.range_correlation = unjammed.range_correlation;
        noise.pulse_correlation = unjammed.pulse_correlation;
    }
    TRY(json_hold(cJSON_CreateObject(), &scratch, &found, error));
    params_write(noise_params, &noise, found);
    for (const cJSON *item = found->child; item; item = item->next)
        if (!json_get(section, item->string))
            json_set(section, item->string, cJSON_Duplicate(item, true));
    return OK;
}

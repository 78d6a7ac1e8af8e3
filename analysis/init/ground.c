#include "analysis/init/ground.h"

#include "analysis/runner.h"

#include <gsl/gsl_statistics_float.h>

#define STRONG_QUANTILE 0.99 // of the cells at zero Doppler. What leaks from stronger ones, the clutter map learns.
enum { LEAST_SIDELOBE_DB = 45, MOST_SIDELOBE_DB = 80, STEP_DB = 5 };
enum { SAMPLE_CELLS = 1 << 20 };

static float quantile(Vector *powers, double share) {
    return gsl_stats_float_select(powers->items, 1, powers->count, (size_t)(share * (double)powers->count));
}

static Status keep_finite(const float *row, size_t columns, Vector *powers, Pool *pool, Error *error) {
    for (size_t c = 0; c < columns; c++)
        TRY(vector_append(powers, &row[c], isnormal(row[c]) != 0, sizeof *row, pool, error));
    return OK;
}

// Over the noise, which is taken at half the PRF. The CPIs are a golden section apart, to keep out of step with the
// scan.
static Status measure_ground(const Mode *mode, const Value *power, double *ground_db, Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &power->cube;
    size_t columns = cube->columns.length, cpis = mode->source->cpis.count;
    Request request = {0,
                       plan_stages_before(mode->plan, power),
                       value_bit(power),
                       SIDE_HOST,
                       .one_side = true,
                       .cpis = 1,
                       .batch_cpis = 1};
    Runner runner;
    Vector ground = {0}, noise = {0};
    TRY(runner_create(mode->plan, request, NULL, &scratch, &runner, error));
    for (size_t i = 0; i < min_size(cpis, divide_up(SAMPLE_CELLS, cube_cells(cube))); i++) {
        size_t index = (size_t)(fmod((double)i * (sqrt(5) - 1) / 2, 1) * (double)cpis);
        TRY(runner_read(&runner, mode->start, mode->source, index, error));
        for (size_t channel = 0; channel < cube->channels; channel++) {
            const float *map = (const float *)runner.batch.data[power->index] + channel * cube_map_cells(cube);
            TRY(keep_finite(map + (size_t)-cube->rows.first_bin * columns, columns, &ground, &scratch, error));
            TRY(keep_finite(map, columns, &noise, &scratch, error));
        }
    }
    if (!ground.count || !noise.count)
        return FAIL(error, "the samples have no noise");
    *ground_db = decibels(quantile(&ground, STRONG_QUANTILE) / (quantile(&noise, 0.5) / M_LN2));
    return OK;
}

void propose_doppler_sidelobes(Starter *starter, const Mode *mode, const Value *power) {
    cJSON *mtd = starter_stage(starter, "mtd");
    const char *window = cJSON_GetStringValue(json_get(mtd, "window"));
    double ground_db;
    if (!window || strcmp(window, "chebyshev") != 0 || json_get(mtd, "sidelobe_db") ||
        measure_ground(mode, power, &ground_db, &(Error){""}) != OK)
        return;
    double sidelobe_db = fmin(fmax(STEP_DB * round(ground_db / STEP_DB), LEAST_SIDELOBE_DB), MOST_SIDELOBE_DB);
    cJSON_AddNumberToObject(mtd, "sidelobe_db", sidelobe_db);
    error_append(&starter->notes, "Echoes at zero Doppler reach %.0f dB over the noise, so mtd.sidelobe_db is %g.\n",
                 ground_db, sidelobe_db);
}

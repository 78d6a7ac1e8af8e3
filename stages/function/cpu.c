#include "stages/cfar/cfar.h"
#include "stages/function/function.h"

#include <float.h>
#include <stdlib.h>

// A plan needs only the function's name, so that a result which was made with it opens anywhere.
static Status require_code(const Stage *stage, Error *error) {
    if (stage->function.code)
        return OK;
    return FAIL(error, "no function is called \"%.100s\" here; a Python or C program must supply it",
                stage->function.name);
}

static Status call(const Job *job, size_t cpi, void *out, bool *is_mask, Error *error) {
    const Stage *stage = job->stage;
    FunctionCall call = {stage, &job->cpi[cpi], (char *)job->in[0].host + cpi * cube_bytes(&stage->in[0]->cube), out};
    TRY(stage->function.code->run(stage->function.code, &call, error));
    *is_mask = call.is_mask;
    return OK;
}

// From cube to cube

// Later stages would turn such values into missed targets without a word.
static Status check_values(const Stage *stage, const float *values, int cpi, Error *error) {
    const Cube *cube = &stage->out[0]->cube;
    bool is_power = cube->quantity == QUANTITY_POWER;
    size_t parts = is_power ? 1 : 2, count = parts * cube_cells(cube), faults = 0, first = 0;
    float least = is_power ? 0 : -FLT_MAX;
#pragma omp simd reduction(+ : faults)
    for (size_t i = 0; i < count; i++)
        faults += !((values[i] >= least) & (values[i] <= FLT_MAX));
    if (!faults)
        return OK;
    while (values[first] >= least && values[first] <= FLT_MAX)
        first++;
    size_t cell = first / parts, columns = cube->columns.length;
    return FAIL(error, "%s gave %g at [%zu, %zu, %zu] of CPI %d, but the next stage needs %s", stage->function.name,
                values[first], cell / cube_map_cells(cube), cell / columns % cube->rows.length, cell % columns, cpi,
                is_power ? "power that is finite and not negative" : "finite I/Q");
}

static Status prepare_cube(void *state, const Setup *setup, Error *error) {
    (void)state;
    return require_code(setup->stages, error);
}

static Status run_cube(void *state, const Job *job, Error *error) {
    (void)state;
    for (size_t c = 0; c < job->cpis; c++) {
        void *out = (char *)job->out[0].host + c * cube_bytes(&job->stage->out[0]->cube);
        TRY(call(job, c, out, &(bool){0}, error));
        if (job->stage->function.feeds_built_in)
            TRY(check_values(job->stage, out, job->cpi[c].number, error));
    }
    return OK;
}

const Implementation function_cpu = {.method = "the caller's function", .prepare = prepare_cube, .run = run_cube};

// From power to detections

typedef struct {
    float *verdicts; // on one CPI's cells
} DetectorState;

// One map, and what the function has said of its cells.
typedef struct {
    const Cfar *cfar;
    const Cube *cube;
    const float *power, *verdicts;
    bool is_mask;
} Map;

static bool is_ignored(const Map *map, int row, int column) {
    size_t bins = map->cfar->ignore_doppler_bins;
    return cfar_ignores_column(&map->cfar->rule, column) ||
           (bins != UNSET && (size_t)abs(row + map->cube->rows.first_bin) <= bins);
}

// Plots and reports weigh a detection by its threshold, of which a mask says only that the power is over it or not. So
// a mask gets the threshold nearest to CFAR's own that agrees with that.
static float threshold_of(const Map *map, int row, int column, float noise) {
    size_t cell = (size_t)row * map->cube->columns.length + (size_t)column;
    float verdict = map->verdicts[cell], power = map->power[cell], own = cfar_scale(map->cfar, row, column) * noise;
    if (is_ignored(map, row, column) || isnan(verdict))
        return INFINITY;
    if (!map->is_mask)
        return fmaxf(verdict, 0);
    return verdict != 0 ? fminf(own, nextafterf(power, 0)) : fmaxf(own, power);
}

static void detect(const Map *map, Cell cell, TableHeader *table, size_t capacity) {
    int columns = (int)map->cube->columns.length;
    for (int row = 0; row < (int)map->cube->rows.length; row++) {
        const float *power = map->power + row * columns, *verdicts = map->verdicts + row * columns;
        for (int column = 0; column < columns; column++) {
            bool is_passed = map->is_mask ? verdicts[column] != 0 : power[column] > verdicts[column];
            if (!is_passed || !(power[column] > 0) || is_ignored(map, row, column) || table->found++ >= capacity)
                continue;
            float noise = cfar_estimate_cell(map->cfar, map->cube, map->power, row, column);
            cell.range_bin = column;
            cell.doppler_bin = row + map->cube->rows.first_bin;
            ((Detection *)TABLE_ROWS(table))[table->count++] =
                (Detection){cell, power[column], noise, threshold_of(map, row, column, noise)};
        }
    }
}

static void fill_taps(const Map *map, float *noise, float *threshold) {
    int columns = (int)map->cube->columns.length;
#pragma omp parallel for
    for (int row = 0; row < (int)map->cube->rows.length; row++) {
        cfar_estimate_row(map->cfar, map->cube, map->power, row, noise + row * columns);
        for (int column = 0; column < columns; column++)
            threshold[row * columns + column] = threshold_of(map, row, column, noise[row * columns + column]);
    }
}

static Status prepare_detector(void *state, const Setup *setup, Error *error) {
    TRY(require_code(setup->stages, error));
    return NEW(((DetectorState *)state)->verdicts, cube_cells(&setup->stages->in[0]->cube), setup->pool, error);
}

static Status run_detector(void *state, const Job *job, Error *error) {
    const Stage *stage = job->stage;
    const Cube *cube = &stage->in[0]->cube;
    float *verdicts = ((DetectorState *)state)->verdicts, *noise = job->out[CFAR_NOISE].host;
    TableHeader *table = job->out[CFAR_DETECTIONS].host;
    *table = (TableHeader){0};
    for (size_t c = 0; c < job->cpis; c++) {
        bool is_mask;
        TRY(call(job, c, verdicts, &is_mask, error));
        for (size_t channel = 0; channel < cube->channels; channel++) {
            size_t in_cpi = channel * cube_map_cells(cube), in_batch = c * cube_cells(cube) + in_cpi;
            Map map = {stage->settings, cube, (float *)job->in[0].host + in_batch, verdicts + in_cpi, is_mask};
            detect(&map, (Cell){(int)c, (int)channel}, table, job->cpis * stage->out[CFAR_DETECTIONS]->capacity);
            if (noise)
                fill_taps(&map, noise + in_batch, (float *)job->out[CFAR_THRESHOLD].host + in_batch);
        }
    }
    qsort(TABLE_ROWS(table), table->count, sizeof(Detection), cell_compare);
    return OK;
}

const Implementation function_detector = {.method = "the caller's function",
                                          .state_size = sizeof(DetectorState),
                                          .prepare = prepare_detector,
                                          .run = run_detector};

#include "analysis/sweep.h"

#include "analysis/runner.h"
#include "analysis/theory.h"
#include "pipeline/model/noise.h"
#include "sim/random.h"
#include "sim/truth.h"
#include "stages/cfar/detection_table.h"
#include "stages/plots/plot_table.h"
#include "stages/plots/truth.h"

#include <string.h>

// Enough to know the noise's power to about 0.01 dB.
enum { NOISE_CELLS = 300000 };

// Runs the chain as far as `wanted`.
static Status run_scene(const Trials *trials, const Scene *scene, const Value *wanted, const Sink *sink, Error *error) {
    SCOPED Pool scratch = {0};
    Source *source;
    Request request = {.end = plan_stages_before(trials->plan, wanted),
                       .wanted = value_bit(wanted),
                       .side = trials->device ? SIDE_DEVICE : SIDE_HOST,
                       .one_side = !trials->device,
                       .cpis = scene->cpis};
    request.wanted |= plan_results(trials->plan, request.end);
    TRY(scene_source_on(scene, trials->device, 0, &scratch, &source, error));
    return run_recording(&(Mode){trials->plan, source, trials->plan->values}, 1, request, trials->device, NULL, sink,
                         error);
}

// Gathers a round's tables, and reports progress.
typedef struct {
    const Trials *trials;
    Sink gathering;
    size_t done; // trials, with those of earlier rounds
} Round;

static Status gather_and_report(void *context, size_t first, const Batch *batch, Error *error) {
    Round *self = context;
    TRY(self->gathering.write(self->gathering.context, first, batch, error));
    self->done += batch->cpis;
    return caller_progress(self->trials->caller, self->done, self->trials->all_trials, error);
}

// An ordered stage may give a CPI's plots with a later batch, so they are scored at the end.
static Status score_scene(const Trials *trials, const Scene *scene, size_t round, Score *score, Error *error) {
    SCOPED Pool scratch = {0};
    GatheredTables gathered = {&scratch};
    Sink sink = {gather_and_report, NULL, &(Round){trials, gathering_sink(&gathered), round * trials->trials}};
    const Value *plots = plan_newest_table(trials->plan, &plot_table);
    Truth *truth;
    TRY(NEW(truth, scene->target_count, &scratch, error));
    TRY(run_scene(trials, scene, plots, &sink, error));
    score->overflows += gathered.overflows.count;
    for (size_t cpi = 0; cpi < scene->cpis; cpi++) {
        if (overflow_has((Rows){gathered.overflows.items, gathered.overflows.count}, (int)cpi))
            continue;
        for (size_t t = 0; t < scene->target_count; t++)
            truth[t] = scene_truth(scene, cpi, t);
        score_cpi(score, &(Cpi){(int)cpi}, plots, gathered_rows(&gathered, plots), (Rows){truth, scene->target_count});
    }
    return OK;
}

Status trials_run(const Trials *trials, double snr_db, size_t round, Pool *pool, Score *score, Error *error) {
    Scene scene = *trials->scene;
    Target *targets;
    TRY(NEW(targets, scene.target_count, pool, error));
    memcpy(targets, scene.targets, scene.target_count * sizeof *targets);
    targets[0].snr_db = snr_db;
    targets[0].rcs_m2 = 0;
    scene.targets = targets;
    scene.cpis = trials->trials;
    scene.seed = (scene.seed + round) % ((size_t)1 << SEED_BITS);
    scene.restart = true;
    TRY(score_create(plan_newest_table(trials->plan, &plot_table), scene.target_count, pool, score, error));
    return score_scene(trials, &scene, round, score, error);
}

typedef struct {
    const Value *power;
    size_t channel;
    double *map; // summed over CPIs
} PowerSum;

static Status sum_batch(void *context, size_t first, const Batch *batch, Error *error) {
    (void)first;
    (void)error;
    const PowerSum *self = context;
    const Cube *cube = &self->power->cube;
    size_t cells = cube_map_cells(cube);
    for (size_t cpi = 0; cpi < batch->cpis; cpi++) {
        const float *power =
            (const float *)batch->data[self->power->index] + (cpi * cube->channels + self->channel) * cells;
        for (size_t i = 0; i < cells; i++)
            self->map[i] += power[i];
    }
    return OK;
}

// In the first channel that should show the first target.
static Status sum_power(const Trials *trials, const Scene *scene, Pool *pool, PowerSum *sum, Error *error) {
    Truth target = scene_truth(trials->scene, 0, 0);
    *sum = (PowerSum){plan_newest(trials->plan, QUANTITY_POWER)};
    while (!truth_in_channel(&sum->power->cube, (int)sum->channel, &target))
        sum->channel++;
    TRY(NEW(sum->map, cube_map_cells(&sum->power->cube), pool, error));
    return run_scene(trials, scene, sum->power, &(Sink){sum_batch, NULL, sum}, error);
}

// The plan says how the rows' noise powers compare, so all of them help to measure that of one.
static Status noise_of_row(const PowerSum *noise, size_t wanted_row, Pool *pool, double *power, Error *error) {
    const Cube *cube = &noise->power->cube;
    size_t columns = max_size(cube->whole_columns, 1);
    double complex *weights;
    double measured = 0, planned = 0, wanted = 0;
    TRY(NEW(weights, cube->cpi_pulses, pool, error));
    for (size_t row = 0; row < cube->rows.length; row++) {
        double gain = 0;
        TRY(noise_row_weights(noise->power, row, weights, error));
        for (size_t p = 0; p < cube->cpi_pulses; p++)
            gain += squared_magnitude(weights[p]);
        for (size_t column = 0; column < columns; column++)
            measured += noise->map[row * cube->columns.length + column] / (double)columns;
        planned += gain;
        wanted = row == wanted_row ? gain : wanted;
    }
    *power = wanted * measured / planned;
    return OK;
}

// The echo and the noise go through the chain apart. Both are large enough that an ADC's rounding does not count.
Status trials_gain_db(const Trials *trials, double *gain_db, Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &plan_newest(trials->plan, QUANTITY_POWER)->cube;
    Scene scene = *trials->scene;
    Target steady = scene.targets[0];
    PowerSum echo, noise;
    steady.swerling = 0;
    steady.rcs_m2 = 0;
    steady.snr_db = 60;
    scene.adc_bits = scene.adc_bits ? 16 : 0;
    scene.clutter_count = scene.point_count = scene.jammer_count = 0;
    scene.targets = &steady;
    scene.cpis = scene.target_count = 1;
    scene.noise_power = 0;
    TRY(sum_power(trials, &scene, &scratch, &echo, error));
    scene.cpis = divide_up(NOISE_CELLS, cube->rows.length * max_size(cube->whole_columns, 1));
    scene.target_count = 0;
    scene.noise_power = pow(10, steady.snr_db / 10);
    TRY(sum_power(trials, &scene, &scratch, &noise, error));

    size_t peak = 0;
    double noise_power;
    for (size_t i = 0; i < cube_map_cells(cube); i++)
        peak = echo.map[i] > echo.map[peak] ? i : peak;
    TRY(noise_of_row(&noise, peak / cube->columns.length, &scratch, &noise_power, error));
    *gain_db = decibels(echo.map[peak] / (noise_power / (double)scene.cpis));
    return isfinite(*gain_db) ? OK : FAIL(error, "targets[0]: none of its echo comes through the chain");
}

double trials_theory_pd(const Trials *trials, double cell_snr_db) {
    const Stage *detector = plan_newest_table(trials->plan, &detection_table)->producer;
    const Cfar *cfar = detector->settings;
    if (detector->type != &cfar_stage || detector->function.name || detector->in[0]->cube.noise.unknown_after ||
        (cfar->follows_stand_in && cfar_is_measured(cfar)))
        return NAN;
    return theory_pd(cfar, trials->scene->targets[0].swerling, pow(10, cell_snr_db / 10));
}

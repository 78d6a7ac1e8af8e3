#include "analysis/init/dry_run.h"

#include "analysis/init/ground.h"
#include "analysis/runner.h"
#include "analysis/waveform_trial.h"
#include "io/capture/health/health.h"
#include "stages/cfar/cfar.h"
#include "stages/plots/plot_table.h"
#include "stages/registry.h"
#include "stages/reports/reports.h"
#include "stages/sar_focus/sar_focus.h"

enum { USUAL_GUARD = 3, LEAST_TRAIN = 16, MOST_TRAIN = 256, TRAIN_PER_LOBE = 12 };
enum { MOST_PADDED_CELLS = 1 << 25 };

// Plans for the smallest window, which fits any row and is quick to calibrate.
static Status plan_roughly(const Starter *starter, Pool *pool, Chain *chain, Error *error) {
    Starter rough = *starter;
    TRY(json_hold(cJSON_Duplicate(starter->config, true), pool, &rough.config, error));
    cJSON *cfar = starter_stage(&rough, "cfar");
    if (cfar)
        cJSON_ReplaceItemViaPointer(
            json_get(rough.config, "stages"), cfar,
            cJSON_Parse("{\"type\": \"cfar\", \"guard\": 0, \"train\": 1, \"method\": \"ca\"}"));
    return chain_open(rough.config, "", starter->origin, &stage_registry, pool, chain, error);
}

// Cells within a main lobe share their noise, so the window grows with the lobe to keep about 16 independent cells on
// each side. Where it can, it stays within a third of the row.
static void propose_window(cJSON *cfar, const Stage *stage) {
    double lobe = stage ? cfar_least_guard(stage->settings, false) : 0;
    double columns = stage ? (double)stage->in[0]->cube.columns.length : INFINITY;
    if (cJSON_IsArray(json_get(cfar, "guard")) || cJSON_IsArray(json_get(cfar, "train")))
        return;
    if (!json_get(cfar, "guard"))
        cJSON_AddNumberToObject(cfar, "guard", fmax(USUAL_GUARD, lobe));
    double room = floor((columns - 1) / 2) - cJSON_GetNumberValue(json_get(cfar, "guard"));
    double train = fmax(LEAST_TRAIN, fmin(fmin(TRAIN_PER_LOBE * lobe, MOST_TRAIN), floor(columns / 6)));
    if (!json_get(cfar, "train"))
        cJSON_AddNumberToObject(cfar, "train", fmax(1, fmin(train, room)));
}

// Room for an aperture keeps one end of the strip from showing at the other.
static void propose_fft_size(cJSON *focus, const Stage *stage) {
    const Cube *image = &stage->out[0]->cube;
    size_t least = image->rows.length + image->strip.partial_rows;
    bool is_affordable = least <= 2 * image->rows.length || least * image->columns.length <= MOST_PADDED_CELLS;
    if (!json_get(focus, "fft_size") && !image->strip.in_blocks && is_affordable &&
        ((const SarFocus *)stage->settings)->fft_size < least)
        cJSON_AddNumberToObject(focus, "fft_size", (double)power_of_two(least));
}

void propose_from_plan(Starter *starter) {
    SCOPED Pool scratch = {0};
    Chain chain;
    Error ignored; // trying the chain meets it again
    cJSON *cfar = starter_stage(starter, "cfar"), *focus = starter_stage(starter, "sar_focus");
    const Plan *plan =
        (cfar || focus) && plan_roughly(starter, &scratch, &chain, &ignored) == OK ? chain.modes->plan : NULL;
    starter->largest_cube = plan ? plan_largest_cube(plan) : 0;
    if (cfar)
        propose_window(cfar, plan_stage_of(plan, &cfar_stage));
    if (plan_stage_of(plan, &cfar_stage) && starter->ending.map && starter->largest_cube <= MOST_TRIED_CELLS)
        propose_doppler_sidelobes(starter, chain.modes, plan_stage_of(plan, &cfar_stage)->in[0]);
    if (plan_stage_of(plan, &sar_focus_stage))
        propose_fft_size(focus, plan_stage_of(plan, &sar_focus_stage));
}

// Nothing in the samples tells a beat from its mirror image, but most scenes have their strongest echoes near.
static void check_beats(Starter *starter, const Value *value, Rows plots) {
    const Plot *plot = plots.rows;
    for (size_t p = 0; p < plots.count; p++)
        if (plot[p].cell.range_bin > 1 && 2 * (size_t)plot[p].cell.range_bin < value->cube.columns.length)
            return;
    if (!plots.count || 2 * (size_t)plot[plots.count - 1].cell.range_bin <= value->cube.columns.length)
        return;
    starter->is_unchecked = true;
    error_append(&starter->notes, "Its echoes all lie in the far half of the ranges, as near ones do when they are "
                                  "mirrored. If they should be near, change radar.sweep or input.conjugate.\n");
}

static Status run_first_cpi(Starter *starter, const Chain *chain, const Mode *mode, Error *error) {
    SCOPED Pool scratch = {0};
    const Plan *plan = mode->plan;
    const Value *plots = plan_batch_table(plan, &plot_table);
    Runner runner;
    if (!plots || plan_largest_cube(plan) > MOST_TRIED_CELLS)
        return OK;
    Request request = {0, plan_first_ordered(plan), value_bit(plots), .side = SIDE_HOST, .cpis = 1, .batch_cpis = 1};
    TRY(runner_create(plan, request, NULL, &scratch, &runner, error));
    TRY(runner_read(&runner, mode->start, mode->source, 0, error));
    Rows rows = table_rows(runner.batch.data[plots->index]);
    error_append(&starter->notes, chain->mode_count > 1 ? "The first CPI of %zu pulses at %g Hz" : "The first CPI",
                 mode->source->cube.cpi_pulses, plan->radar.prf_hz);
    error_append(&starter->notes, " gives %zu plot%s.\n", rows.count, plural(rows.count));
    if (starter->kind == STARTER_DECHIRPED && mode == chain->modes && !mode->source->cube.real_samples)
        check_beats(starter, plots, rows);
    return OK;
}

static void check_folds(Starter *starter, const Chain *chain) {
    const Stage *stage = plan_stage_of(chain->modes->plan, &reports_stage);
    if (!stage)
        return;
    const Reports *reports = stage->settings;
    Prfs prfs = {0};
    for (size_t m = 0; m < chain->mode_count; m++)
        prfs_place(&prfs, chain->modes[m].plan->radar.prf_hz);
    if (prfs.count == 2 && !starter->ending.map && !reports->is_dechirped && isnan(reports->max_range_m))
        error_append(
            &starter->notes,
            "Two PRFs unfold range over two pulse intervals. If echoes come from farther, give reports.max_range_m.\n");
    double fold_mps = reports_common_fold_mps(reports, &prfs), clear_mps = fold_mps - reports->max_range_rate_mps;
    if (isinf(fold_mps))
        return;
    error_append(&starter->notes, "%s every %.4g m/s, so ",
                 prfs.count > 1 ? "Its PRFs fold alike" : "Its one PRF folds", fold_mps);
    error_append(&starter->notes,
                 clear_mps > 0 ? "range rates over %.3g m/s may be NaN" : "most range rates will be NaN", clear_mps);
    error_append(&starter->notes, ". If no target is faster, lower reports.max_range_rate_mps to %.3g.\n",
                 0.49 * fold_mps);
}

// What several modes warn of is said once.
static Status add_stage_warnings(const Plan *plan, Pool *pool, Vector *warnings, Error *error) {
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        const char *line;
        bool is_new = *stage->warning != 0;
        TRY(pool_printf(pool, &line, error, "%s: %s", stage->name, stage->warning));
        for (size_t w = 0; w < warnings->count; w++)
            is_new &= strcmp(line, ((const char **)warnings->items)[w]) != 0;
        TRY(vector_append(warnings, (const void *)&line, is_new, sizeof line, pool, error));
    }
    return OK;
}

Status try_chain(Starter *starter, const char *label, Pool *pool, Vector *warnings, Error *error) {
    Chain chain;
    TRY(chain_open(starter->config, label, starter->origin, &stage_registry, pool, &chain, error));
    const Mode *end = chain.modes + chain.mode_count;
    Vector of_opening = {0}; // such as that --set overrules the file, which is no fault
    chain.whole->leftover_pulses = chain.whole->leftover_samples = 0;
    TRY(source_warnings(chain.whole, pool, &of_opening, error));
    for (const Mode *mode = chain.modes; mode < end; mode++) {
        TRY(add_stage_warnings(mode->plan, pool, warnings, error));
        TRY(source_survey(mode->source, error));
    }
    TRY(source_warnings(chain.whole, pool, warnings, error));
    check_folds(starter, &chain);
    bool may_overrule = cJSON_GetArraySize(json_get(starter->config, "radar")) > 0;
    starter->has_faults = warnings->count > (may_overrule ? of_opening.count : 0);
    for (const Mode *mode = chain.modes; mode < end && !*starter->obstacles.message; mode++)
        TRY(run_first_cpi(starter, &chain, mode, error));
    return OK;
}

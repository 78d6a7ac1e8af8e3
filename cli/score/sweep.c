#include "cli/score/sweep.h"

#include "cli/common/overwriting.h"
#include "cli/common/print.h"
#include "cli/common/setup.h"
#include "cli/score/curves.h"
#include "config/load.h"
#include "config/sweep_settings.h"

#include <stdlib.h>

static Status parse_levels(const char *text, Pool *pool, List *levels, Error *error) {
    double numbers[3];
    for (size_t n = 0; n < 3; n++) {
        char *end;
        numbers[n] = strtod(text, &end);
        if (end == text || *end != (n < 2 ? ',' : '\0') || !(fabs(numbers[n]) <= MOST_LEVEL_DB))
            return FAIL(error, "expected FROM,TO,STEP, as in 8,20,1, each within %d dB", MOST_LEVEL_DB);
        text = end + 1;
    }
    double steps = floor((numbers[1] - numbers[0]) / numbers[2] + 1e-9);
    if (!(numbers[2] > 0 && steps >= 0 && steps < MOST_LEVELS))
        return FAIL(error, "expected 1 to %d rising levels", MOST_LEVELS);
    levels->count = (size_t)steps + 1;
    TRY(NEW(levels->items, levels->count, pool, error));
    for (size_t n = 0; n < levels->count; n++)
        levels->items[n] = numbers[0] + (double)n * numbers[2];
    return OK;
}

static Status plan_chain(const Caller *caller, SweepRequest request, Pool *pool, PdSweep **sweep, Error *error) {
    cJSON *chain, *scene;
    Vector files = {0};
    TRY(config_read(request.scene_label, pool, &scene, error));
    TRY(config_read(request.chain_label, pool, &chain, error));
    TRY(sweep_override(chain, scene, (const char *const *)shared.settings.items, shared.settings.count, error));
    TRY_AT(config_load_coefficients(chain, request.chain_label, caller->registry, pool, &files, error), error,
           "%s: ", request.chain_label);
    TRY(guard_note_inputs(&command_files, (const char *const *)files.items, files.count, error));
    request.chain = chain;
    request.scene = scene;
    return sweep_plan(caller, &request, pool, sweep, error);
}

// Rows are printed as they come, unless they go to `json`.
static Status measure(PdSweep *sweep, cJSON *json, Error *error) {
    bool has_modes = sweep->mode_count > 1;
    if (!json)
        printf("cell_snr_db sample_snr_db      pd theory_pd false_plots%s\n", has_modes ? "    prf_hz pulses" : "");
    for (size_t r = 0; r < sweep->row_count; r++) {
        const SweepRow *row = &sweep->rows[r];
        TRY(sweep_measure_row(sweep, r, error));
        if (json)
            continue;
        printf("%11.2f %13.2f %7.4f %9.4f %11zu", row->cell_snr_db, row->sample_snr_db, row->pd, row->theory_pd,
               row->false_plots);
        printf(has_modes ? " %9.7g %6zu\n" : "\n", row->prf_hz, row->pulses);
        fflush(stdout);
    }
    if (json)
        sweep_add_json(json, sweep, sweep->request.chain_label);
    return OK;
}

static Status measure_all(PdSweep *const *sweeps, size_t count, bool as_json, Pool *pool, Error *error) {
    const PdSweep *first = sweeps[0];
    Device *device;
    cJSON *json = NULL;
    TRY(caller_backend(first->caller, pool, &device, error));
    if (as_json)
        TRY(json_hold(cJSON_CreateArray(), pool, &json, error));
    for (size_t s = 0; s < count; s++) {
        TRY(sweep_measure_gains(sweeps[s], device, error));
        if (count > 1 && !json)
            printf("%s%s\n", s ? "\n" : "", sweeps[s]->request.chain_label);
        TRY(measure(sweeps[s], json, error));
    }
    if (json)
        TRY(print_json(json, error));
    fprintf(stderr, "%zu CPIs at each of %zu levels%s, on %s\n", first->request.trials, first->request.levels_db.count,
            first->mode_count > 1 ? " in each mode" : "", backend_name(device));
    return OK;
}

static Status plan_all(const Call *call, const Caller *caller, const SweepOptions *options, PdSweep **sweeps,
                       Error *error) {
    SweepRequest request = {.scene_label = call->operands[call->operand_count - 1],
                            .trials = options->trials == UNSET ? USUAL_TRIALS : options->trials};
    if (request.trials < 1 || request.trials > MOST_TRIALS)
        return FAIL(error, "--trials: expected 1 to %d", MOST_TRIALS);
    TRY_AT(parse_levels(options->levels, call->pool, &request.levels_db, error), error,
           "--sweep %s: ", options->levels);
    for (size_t c = 0; c + 1 < call->operand_count; c++) {
        request.chain_label = call->operands[c];
        TRY(plan_chain(caller, request, call->pool, &sweeps[c], error));
    }
    return OK;
}

Status score_sweep(const Call *call, const SweepOptions *options, Error *error) {
    const char *const *overlays = (const char *const *)options->overlays.items;
    size_t chains = call->operand_count ? call->operand_count - 1 : 0;
    Caller caller;
    PdSweep **sweeps;
    Vector saved = {0};
    TRY(setup_caller(&caller, error));
    TRY(NEW(sweeps, chains, call->pool, error));
    if (chains)
        TRY(plan_all(call, &caller, options, sweeps, error));
    TRY(guard_note_inputs(&command_files, overlays, options->overlays.count, error));
    for (size_t o = 0; o < options->overlays.count; o++)
        TRY(curves_load(overlays[o], call->pool, &saved, error));
    TRY(claim_picture(options->picture, error));
    if (chains)
        TRY(measure_all(sweeps, chains, options->json, call->pool, error));
    return options->picture ? curves_draw(sweeps, chains, saved, options->picture, error) : OK;
}

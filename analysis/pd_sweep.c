#include "analysis/pd_sweep.h"

#include "config/scene.h"
#include "sim/random.h"
#include "sim/timeline.h"
#include "sim/truth.h"
#include "stages/plots/plot_table.h"

enum { BACKGROUND_CPIS = 1000 };

static Status read_scene(const cJSON *config, Pool *pool, Scene *scene, Error *error) {
    TRY(scene_parse(config, pool, scene, error));
    if (!scene->target_count || scene->noise_power == 0)
        return FAIL(error, "a sweep over SNR needs a target and noise");
    if (scene_has_passes(scene))
        return FAIL(error, "a sweep needs a target that stays in the beam, and this beam turns past it; leave out "
                           "radar.scan_s, and point radar.start_azimuth_deg at the target");
    scene->cpis = 1; // the trials take their place
    return OK;
}

// A cycle in the chain could be matched with the scene's only by place, so it must be the same.
static Status adapt_chain(const PdSweep *self, const Scene *scene, Pool *pool, cJSON **config, Error *error) {
    const char *label = self->request.chain_label;
    cJSON *attributes;
    TRY(json_hold(cJSON_Duplicate(self->request.chain, true), pool, config, error));
    if (json_get(*config, "input"))
        warnings_printf(self->caller->warnings,
                        "%s: a sweep reads no capture, so `input` is ignored and CPIs are the scene's", label);
    cJSON_DeleteItemFromObjectCaseSensitive(*config, "input");
    TRY(scene_attributes(scene, pool, &attributes, error));
    cJSON *radar = json_get(*config, "radar"), *prf = json_get(radar, "prf_hz");
    if (!prf || (cJSON_GetArraySize(prf) < 2 && !scene->radar.prf_cycle_hz.count))
        return OK;
    if (!cJSON_Compare(prf, json_get(attributes, "prf_hz"), true))
        return FAIL(error, "%s: radar.prf_hz is not the scene's, and one of them is a cycle; leave it out", label);
    cJSON_DeleteItemFromObjectCaseSensitive(radar, "prf_hz");
    return OK;
}

// A detector that measures its scale does so on the scene without the swept target, and on noise that no trial has.
static Status measure_background(cJSON *config, const Registry *registry, const Scene *scene, const size_t shape[3],
                                 Error *error) {
    SCOPED Pool scratch = {0};
    Scene background = *scene;
    Chain chain;
    TRY(chain_plan_unmeasured(config, registry, scene_cube(scene).element, shape, &scratch, &chain, error));
    if (!background_is_missing(chain_planned(&chain)))
        return OK;
    background.targets++;
    background.target_count--;
    background.cpis = BACKGROUND_CPIS;
    background.restart = true;
    background.seed = (scene->seed + (size_t)MOST_LEVELS * MAX_MODES) % ((size_t)1 << SEED_BITS);
    TRY(scene_source(&background, &scratch, &chain.modes->source, error));
    return background_measure(chain_planned(&chain), config, error);
}

// The scene's radar stands in for a capture's attributes, so the chain's own values win.
static Status plan_for_scene(const cJSON *given, const Registry *registry, const Scene *scene, Pool *pool,
                             const Plan **plan, Error *error) {
    cJSON *config, *attributes;
    Chain chain;
    size_t shape[] = {scene_channels(scene), scene->pulses, scene->samples};
    TRY(json_hold(cJSON_Duplicate(given, true), pool, &config, error));
    TRY(scene_attributes(scene, pool, &attributes, error));
    cJSON *radar = json_get(config, "radar") ? json_get(config, "radar") : cJSON_AddObjectToObject(config, "radar");
    for (const cJSON *item = attributes->child; item && cJSON_IsObject(radar); item = item->next)
        if (!json_get(radar, item->string))
            json_set(radar, item->string, cJSON_Duplicate(item, true));
    cJSON *input = cJSON_AddObjectToObject(config, "input");
    cJSON_AddBoolToObject(input, "real", scene->real);
    cJSON_AddNumberToObject(input, "transmitters", (double)scene_transmitters(scene));
    TRY(measure_background(config, registry, scene, shape, error));
    TRY(chain_plan(config, registry, scene_cube(scene).element, shape, pool, &chain, error));
    *plan = chain.modes->plan;
    return plan_newest_table(*plan, &plot_table) ? OK : FAIL(error, "has no plots stage to score");
}

// What to say first of a mode, which is nothing if it is the only one.
static Error mode_heading(const PdSweep *sweep, const ModeSweep *mode) {
    Error words = {""};
    if (sweep->mode_count > 1)
        error_set(&words, "CPIs of %zu pulses at %g Hz: ", mode->scene.pulses, mode->scene.radar.prf_hz);
    return words;
}

Status sweep_plan(const Caller *caller, const SweepRequest *request, Pool *pool, PdSweep **sweep, Error *error) {
    Scene scene;
    SceneModes modes;
    cJSON *config;
    TRY(NEW(*sweep, 1, pool, error));
    PdSweep *self = *sweep;
    self->caller = caller;
    self->request = *request;
    TRY_AT(read_scene(request->scene, pool, &scene, error), error, "%s: ", request->scene_label);
    TRY(adapt_chain(self, &scene, pool, &config, error));
    TRY(scene_modes(&scene, pool, &modes, error));
    self->mode_count = modes.count;
    self->row_count = modes.count * request->levels_db.count;
    for (size_t m = 0; m < modes.count; m++) {
        ModeSweep *mode = &self->modes[m];
        *mode = (ModeSweep){scene, {.scene = &mode->scene, .trials = request->trials, .caller = caller}};
        mode->trials.all_trials = self->row_count * request->trials;
        mode->scene.radar = radar_in_mode(&scene.radar, modes.items[m].radar.prf_hz);
        mode->scene.pulses = modes.items[m].pulses;
        mode->scene.pulse_cycle = (List){0};
        TRY_AT(plan_for_scene(config, caller->registry, &mode->scene, pool, &mode->trials.plan, error), error, "%s: %s",
               request->chain_label, mode_heading(self, mode).message);
    }
    return NEW(self->rows, self->row_count, pool, error);
}

Status sweep_measure_gains(PdSweep *sweep, Device *device, Error *error) {
    for (ModeSweep *mode = sweep->modes; mode < sweep->modes + sweep->mode_count; mode++) {
        mode->trials.device = device;
        TRY_AT(trials_gain_db(&mode->trials, &mode->gain_db, error), error, "%s: %s", sweep->request.scene_label,
               mode_heading(sweep, mode).message);
    }
    return OK;
}

Status sweep_measure_row(PdSweep *sweep, size_t index, Error *error) {
    SCOPED Pool scratch = {0};
    List levels = sweep->request.levels_db;
    const ModeSweep *mode = &sweep->modes[index / levels.count];
    double cell_db = levels.items[index % levels.count], sample_db = cell_db - mode->gain_db;
    Score score;
    TRY(trials_run(&mode->trials, sample_db, index, &scratch, &score, error));
    if (score.overflows)
        warnings_printf(sweep->caller->warnings,
                        "%sat %g dB, %zu of %zu CPIs have more than max_detections, and are not scored",
                        mode_heading(sweep, mode).message, cell_db, score.overflows, mode->trials.trials);
    sweep->rows[index] = (SweepRow){.cell_snr_db = cell_db,
                                    .sample_snr_db = sample_db,
                                    .pd = score_pd(&score.targets[0]),
                                    .theory_pd = trials_theory_pd(&mode->trials, cell_db),
                                    .false_plots = score.false_plots,
                                    .trials = mode->trials.trials - score.overflows,
                                    .prf_hz = mode->scene.radar.prf_hz,
                                    .pulses = mode->scene.pulses};
    return OK;
}

void sweep_add_json(cJSON *list, const PdSweep *sweep, const char *name) {
    for (const SweepRow *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        cJSON *json = json_append_object(list);
        cJSON_AddStringToObject(json, "curve", name);
        cJSON_AddNumberToObject(json, "cell_snr_db", row->cell_snr_db);
        cJSON_AddNumberToObject(json, "sample_snr_db", row->sample_snr_db);
        cJSON_AddNumberToObject(json, "pd", row->pd);
        cJSON_AddNumberToObject(json, "theory_pd", row->theory_pd);
        cJSON_AddNumberToObject(json, "false_plots", (double)row->false_plots);
        cJSON_AddNumberToObject(json, "trials", (double)row->trials);
        cJSON_AddNumberToObject(json, "prf_hz", row->prf_hz);
        cJSON_AddNumberToObject(json, "pulses", (double)row->pulses);
    }
}

#include "analysis/init/calibration.h"

#include "analysis/init/dry_run.h"
#include "analysis/waveform_trial.h"
#include "stages/cfar/cfar.h"
#include "stages/registry.h"

#define NOTABLE_RISE_DB 1.0 // about ten times the false alarms, at a pfa of 1e-6

// The detector of the mode whose scale the background raises most, or NULL if it cannot be measured.
static const Stage *measure(const Starter *starter, Pool *pool) {
    Starter trial = *starter;
    Chain chain;
    Error ignored; // trying the chain meets any fault of the config again
    const Stage *worst = NULL;
    if (json_hold(cJSON_Duplicate(starter->config, true), pool, &trial.config, &ignored) != OK)
        return NULL;
    cJSON_AddStringToObject(starter_stage(&trial, "cfar"), "calibration", "measured");
    if (chain_open(trial.config, "", starter->origin, &stage_registry, pool, &chain, &ignored) != OK)
        return NULL;
    for (const Mode *mode = chain.modes; mode < chain.modes + chain.mode_count; mode++) {
        const Stage *stage = plan_stage_of(mode->plan, &cfar_stage);
        if (!worst || ((const Cfar *)stage->settings)->most_rise_db > ((const Cfar *)worst->settings)->most_rise_db)
            worst = stage;
    }
    return worst;
}

void propose_calibration(Starter *starter) {
    SCOPED Pool scratch = {0};
    cJSON *settings = starter_stage(starter, "cfar");
    if (!settings || json_get(settings, "calibration") || json_get(settings, "scale") || *starter->obstacles.message ||
        starter->largest_cube > MOST_TRIED_CELLS)
        return;
    if (starter->ending
            .map) // which deals with each spike where it lies, and leaves the rest of the row its sensitivity
        return;
    const Stage *stage = measure(starter, &scratch);
    const Cfar *cfar = stage ? stage->settings : NULL;
    if (!cfar || cfar->most_rise_db < NOTABLE_RISE_DB)
        return;
    error_append(&starter->notes, "Its background has a longer tail than noise in %zu of %zu %ss", cfar->measured_rows,
                 stage->in[0]->cube.rows.length, axis_cell_name(&stage->in[0]->cube.rows));
    if (!cfar_can_extrapolate(cfar)) {
        error_append(&starter->notes, ", so expect more false alarms than cfar.pfa. It is too short to measure "
                                      "that tail; with more of it, set cfar.calibration to \"measured\".\n");
        return;
    }
    cJSON_AddStringToObject(settings, "calibration", "measured");
    error_append(&starter->notes,
                 ", where cfar.pfa takes a threshold up to %.1f dB higher, so cfar.calibration is \"measured\".\n",
                 cfar->most_rise_db);
}

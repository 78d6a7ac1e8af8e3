#include "analysis/init/init.h"

#include "analysis/init/axes.h"
#include "analysis/init/calibration.h"
#include "analysis/init/carrier.h"
#include "analysis/init/dry_run.h"
#include "analysis/init/echoes.h"
#include "analysis/init/form.h"
#include "analysis/init/jammer.h"
#include "analysis/init/leakage.h"
#include "stages/ddc/ddc.h"

// Each step looks at the samples, and then edits the config or adds to the notes or the obstacles. It sees the edits of
// those before it.
static Status learn_from_samples(Starter *starter, Error *error) {
    TRY(propose_from_echoes(starter, error));
    propose_from_leakage(starter);
    propose_from_plan(starter);
    propose_calibration(starter);
    return OK;
}

// `setting` may be NULL.
static Status redraft(const InitRequest *request, const char *setting, Vector *settings, Pool *pool, Starter *starter,
                      Error *error) {
    if (!setting)
        return OK;
    TRY(vector_append(settings, (const void *)&setting, 1, sizeof setting, pool, error));
    return starter_create(request->origin, settings->items, settings->count, request->is_dechirped, pool, starter,
                          error);
}

// What the data shows of the axes, an IF or a jammer changes what else is proposed, so the config is then begun again.
static Status draft_config(const InitRequest *request, Pool *pool, Starter *starter, Error *error) {
    Vector settings = {0};
    AxesFinding axes;
    CarrierFinding carrier;
    JammerFinding jammer;
    Error form_notes = {""}, form_obstacles = {""};
    TRY(vector_append(&settings, request->settings.items, request->settings.count, sizeof(char *), pool, error));
    TRY(find_form(request->origin, &settings, pool, &form_notes, &form_obstacles, error));
    TRY(starter_create(request->origin, settings.items, settings.count, request->is_dechirped, pool, starter, error));
    TRY(find_axes(starter, pool, &axes, error));
    TRY(redraft(request, axes.setting, &settings, pool, starter, error));
    TRY(find_carrier(starter, pool, &carrier, error));
    for (size_t s = 0; s < COUNT(carrier.settings); s++)
        TRY(redraft(request, carrier.settings[s], &settings, pool, starter, error));
    TRY(find_jammer(starter, pool, &jammer, error));
    TRY(redraft(request, jammer.setting, &settings, pool, starter, error));
    error_append(&starter->notes, "%s%s%s%s", form_notes.message, axes.note.message, carrier.note.message,
                 jammer.note.message);
    starter->is_unchecked = carrier.is_unchecked;
    error_append(&starter->obstacles, "%s", form_obstacles.message);
    return OK;
}

static bool has_null(const cJSON *json) {
    for (const cJSON *item = json->child; item; item = item->next)
        if (has_null(item))
            return true;
    return cJSON_IsNull(json);
}

static Status list_needs(Proposal *self, const char *section, const Param *params, Pool *pool, Error *error) {
    const cJSON *stage = starter_stage(&self->starter, section);
    for (const Param *param = params; param->name; param++)
        if (cJSON_IsNull(json_get(stage ? stage : json_get(self->starter.config, section), param->name)))
            TRY(vector_append(&self->needs, &(InitNeed){section, param}, 1, sizeof(InitNeed), pool, error));
    return OK;
}

static InitVerdict judge(Proposal *self, const char *label, Pool *pool, Error *failure) {
    Starter *starter = &self->starter;
    if (has_null(starter->config))
        return INIT_INCOMPLETE;
    if (try_chain(starter, label, pool, &self->warnings, failure) != OK)
        return INIT_FAILS;
    if (*starter->obstacles.message)
        return INIT_WRONG;
    if (starter->has_faults)
        return INIT_WARNS;
    if (starter->is_centroid_ambiguous)
        return INIT_AMBIGUOUS;
    return starter->is_unchecked ? INIT_UNCHECKED : INIT_READY;
}

Status init_propose(const InitRequest *request, Pool *pool, Proposal *proposal, Error *error) {
    static const char *const outlooks[] = {
        [INIT_INCOMPLETE] = "It still needs these, which are null in it:",
        [INIT_FAILS] = "It does not run yet: ",
        [INIT_WRONG] = "It runs, but its results will be wrong until this is mended:",
        [INIT_WARNS] = "It runs, but with warnings.",
        [INIT_AMBIGUOUS] = "It runs, and its image is sharp if the centroid has the right number of PRFs.",
        [INIT_UNCHECKED] = "It is ready for `radarchain run`, if the radar's values are right.",
        [INIT_READY] = "It is ready for `radarchain run`."};
    Error failure = {""};
    *proposal = (Proposal){0};
    TRY(draft_config(request, pool, &proposal->starter, error));
    TRY(learn_from_samples(&proposal->starter, error));
    TRY(list_needs(proposal, "radar", radar_params, pool, error));
    TRY(list_needs(proposal, "input", input_params, pool, error));
    TRY(list_needs(proposal, ddc_stage.name, ddc_stage.params, pool, error));
    proposal->verdict = judge(proposal, request->label, pool, &failure);
    error_set(&proposal->outlook, "%s%s", outlooks[proposal->verdict],
              proposal->verdict == INIT_FAILS ? failure.message : "");
    return OK;
}

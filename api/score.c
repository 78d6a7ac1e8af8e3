#include "analysis/pd_sweep.h"
#include "analysis/score_json.h"
#include "api/kept_result.h"
#include "api/tool.h"
#include "config/sweep_settings.h"

#include <float.h>

typedef struct {
    const rc_result *result;
    size_t from_scan, channel;
    List cover_m;
    double cutoff_m;
    bool plots;
} ScoreCall;

static const Param score_params[] = {
    {FIELD(ScoreCall, from_scan, COUNT), .max = INT32_MAX},
    {FIELD(ScoreCall, channel, COUNT), .max = INT32_MAX},
    {FIELD(ScoreCall, cover_m, REAL), .min = -DBL_MAX, .max = DBL_MAX, .list_max = 2},
    {FIELD(ScoreCall, cutoff_m, REAL), .max = DBL_MAX},
    {FIELD(ScoreCall, plots, FLAG)},
    {0},
};

static Status score(Tool *self, void *arguments, Error *error) {
    const ScoreCall *call = arguments;
    List cover = call->cover_m;
    ScoreOptions options = {call->from_scan, call->channel, {NAN, NAN}, call->cutoff_m, call->plots};
    const Result *result;
    ResultScore found;
    if (cover.count && !(cover.count == 2 && cover.items[0] < cover.items[1]))
        return FAIL(error, "options.cover_m: expected two ranges, the nearer first");
    for (size_t end = 0; end < cover.count; end++)
        options.cover_m[end] = cover.items[end];
    TRY(tool_result(self, call->result, "the result", &result, error));
    TRY(score_result(result, &options, &self->pool, &found, error));
    return score_json(&found, &self->pool, &self->answer, error);
}

char *rc_score(const rc_result *result, const char *options) {
    return tool_call(&(ToolType){score_params, NULL, score}, options, NULL, &(ScoreCall){result});
}

typedef struct {
    const char *config, *scene, *name;
    List snr_db;
    size_t trials;
} SweepCall;

static const Param sweep_params[] = {
    {FIELD(SweepCall, snr_db, REAL), .required = true, .min = -MOST_LEVEL_DB, .max = MOST_LEVEL_DB,
     .list_max = MOST_LEVELS, .or_single = true},
    {FIELD(SweepCall, trials, COUNT), .min = 1, .max = MOST_TRIALS},
    {FIELD(SweepCall, name, TEXT)},
    {0},
};

static Status sweep(Tool *self, void *arguments, Error *error) {
    const SweepCall *call = arguments;
    const char *label = call->name ? call->name : tool_label(self, "config");
    cJSON *chain, *scene;
    PdSweep *planned;
    Device *device;
    for (size_t l = 1; l < call->snr_db.count; l++)
        if (call->snr_db.items[l] <= call->snr_db.items[l - 1])
            return FAIL(error, "options.snr_db: expected rising levels");
    TRY(tool_parse(self, call->config, label, &chain, error));
    TRY(tool_parse(self, call->scene, "scene", &scene, error));
    TRY(sweep_override(chain, scene, (const char *const *)self->settings.items, self->settings.count, error));
    TRY(tool_load_files(self, chain, label, error));
    size_t trials = call->trials == UNSET ? USUAL_TRIALS : call->trials;
    TRY(sweep_plan(&self->caller, &(SweepRequest){chain, scene, label, "scene", call->snr_db, trials}, &self->pool,
                   &planned, error));
    TRY(caller_backend(&self->caller, &self->pool, &device, error));
    TRY(sweep_measure_gains(planned, device, error));
    for (size_t r = 0; r < planned->row_count; r++)
        TRY(sweep_measure_row(planned, r, error));
    TRY(json_hold(cJSON_CreateObject(), &self->pool, &self->answer, error));
    sweep_add_json(cJSON_AddArrayToObject(self->answer, "rows"), planned, label);
    return OK;
}

char *rc_sweep(const char *config, const char *scene, const char *options, const rc_watcher *watcher) {
    static const char *const shared[] = {"set", "backend", "device", "config_file", NULL};
    return tool_call(&(ToolType){sweep_params, shared, sweep}, options, watcher, &(SweepCall){config, scene});
}

#include "analysis/compare.h"

#include "api/kept_result.h"
#include "api/tool.h"

#include <float.h>

typedef struct {
    double tolerance, borderline;
    const char *config;
    const rc_input *input;
    const rc_result *results[VERSIONS];
} CompareCall;

static const Param params[] = {
    {FIELD(CompareCall, tolerance, REAL), .max = DBL_MAX},
    {FIELD(CompareCall, borderline, REAL), .max = DBL_MAX},
    {0},
};

static Tolerances tolerances_of(const CompareCall *call) {
    return (Tolerances){isnan(call->tolerance) ? DEFAULT_RMS_TOLERANCE : call->tolerance,
                        isnan(call->borderline) ? DEFAULT_BORDERLINE_TOLERANCE : call->borderline};
}

static Status compare_sides(Tool *self, void *arguments, Error *error) {
    const CompareCall *call = arguments;
    const RunOptions *options = &self->caller.options;
    ChainInput input;
    cJSON *config;
    Chain chain;
    Device *device;
    Comparison comparison;
    TRY(tool_input(self, call->input, &input, error));
    TRY(tool_config(self, call->config, input.label, &config, error));
    TRY(caller_open_chain(&self->caller, config, &input, &self->pool, &chain, error));
    TRY(caller_any_device(&self->caller, &self->pool, &device, error));
    TRY(compare_chain(chain.modes, chain.mode_count, device, options->no_fuse, options->memory_cap, tolerances_of(call),
                      &self->pool, &comparison, error));
    warnings_add_input(&self->warnings, chain.whole);
    return comparison_json(&comparison, &self->pool, &self->answer, error);
}

char *rc_compare(const char *config, const rc_input *input, const char *options, const rc_watcher *watcher) {
    static const char *const shared[] = {"set", "from", "device", "no_fuse", "memory", "config_file", NULL};
    return tool_call(&(ToolType){params, shared, compare_sides}, options, watcher,
                     &(CompareCall){.config = config, .input = input});
}

static Status compare_two(Tool *self, void *arguments, Error *error) {
    static const char *const names[] = {[TESTED] = "the tested result", [REFERENCE] = "the reference"};
    const CompareCall *call = arguments;
    const Result *results[VERSIONS];
    Comparison comparison;
    for (int v = 0; v < VERSIONS; v++)
        TRY(tool_result(self, call->results[v], names[v], &results[v], error));
    TRY(compare_results(results, tolerances_of(call), &self->pool, &comparison, error));
    return comparison_json(&comparison, &self->pool, &self->answer, error);
}

char *rc_compare_results(const rc_result *tested, const rc_result *reference, const char *options) {
    return tool_call(&(ToolType){params, NULL, compare_two}, options, NULL,
                     &(CompareCall){.results = {[TESTED] = tested, [REFERENCE] = reference}});
}

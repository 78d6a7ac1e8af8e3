#include "analysis/init/init.h"

#include "api/tool.h"

typedef struct {
    const rc_input *input;
    bool fmcw;
} InitCall;

static Status init(Tool *self, void *arguments, Error *error);

static const Param params[] = {{FIELD(InitCall, fmcw, FLAG)}, {0}};
static const ToolType init_tool = {params, (const char *const[]){"set", NULL}, init};

static Status add_needs(cJSON *list, const Proposal *proposal, Pool *pool, Error *error) {
    const InitNeed *needs = proposal->needs.items;
    for (size_t n = 0; n < proposal->needs.count; n++) {
        const char *key;
        cJSON *need = json_append_object(list);
        TRY(pool_printf(pool, &key, error, "%s.%s", needs[n].section, needs[n].param->name));
        cJSON_AddStringToObject(need, "key", key);
        cJSON_AddStringToObject(need, "meaning", needs[n].param->help);
    }
    return OK;
}

static Status init(Tool *self, void *arguments, Error *error) {
    static const char *const verdicts[] = {[INIT_INCOMPLETE] = "incomplete",
                                           [INIT_FAILS] = "fails",
                                           [INIT_WRONG] = "wrong",
                                           [INIT_WARNS] = "warns",
                                           [INIT_AMBIGUOUS] = "ambiguous",
                                           [INIT_UNCHECKED] = "unchecked",
                                           [INIT_READY] = "ready"};
    const InitCall *call = arguments;
    ChainInput input;
    Proposal proposal;
    Starter *starter = &proposal.starter;
    TRY(tool_input(self, call->input, &input, error));
    if (input.count > 1)
        return FAIL(error, "input: a config is proposed from one file");
    Origin origin = {input.store ? ARRAY_NAME : input.paths[0], input.store};
    TRY(init_propose(&(InitRequest){origin, input.label, self->settings, call->fmcw}, &self->pool, &proposal, error));
    for (size_t w = 0; w < proposal.warnings.count; w++)
        warnings_add(&self->warnings, ((const char **)proposal.warnings.items)[w]);
    tool_respell(&init_tool, starter->notes.message);
    tool_respell(&init_tool, starter->obstacles.message);
    TRY(json_hold(cJSON_CreateObject(), &self->pool, &self->answer, error));
    json_set(self->answer, "config", cJSON_Duplicate(starter->config, true));
    cJSON_AddStringToObject(self->answer, "verdict", verdicts[proposal.verdict]);
    cJSON_AddStringToObject(self->answer, "outlook", proposal.outlook.message);
    TRY(json_add_lines(self->answer, "notes", starter->notes.message, error));
    TRY(json_add_lines(self->answer, "obstacles", starter->obstacles.message, error));
    return add_needs(cJSON_AddArrayToObject(self->answer, "needs"), &proposal, &self->pool, error);
}

char *rc_init(const rc_input *input, const char *options) {
    return tool_call(&init_tool, options, NULL, &(InitCall){input});
}

#include "analysis/probe_inquiry.h"
#include "api/tool.h"

#include <float.h>

// The options come first, so that their table serves for the whole.
typedef struct {
    ProbeOptions asked;
    const char *config;
    const rc_input *input;
} ProbeCall;

#define REAL(field) FIELD(ProbeOptions, field, REAL), .min = -DBL_MAX, .max = DBL_MAX
#define NUMBER(field) FIELD(ProbeOptions, field, COUNT), .max = INT32_MAX

static const Param params[] = {
    {REAL(range_m)},        {REAL(range_bin)},
    {REAL(range_rate_mps)}, {REAL(doppler_hz)},
    {REAL(doppler_bin)},    {REAL(azimuth_m)},
    {REAL(azimuth_deg)},    {REAL(time_s)},
    {NUMBER(target)},       {NUMBER(report)},
    {NUMBER(scan)},         {NUMBER(cpi)},
    {NUMBER(channel)},      {0},
};

static Status probe(Tool *self, void *arguments, Error *error) {
    const ProbeCall *call = arguments;
    ChainInput input;
    ProbeAnswer answer;
    cJSON *config;
    TRY(tool_input(self, call->input, &input, error));
    TRY(tool_config(self, call->config, input.label, &config, error));
    TRY(probe_inquire(&self->caller, config, &input, &call->asked, &self->pool, &answer, error));
    return probe_answer_json(&answer, &self->pool, &self->answer, error);
}

char *rc_probe(const char *config, const rc_input *input, const char *options, const rc_watcher *watcher) {
    static const char *const shared[] = {"set", "from", "backend", "device", "no_fuse", "config_file", NULL};
    return tool_call(&(ToolType){params, shared, probe}, options, watcher,
                     &(ProbeCall){.config = config, .input = input});
}

#include "api/options.h"

#include "config/params.h"
#include "pipeline/base/size.h"

typedef struct {
    Backend backend;
    const char *device, *memory, *stop_after, *config_file;
    size_t batch;
    bool no_fuse, force;
    const cJSON *taps;
    const char *output, *csv, *trace, *tap_cpis, *tap_channels, *from;
} Given;

static const Param params[] = {
    {FIELD(Given, backend, CHOICE), .fallback = "\"auto\"", .choices = backend_names},
    {FIELD(Given, device, TEXT)},
    {FIELD(Given, taps, JSON)},
    {FIELD(Given, stop_after, TEXT)},
    {FIELD(Given, batch, COUNT), .min = 1, .max = 1e9},
    {FIELD(Given, memory, TEXT)},
    {FIELD(Given, no_fuse, FLAG)},
    {FIELD(Given, config_file, TEXT)},
    // From here on, for a recording only.
    {FIELD(Given, output, TEXT)},
    {FIELD(Given, csv, TEXT)},
    {FIELD(Given, trace, TEXT)},
    {FIELD(Given, tap_cpis, NUMBERS)},
    {FIELD(Given, tap_channels, NUMBERS)},
    {FIELD(Given, force, FLAG)},
    {FIELD(Given, from, TEXT)},
    {0},
};

static const OptionNames names = {
    .tap = "options.taps",
    .stop_after = "options.stop_after",
    .from = "options.from",
    .output = "options.output",
    .csv = "options.csv",
    .tap_cpis = "options.tap_cpis",
    .tap_channels = "options.tap_channels",
    .device_without_opencl = "options.device: the cpu back end uses no OpenCL device",
};

static Status refuse_files(const cJSON *json, Error *error) {
    bool is_for_recording = false;
    for (const Param *param = params; param->name; param++) {
        is_for_recording |= param->offset == offsetof(Given, output);
        if (is_for_recording && json_get(json, param->name))
            return FAIL(error, ".%s: is for a chain that rc_chain_open or rc_chain_open_array makes", param->name);
    }
    return OK;
}

static Status read_taps(const cJSON *taps, Pool *pool, Vector *names_of_taps, Error *error) {
    bool is_list = !taps || cJSON_IsArray(taps);
    for (const cJSON *tap = taps ? taps->child : NULL; tap; tap = tap->next) {
        is_list &= cJSON_IsString(tap) != 0;
        TRY(vector_append(names_of_taps, (const void *)&tap->valuestring, 1, sizeof tap->valuestring, pool, error));
    }
    return is_list ? OK : FAIL(error, ".taps: expected a list of stages' names");
}

Status options_read(const char *text, bool is_recording, Pool *pool, Options *options, Error *error) {
    Given given;
    cJSON *json;
    TRY_AT(json_parse(text ? text : "{}", pool, &json, error), error, ": ");
    TRY(params_parse(json, params, NULL, &given, pool, error));
    if (!is_recording)
        TRY(refuse_files(json, error));
    RunOptions run = {.names = &names,
                      .backend = given.backend,
                      .device = given.device,
                      .no_fuse = given.no_fuse,
                      .batch_cpis = given.batch != UNSET ? given.batch : !is_recording,
                      .stop_after = given.stop_after,
                      .from = given.from,
                      .outputs = {given.output, given.csv, given.trace, given.tap_cpis, given.tap_channels}};
    *options = (Options){run, given.config_file, given.force};
    if (given.memory)
        TRY_AT(size_parse(given.memory, &options->run.memory_cap, error), error, ".memory: ");
    if (given.device && given.backend == BACKEND_CPU)
        return FAIL(error, ".device: the cpu back end uses no OpenCL device");
    if ((given.tap_cpis || given.tap_channels) && !given.output)
        return FAIL(error, ".%s: chooses what the output file keeps, and there is no output. To process less, set %s",
                    given.tap_cpis ? "tap_cpis" : "tap_channels", given.tap_cpis ? "input.cpis" : "input.channels");
    return read_taps(given.taps, pool, &options->run.taps, error);
}

#include "cli/common/setup.h"

#include "cli/common/overwriting.h"
#include "config/params.h"
#include "run/request.h"
#include "stages/registry.h"

#include <string.h>

static const OptionNames names = {
    .tap = "--tap",
    .stop_after = "--stop-after",
    .from = "--from",
    .output = "-o",
    .csv = "--csv",
    .tap_cpis = "--tap-cpis",
    .tap_channels = "--tap-channels",
    .device_without_opencl = "--device: --backend cpu uses no OpenCL device",
};

SharedOptions shared;

Status setup_chain(const Call *call, Chain *chain, Error *error) {
    cJSON *config;
    TRY(load_config(call->operands[0], shared.settings, call->pool, &config, error));
    return setup_loaded_chain(call, config, chain, error);
}

Status setup_loaded_chain(const Call *call, cJSON *config, Chain *chain, Error *error) {
    return request_chain(config, call->operands[0], (const char *const *)call->operands + 1, call->operand_count - 1,
                         &(RunOptions){&names, .from = shared.from}, &stage_registry, call->pool, chain, error);
}

Status setup_options(RunOptions *options, Error *error) {
    *options = (RunOptions){.names = &names,
                            .device = shared.device,
                            .no_fuse = shared.no_fuse,
                            .batch_cpis = shared.batch_cpis,
                            .memory_cap = shared.memory_cap,
                            .taps = shared.taps,
                            .from = shared.from,
                            .stop_after = shared.stop_after};
    while (shared.backend && strcmp(shared.backend, backend_names[options->backend]) != 0) {
        if (!backend_names[++options->backend]) {
            error_set(error, "--backend: unknown value \"%s\"", shared.backend);
            suggest(shared.backend, backend_names, error);
            return FAILED;
        }
    }
    return OK;
}

Status setup_caller(Caller *caller, Error *error) {
    *caller = (Caller){.registry = &stage_registry, .warnings = command_warnings()};
    return setup_options(&caller->options, error);
}

ChainInput setup_input(const Call *call) {
    return (ChainInput){call->operands[0], (const char *const *)call->operands + 1, call->operand_count - 1};
}

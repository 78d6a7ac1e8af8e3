#include "analysis/compare.h"
#include "cli/common/print.h"
#include "cli/common/setup.h"
#include "cli/compare/print.h"
#include "config/replay.h"
#include "stages/registry.h"

static bool as_json;
static Tolerances tolerances = {DEFAULT_RMS_TOLERANCE, DEFAULT_BORDERLINE_TOLERANCE};

static const Option options[] = {
    {"json", OPTION_FLAG, &as_json, NULL, "Print JSON, which `report --comparison` takes."},
    {"tolerance", OPTION_NUMBER, &tolerances.rms, "RMS",
     "The relative RMS error that a cube may have in any CPI (1e-5)."},
    {"borderline", OPTION_NUMBER, &tolerances.borderline, "RATIO",
     "How near its threshold a cell may be detected on one side only (1e-3)."},
    CHAIN_OPTIONS,
    DEVICE_OPTIONS,
    MEMORY_OPTION,
    {0},
};

static Status compare_files(const Call *call, Comparison *comparison, Error *error) {
    Result *results[VERSIONS];
    if (call->operand_count != VERSIONS)
        return FAIL(error, "compare: result files are compared two at a time");
    if (shared.settings.count || shared.from || shared.device || shared.no_fuse || shared.memory_cap)
        return FAIL(error, "compare: two result files are compared as they are, without chain or device options");
    for (int v = 0; v < VERSIONS; v++)
        TRY(replay_open_result(call->operands[v], &stage_registry, call->pool, &results[v], error));
    for (int v = 0; v < VERSIONS; v++)
        warnings_add_overflows(command_warnings(), results[v]->plan, results[v]->overflows);
    return compare_results((const Result *[]){results[0], results[1]}, tolerances, call->pool, comparison, error);
}

static Status compare_sides(const Call *call, Comparison *comparison, Error *error) {
    Caller caller;
    Chain chain;
    Device *device;
    TRY(setup_chain(call, &chain, error));
    TRY(setup_caller(&caller, error));
    TRY(caller_any_device(&caller, call->pool, &device, error));
    TRY(compare_chain(chain.modes, chain.mode_count, device, shared.no_fuse, shared.memory_cap, tolerances, call->pool,
                      comparison, error));
    warnings_add_input(command_warnings(), chain.whole);
    return OK;
}

static Status compare(Call *call, Error *error) {
    Comparison comparison;
    cJSON *json;
    if (tolerances.rms < 0 || tolerances.borderline < 0)
        return FAIL(error, "compare: a tolerance cannot be negative");
    TRY((is_result_file(call->operands[0]) ? compare_files : compare_sides)(call, &comparison, error));
    call->mismatch = !comparison_passed(&comparison);
    if (!as_json) {
        print_comparison(&comparison);
        return OK;
    }
    TRY(comparison_json(&comparison, call->pool, &json, error));
    return print_json(json, error);
}

const Command compare_command = {"compare",
                                 "CHAIN.json INPUT... | TESTED.h5 REFERENCE.h5",
                                 "Hold a chain on an OpenCL device against the CPU twins, or one result against "
                                 "another.\nExits with 1 on a mismatch.",
                                 2,
                                 SIZE_MAX,
                                 options,
                                 compare};

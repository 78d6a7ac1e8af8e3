#include "run/simulate/simulate.h"
#include "cli/common/overwriting.h"
#include "cli/common/progress.h"
#include "cli/common/setup.h"

static const char *output;

static const Option options[] = {
    {"output", OPTION_TEXT, &output, "CAPTURE.h5", "The capture to write. Required.", 'o'},
    FORCE_OPTION,
    {"set", OPTION_TEXTS, &shared.settings, "KEY=VALUE", "Change the scene, as in seed=2 or targets[0].snr_db=-3."},
    SIDE_OPTIONS,
    {"batch", OPTION_COUNT, &shared.batch_cpis, "CPIS",
     "At most this many CPIs in a batch, or pulses of a SAR strip. The capture does not depend on it."},
    {0},
};

static Status simulate(Call *call, Error *error) {
    SCOPED Pool bar = {0};
    cJSON *config;
    Caller caller;
    Progress *progress;
    if (!output)
        return FAIL(error, "simulate: name the capture to write with -o");
    TRY(load_config(call->operands[0], shared.settings, call->pool, &config, error));
    TRY(guard_claim_output(&command_files, output, FILE_SIMULATED_CAPTURE, error));
    TRY(setup_caller(&caller, error));
    TRY(progress_start(1, &bar, &progress, error));
    caller.progress = progress_show;
    caller.context = progress;
    Simulation simulation = {&caller, config, call->operands[0], output};
    TRY(simulate_scene(&simulation, error));
    fprintf(stderr, "%s: %s\n", output, simulation.summary.message);
    return OK;
}

const Command simulate_command = {
    "simulate", "SCENE.json -o CAPTURE.h5", "Simulate a capture of moving targets in clutter and noise.", 1, 1, options,
    simulate};

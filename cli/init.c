#include "analysis/init/init.h"
#include "cli/common/overwriting.h"
#include "cli/common/setup.h"
#include "pipeline/base/file.h"

static const char *output = "chain.json";
static bool fmcw;

static const Option options[] = {
    {"output", OPTION_TEXT, &output, "CHAIN.json", "The config to write (chain.json).", 'o'},
    {"force", OPTION_FLAG, &command_files.force, NULL, "Overwrite it if it exists."},
    {"fmcw", OPTION_FLAG, &fmcw, NULL, "The samples are dechirped FMCW sweeps."},
    {"set", OPTION_TEXTS, &shared.settings, "KEY=VALUE", "What you know already, as in radar.pulse_width_s=40e-6."},
    {0},
};

static void print_proposal(const Proposal *proposal) {
    const InitNeed *needs = proposal->needs.items;
    printf("%sWrote %s. %s\n", proposal->starter.notes.message, output, proposal->outlook.message);
    for (size_t n = 0; n < proposal->needs.count; n++)
        printf("  %s.%-18s %s\n", needs[n].section, needs[n].param->name, needs[n].param->help);
    if (proposal->verdict == INIT_INCOMPLETE)
        printf("Give them to init with --set, and it tries the chain on the data.\n");
    fputs(proposal->starter.obstacles.message, stdout);
    for (size_t w = 0; w < proposal->warnings.count; w++)
        printf("warning: %s\n", ((const char **)proposal->warnings.items)[w]);
}

static Status init(Call *call, Error *error) {
    Proposal proposal;
    OutputFile *file;
    const char *text;
    TRY(guard_claim_output(&command_files, output, FILE_EMPTY, error)); // an earlier config may have been edited
    TRY(init_propose(&(InitRequest){{call->operands[0]}, output, shared.settings, fmcw}, call->pool, &proposal, error));
    TRY(json_print(proposal.starter.config, true, call->pool, &text, error));
    TRY(output_create(output, call->pool, &file, error));
    fprintf(file->stream, "%s\n", text);
    TRY(output_commit(&file, 1, error));
    print_proposal(&proposal);
    return OK;
}

const Command init_command = {
    "init",  "FILE", "Write a first config for a capture, try it on the data, and name what it still needs.", 1, 1,
    options, init};

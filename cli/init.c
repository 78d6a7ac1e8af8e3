#include "analysis/leakage.h"
#include "cli/setup.h"
#include "config/starter.h"
#include "pipeline/file.h"
#include "stages/registry.h"

#include <sys/stat.h>

// Noise alone reaches about 2 over 32 pulses, and 12 in a single one.
#define LEAST_PROMINENCE 20.0
#define LEAST_STEADINESS 0.5

static const char *output = "chain.json";
static bool force, fmcw;

static const Option options[] = {
    {"output", OPTION_TEXT, &output, "CHAIN.json", "The config to write (chain.json).", 'o'},
    {"force", OPTION_FLAG, &force, NULL, "Overwrite it if it exists."},
    {"fmcw", OPTION_FLAG, &fmcw, NULL, "The samples are dechirped FMCW sweeps."},
    {"set", OPTION_TEXTS, &shared.settings, "KEY=VALUE", "What you know already, as in radar.pulse_width_s=40e-6."},
    {0},
};

// Leakage that straddles the ends of one cut's rows is whole in those of a cut half a PRI later.
static Status measure_both_cuts(const Starter *starter, double period, Leakage *best, Error *error) {
    for (int half = 0; half < 2; half++) {
        SCOPED Pool scratch = {0};
        Chain chain;
        Leakage leakage;
        double start = floor(half * period / 2);
        TRY(starter_open_pulses(starter, true, start, &scratch, &chain, error));
        TRY(leakage_measure(chain.plan, chain.source, &leakage, error));
        leakage.sample = fmod(start + leakage.sample, period);
        if (half == 0 || leakage.power > best->power)
            *best = leakage;
    }
    return OK;
}

// A pulse that is compressed with the wrong sweep still stands out, but as a smear, whose peak is no start.
static Status check_sweep(const Starter *starter, double period, const Leakage *leakage, Error *error) {
    SCOPED Pool scratch = {0};
    Starter mirrored = *starter;
    Leakage other = {0};
    TRY(json_hold(cJSON_Duplicate(starter->config, true), &scratch, &mirrored.config, error));
    json_set(json_get(mirrored.config, "radar"), "sweep",
             cJSON_CreateString(starter->radar.sweep == SWEEP_UP ? "down" : "up"));
    TRY(measure_both_cuts(&mirrored, period, &other, error));
    if (other.power > 2 * leakage->power)
        return FAIL(error, "the strongest pulse sweeps the other way; check radar.sweep and input.conjugate");
    return OK;
}

static Status find_start(const Starter *starter, double *start, Error *account) {
    double period = cJSON_GetNumberValue(json_get(json_get(starter->config, "input"), "samples_per_pri"));
    const Radar *radar = &starter->radar;
    Leakage leakage = {0};
    if (isnan(period + radar->sample_rate_hz + radar->bandwidth_hz + radar->pulse_width_s))
        return FAIL(account, "give the pulse and the PRF with --set, and init looks for it");
    TRY(measure_both_cuts(starter, period, &leakage, account));
    if (leakage.prominence >= LEAST_PROMINENCE / 4 && leakage.steadiness < LEAST_STEADINESS)
        return FAIL(account, "the strongest copy of the pulse moves from one PRI to the next; check the PRF");
    if (!(leakage.prominence >= LEAST_PROMINENCE))
        return FAIL(account, "no copy of the pulse stands out in each PRI; check the pulse, its sweep and the PRF");
    TRY(check_sweep(starter, period, &leakage, account));
    // Whole samples spare the interpolation, where the PRI allows.
    *start = fmod(period, 1) > 0 ? round(100 * leakage.sample) / 100 : round(leakage.sample);
    *start = *start > period - 0.5 ? 0 : *start;
    error_set(account, "the strongest copy of the pulse, %.0f dB over the median in %zu PRIs, is taken for the leakage",
              fmin(decibels(leakage.prominence), 999), leakage.pulses);
    return OK;
}

static void propose_start(Starter *starter) {
    cJSON *input = json_get(starter->config, "input");
    Error account = {"dechirped sweeps have no leakage to find"};
    double start;
    if (!starter->is_stream || json_get(input, "start_sample"))
        return;
    bool found = !starter->is_dechirped && find_start(starter, &start, &account) == OK;
    json_set(input, "start_sample", found ? cJSON_CreateNumber(start) : cJSON_CreateNull());
    error_append(&starter->notes, "input.start_sample is %s: %s.\n", found ? exact_digits(start).text : "not known",
                 account.message);
}

static void print_needs(const cJSON *config, const char *section, const Param *params) {
    for (const Param *param = params; param->name; param++)
        if (cJSON_IsNull(json_get(json_get(config, section), param->name)))
            printf("  %s.%-18s %s\n", section, param->name, param->help);
}

static bool has_null(const cJSON *json) {
    for (const cJSON *item = json->child; item; item = item->next)
        if (has_null(item))
            return true;
    return cJSON_IsNull(json);
}

static void print_outlook(const Starter *starter, Pool *pool) {
    Chain chain;
    Error obstacle;
    if (has_null(starter->config)) {
        printf("Wrote %s. It still needs these, which are null in it:\n", output);
        print_needs(starter->config, "radar", radar_params);
        print_needs(starter->config, "input", input_params);
    } else if (chain_open(starter->config, output, starter->path, &stage_registry, pool, &chain, &obstacle) != OK) {
        printf("Wrote %s. It does not run yet: %s\n", output, obstacle.message);
    } else {
        printf("Wrote %s. It is ready for `radarchain run`.\n", output);
    }
}

static Status init(Call *call, Error *error) {
    Starter starter;
    OutputFile *file;
    const char *text;
    struct stat existing;
    TRY(check_outputs(call, &output, 1, error));
    if (!force && lstat(output, &existing) == 0)
        return FAIL(error, "%s: exists already; name another file with -o, or give --force", output);
    TRY(starter_create(call->operands[0], shared.settings.items, shared.settings.count, fmcw, call->pool, &starter,
                       error));
    propose_start(&starter);
    TRY(json_print(starter.config, true, call->pool, &text, error));
    TRY(output_create(output, call->pool, &file, error));
    fprintf(file->stream, "%s\n", text);
    TRY(output_commit(&file, 1, error));
    fputs(starter.notes.message, stdout);
    print_outlook(&starter, call->pool);
    return OK;
}

const Command init_command = {
    "init",  "FILE", "Write a first config for a capture, and name the values that it still needs.", 1, 1,
    options, init};

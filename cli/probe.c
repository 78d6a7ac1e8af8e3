#include "analysis/probe_inquiry.h"
#include "cli/common/overwriting.h"
#include "cli/common/print.h"
#include "cli/common/setup.h"
#include "cli/probe/print.h"

static ProbeOptions asked = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, UNSET, UNSET, UNSET, UNSET, UNSET};
static bool as_json;

static const Option options[] = {
    {"range-m", OPTION_NUMBER, &asked.range_m, "M", "The target's range, which may be beyond the unambiguous one."},
    {"range-rate-mps", OPTION_NUMBER, &asked.range_rate_mps, "V", "Its range rate, likewise. Negative approaches."},
    {"doppler-hz", OPTION_NUMBER, &asked.doppler_hz, "F", "Or its Doppler."},
    {"azimuth-m", OPTION_NUMBER, &asked.azimuth_m, "M", "Or, in a SAR image, its azimuth, which also finds the CPI."},
    {"azimuth-deg", OPTION_NUMBER, &asked.azimuth_deg, "A",
     "Its azimuth, to follow it through a pass of a turning beam."},
    {"range-bin", OPTION_NUMBER, &asked.range_bin, "N", "Or its cell: the range bin,"},
    {"doppler-bin", OPTION_NUMBER, &asked.doppler_bin, "N", "and the signed Doppler bin, or an image's row."},
    {"target", OPTION_COUNT, &asked.target, "N", "Or a simulated target, by its place in the scene's list."},
    {"report", OPTION_COUNT, &asked.report, "N", "Or a row of the tracker's input, from 0, to follow only its track."},
    {"scan", OPTION_COUNT, &asked.scan, "N", "The scan of the pass (the first)."},
    {"time-s", OPTION_NUMBER, &asked.time_s, "T", "Or the pass, or the CPI, that is nearest to this time."},
    {"cpi", OPTION_COUNT, &asked.cpi, "N", "Or one CPI (the first)."},
    {"channel", OPTION_COUNT, &asked.channel, "N", "The channel or beam, as in the plots (the first)."},
    {"json", OPTION_FLAG, &as_json, NULL, "Print JSON."},
    CHAIN_OPTIONS,
    BACKEND_OPTIONS,
    {0},
};

static Status probe(Call *call, Error *error) {
    ChainInput input = setup_input(call);
    Caller caller;
    ProbeAnswer answer;
    cJSON *config, *json;
    TRY(load_config(input.label, shared.settings, call->pool, &config, error));
    TRY(setup_caller(&caller, error));
    TRY(probe_inquire(&caller, config, &input, &asked, call->pool, &answer, error));
    if (!as_json) {
        print_answer(&answer);
        return OK;
    }
    TRY(probe_answer_json(&answer, call->pool, &json, error));
    return print_json(json, error);
}

const Command probe_command = {"probe",
                               "CHAIN.json INPUT...",
                               "Follow one target through every stage, and say which lost it and why.",
                               2,
                               SIZE_MAX,
                               options,
                               probe};

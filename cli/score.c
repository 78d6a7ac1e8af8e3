#include "analysis/score_json.h"
#include "cli/common/overwriting.h"
#include "cli/common/print.h"
#include "cli/common/setup.h"
#include "cli/score/print.h"
#include "cli/score/sweep.h"
#include "config/replay.h"
#include "stages/registry.h"

#include <stdlib.h>

static SweepOptions sweep = {.trials = UNSET};
static ScoreOptions asked = {UNSET, UNSET, {NAN, NAN}, NAN};
static const char *cover_m;

static const Option options[] = {
    {"json", OPTION_FLAG, &sweep.json, NULL, "Print JSON."},
    {"from-scan", OPTION_COUNT, &asked.from_scan, "N",
     "Score reports from this scan on, once a clutter map has learnt."},
    {"cover-m", OPTION_TEXT, &cover_m, "FROM,TO", "Score reports and targets only between these ranges."},
    {"cutoff-m", OPTION_NUMBER, &asked.cutoff_m, "M", "A track further than this from a target is not its track."},
    {"plots", OPTION_FLAG, &asked.plots, NULL, "Score the plots of a result that also has reports."},
    {"channel", OPTION_COUNT, &asked.channel, "N", "Score only the plots of this channel or beam, wherever it points."},
    {"sweep", OPTION_TEXT, &sweep.levels, "FROM,TO,STEP", "Sweep the first target's SNR in its peak cell, in dB."},
    {"trials", OPTION_COUNT, &sweep.trials, "N", "CPIs at each SNR of a sweep (200)."},
    {"overlay", OPTION_TEXTS, &sweep.overlays, "CURVES.json",
     "Also draw the curves that an earlier sweep printed with --json. May be repeated."},
    {"output", OPTION_TEXT, &sweep.picture, "PD.png", "Draw each chain's curve, against theory.", 'o'},
    FORCE_OPTION,
    {"set", OPTION_TEXTS, &shared.settings, "KEY=VALUE",
     "Change a sweep's chains or its scene, as in cfar.pfa=1e-4 or targets[0].swerling=1."},
    SIDE_OPTIONS,
    {0},
};

static Status parse_cover(const char *text, double ends_m[2], Error *error) {
    char *comma, *end = NULL;
    ends_m[0] = strtod(text, &comma);
    if (comma != text && *comma == ',')
        ends_m[1] = strtod(comma + 1, &end);
    return end && end != comma + 1 && !*end && ends_m[0] < ends_m[1]
               ? OK
               : FAIL(error, "--cover-m %s: expected FROM,TO in metres, the nearer first", text);
}

static Status score_file(const char *path, Pool *pool, Error *error) {
    Result *result;
    ResultScore score;
    cJSON *json;
    if (cover_m)
        TRY(parse_cover(cover_m, asked.cover_m, error));
    TRY(replay_open_result(path, &stage_registry, pool, &result, error));
    warnings_add_overflows(command_warnings(), result->plan, result->overflows);
    TRY(score_result(result, &asked, pool, &score, error));
    if (sweep.json) {
        TRY(score_json(&score, pool, &json, error));
        return print_json(json, error);
    }
    if (score.plots)
        print_plot_score(score.plots, result, score.plot_value);
    if (score.reports)
        print_report_score(score.reports);
    if (score.tracks)
        print_track_score(score.tracks);
    return OK;
}

static Status score(Call *call, Error *error) {
    bool tunes_sweep =
        sweep.levels || sweep.trials != UNSET || shared.settings.count || shared.backend || shared.device;
    if (call->operand_count == 1)
        return tunes_sweep || sweep.picture || sweep.overlays.count
                   ? FAIL(error, "score: these options are not for a result; a sweep needs CHAIN.json SCENE.json")
                   : score_file(call->operands[0], call->pool, error);
    if (!call->operand_count && (tunes_sweep || sweep.json || !sweep.overlays.count))
        return FAIL(error, "usage: radarchain score %s [OPTION]...; --help says more", score_command.operands);
    if (call->operand_count && !sweep.levels)
        return FAIL(error, "score: a chain and a scene need --sweep FROM,TO,STEP");
    if (cover_m || asked.from_scan != UNSET)
        return FAIL(error, "score: --from-scan and --cover-m are for a result's reports; a sweep scores plots");
    if (!isnan(asked.cutoff_m))
        return FAIL(error, "score: --cutoff-m is for a result's tracks; a sweep scores plots");
    if (asked.channel != UNSET)
        return FAIL(error, "score: --channel is for a result; a sweep finds the target's beam itself");
    if (sweep.overlays.count && !sweep.picture)
        return FAIL(error, "score: --overlay adds to a picture; name that with -o");
    return score_sweep(call, &sweep, error);
}

const Command score_command = {
    "score",
    "RESULT.h5 | CHAIN.json... SCENE.json --sweep FROM,TO,STEP",
    "Score plots, reports or tracks against a simulation's truth, or sweep SNR against theory.",
    0,
    SIZE_MAX,
    options,
    score};

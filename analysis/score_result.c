#include "analysis/score_result.h"

#include "pipeline/base/numeric.h"
#include "stages/plots/plot_table.h"
#include "stages/track/track_table.h"

static Cover cover_of(const ScoreOptions *options) {
    bool is_given = !isnan(options->cover_m[0]);
    return (Cover){options->from_scan == UNSET ? 0 : (int)min_size(options->from_scan, INT32_MAX),
                   is_given ? options->cover_m[0] : -INFINITY, is_given ? options->cover_m[1] : INFINITY};
}

static Status choose_channels(const Result *result, size_t channel, Pool *pool, Score *score, Error *error) {
    size_t index;
    int *chosen;
    score->channels = result->processed_channels;
    if (channel == UNSET)
        return OK;
    if (channel > INT32_MAX || !numbering_find(score->channels, (int)channel, &index))
        return FAIL(error, "--channel %zu: %s has no such channel; its %zu run from %d to %d", channel, result->path,
                    score->channels.count, numbering_number(score->channels, 0),
                    numbering_number(score->channels, score->channels.count - 1));
    TRY(NEW(chosen, 1, pool, error));
    *chosen = (int)channel;
    score->channels = (Numbering){1, chosen};
    score->any_beam = true;
    return OK;
}

static Status add_plots(ResultScore *self, const ScoreOptions *options, Pool *pool, Error *error) {
    const Result *result = self->result;
    Rows plots;
    size_t targets;
    if (!isnan(options->cover_m[0]) || options->from_scan != UNSET)
        return FAIL(error, "score: --from-scan and --cover-m are for reports, and these are the plots of %s",
                    result->path);
    const Value *value = self->plot_value = result_last_table(result, &plot_table);
    if (!value)
        return FAIL(error, "%s: has no /plots to score", result->path);
    TRY(result_table(result, value, pool, &plots, error));
    TRY_AT(truth_count_targets(result->truth, &targets, error), error, "%s: ", result->path);
    TRY(NEW(self->plots, 1, pool, error));
    TRY(score_create(value, targets, pool, self->plots, error));
    TRY(choose_channels(result, options->channel, pool, self->plots, error));
    for (size_t c = 0; c < result->processed_cpis.count; c++) {
        Cpi cpi = result_cpi(result, numbering_number(result->processed_cpis, c));
        Rows truth = truth_around(result->truth, &result->plan->radar, &cpi);
        if (truth.count || truth_has_passes(result->truth))
            score_cpi(self->plots, &cpi, &result->modes[cpi.mode].plan->values[value->index], plots, truth);
    }
    return OK;
}

static Status add_reports(ResultScore *self, const Value *reports, const ScoreOptions *options, Pool *pool,
                          Error *error) {
    TRY(NEW(self->reports, 1, pool, error));
    TRY(score_reports(self->result, reports, cover_of(options), pool, self->reports, error));
    if (options->from_scan != UNSET && !(self->reports->has_passes && self->reports->periods > 0))
        return FAIL(error, "--from-scan %zu: %s %s", options->from_scan, self->result->path,
                    self->reports->has_passes ? "ends before that scan" : "is of an antenna that does not turn");
    return OK;
}

static Status add_tracks(ResultScore *self, const Value *tracks, const ScoreOptions *options, Pool *pool,
                         Error *error) {
    if (options->cutoff_m <= 0 || isinf(options->cutoff_m))
        return FAIL(error, "--cutoff-m %g: expected a positive distance", options->cutoff_m);
    TRY(NEW(self->tracks, 1, pool, error));
    return score_tracks(self->result, tracks, cover_of(options), options->cutoff_m, pool, self->tracks, error);
}

Status score_result(const Result *result, const ScoreOptions *options, Pool *pool, ResultScore *score, Error *error) {
    bool only_plots = options->plots || options->channel != UNSET;
    const Value *reports = only_plots ? NULL : result_last_table(result, &report_table);
    const Value *tracks = only_plots ? NULL : result_last_table(result, &track_table);
    *score = (ResultScore){result};
    if (tracks)
        TRY(add_tracks(score, tracks, options, pool, error));
    else if (!isnan(options->cutoff_m))
        return FAIL(error, "score: --cutoff-m is for tracks, and none of %s are scored", result->path);
    return reports ? add_reports(score, reports, options, pool, error) : add_plots(score, options, pool, error);
}

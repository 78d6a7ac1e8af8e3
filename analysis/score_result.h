// `score` for a result: its reports if it has any and otherwise its plots, and its tracks too.
#pragma once

#include "analysis/score_tracks.h"

// The command's options of the same names. Those that are not given are NAN or UNSET.
typedef struct {
    size_t from_scan, channel;
    double cover_m[2], cutoff_m;
    bool plots;
} ScoreOptions;

// Each part is NULL unless it was scored. There are either plots or reports.
typedef struct {
    const Result *result;
    const Value *plot_value; // in the first mode's plan
    Score *plots;
    ReportScore *reports;
    TrackScore *tracks;
} ResultScore;

Status score_result(const Result *result, const ScoreOptions *options, Pool *pool, ResultScore *score, Error *error);

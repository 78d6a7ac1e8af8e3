// Reports against the truth. A look is one chance to report one target: a pass of a turning beam, or a staring radar's
// dwell.
#pragma once

#include "analysis/report_match.h"
#include "analysis/score.h"
#include "io/result/result.h"

// The looks and reports that count.
typedef struct {
    int first_scan;
    double from_m, to_m;
} Cover;

typedef struct {
    size_t looks, detected;
    size_t rates_right, rates_wrong; // the other reports' were not unfolded
    Errors range_m, azimuth_deg;
    Errors rate_mps; // of those that are right
    Vector missed;   // of int: the scan of each pass that has no report, or the first CPI of each such dwell
} LookScore;

// These are NAN where there is nothing to share out.
static inline double look_pd(const LookScore *score) {
    return score->looks ? (double)score->detected / (double)score->looks : NAN;
}

static inline double share_of_rates(const LookScore *score, size_t rates) {
    return score->detected ? (double)rates / (double)score->detected : NAN;
}

static inline double share_not_unfolded(const LookScore *score) {
    return share_of_rates(score, score->detected - score->rates_right - score->rates_wrong);
}

typedef struct {
    bool has_passes;
    size_t target_count;
    LookScore *targets, all;
    size_t false_reports;
    size_t extra_reports;     // those of them that are near a target that has a nearer one
    size_t rangeless_reports; // whose range could not be unfolded, and which are neither false nor a target's
    size_t unsampled_misses;  // of targets outside the ranges that were sampled
    double periods;           // the scans that were scored, or the dwells
    ReportGate gate;
} ReportScore;

// `reports` is a stored table of the result's plan.
Status score_reports(const Result *result, const Value *reports, Cover cover, Pool *pool, ReportScore *score,
                     Error *error);

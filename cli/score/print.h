// A result's scores as text.
#pragma once

#include "analysis/score_result.h"

// `value` is the plots' in the first mode's plan.
void print_plot_score(const Score *score, const Result *result, const Value *value);

void print_report_score(const ReportScore *score);
void print_track_score(const TrackScore *score);

// Confirmed tracks against the truth, at the end of each scan, or of each CPI if the antenna stares.
#pragma once

#include "analysis/score_reports.h"

typedef struct {
    size_t scans, tracked; // in which it was in cover, and had a track there
    double squares_m2;     // of that track's errors
    size_t breaks;         // its track gave way to one that had followed no other target
    size_t swaps;          // or to one that had
} TrackedTarget;

typedef struct {
    bool has_passes;
    double cutoff_m; // a track further than this from a target is not its track
    size_t scans, target_count;
    TrackedTarget *targets, all;
    double gospa_m;        // the mean over the scans, with p = 2 and alpha = 2
    size_t false_scans;    // the sum over the scans of tracks that had no target
    size_t tracks, strays; // that were confirmed, and those of them that never had a target
} TrackScore;

// NAN for a target that was never tracked.
double tracked_rms_m(const TrackedTarget *target);

double tracks_missed_per_scan(const TrackScore *score);

// Of those that were ever in cover.
size_t targets_never_tracked(const TrackScore *score);

// `tracks` is a stored table of the result's plan. A `cutoff_m` of NAN takes the default.
Status score_tracks(const Result *result, const Value *tracks, Cover cover, double cutoff_m, Pool *pool,
                    TrackScore *score, Error *error);

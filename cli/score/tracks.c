#include "cli/score/print.h"

#include <stdio.h>

static void print_target(const TrackedTarget *target) {
    printf(" %7zu %7zu ", target->scans, target->tracked);
    if (target->tracked)
        printf("%12.4g", tracked_rms_m(target));
    else
        printf("%12s", "-");
    printf(" %6zu %5zu\n", target->breaks, target->swaps);
}

void print_track_score(const TrackScore *score) {
    const char *period = score->has_passes ? "scan" : "CPI";
    size_t missed = targets_never_tracked(score);
    printf("\n%6s %6ss %7s %12s %6s %5s\n", "target", period, "tracked", "RMS error, m", "breaks", "swaps");
    for (size_t t = 0; t < score->target_count; t++) {
        printf("%6zu", t);
        print_target(&score->targets[t]);
    }
    printf("%6s", "all");
    print_target(&score->all);
    printf("GOSPA is %.4g m, with a cutoff of %.4g m; a %s has %.2f missed and %.2f false tracks\n", score->gospa_m,
           score->cutoff_m, period, tracks_missed_per_scan(score), (double)score->false_scans / (double)score->scans);
    printf(
        "%zu confirmed track%s, of which %zu never had a target; %zu target%s never had a track; %zu identity swap%s\n",
        score->tracks, plural(score->tracks), score->strays, missed, plural(missed), score->all.swaps,
        plural(score->all.swaps));
}

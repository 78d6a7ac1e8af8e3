#include "cli/score/print.h"

#include "pipeline/base/numeric.h"

#include <stdio.h>

enum { MOST_MISSES_LISTED = 8 };

static void print_figure(int width, int decimals, double figure) {
    if (isnan(figure))
        printf(" %*s", width, "-");
    else
        printf(" %*.*f", width, decimals, figure);
}

static void print_errors(int decimals, Errors errors) {
    fputs(" |", stdout);
    print_figure(7, decimals, errors_bias(errors));
    print_figure(7, decimals, errors_rms(errors));
}

static void print_looks(const LookScore *score) {
    printf(" %6zu", score->looks);
    print_figure(5, 3, look_pd(score));
    print_errors(1, score->range_m);
    print_errors(3, score->azimuth_deg);
    print_errors(2, score->rate_mps);
    fputs(" |", stdout);
    print_figure(5, 3, share_of_rates(score, score->rates_right));
    print_figure(5, 3, share_of_rates(score, score->rates_wrong));
    print_figure(5, 3, share_not_unfolded(score));
    fputs(" |", stdout);
    for (size_t m = 0; m < min_size(score->missed.count, MOST_MISSES_LISTED); m++)
        printf(" %d", ((const int *)score->missed.items)[m]);
    puts(score->missed.count > MOST_MISSES_LISTED ? " ..." : "");
}

void print_report_score(const ReportScore *score) {
    const char *period = score->has_passes ? "scan" : "dwell";
    printf("%19s | %15s | %15s | %15s | %17s |\n", "", "range error, m", "azimuth, deg", "rate, m/s", "share of rates");
    printf("%6s %6s %5s", "target", score->has_passes ? "passes" : "dwells", "Pd");
    for (int part = 0; part < 3; part++)
        printf(" | %7s %7s", "bias", "RMS");
    printf(" | %5s %5s %5s | missed %s\n", "right", "wrong", "NaN", score->has_passes ? "in scans" : "from CPIs");
    for (size_t t = 0; t < score->target_count; t++) {
        printf("%6zu", t);
        print_looks(&score->targets[t]);
    }
    printf("%6s", "all");
    print_looks(&score->all);
    printf("%zu false report%s in %.*f %ss, or %.2f a %s; %zu of them are a target's second\n", score->false_reports,
           plural(score->false_reports), score->has_passes, score->periods, period,
           (double)score->false_reports / score->periods, period, score->extra_reports);
    printf("A report is a target's within %.4g m", score->gate.range_m);
    if (score->has_passes)
        printf(" and %.3g degrees", score->gate.azimuth_deg);
    printf(", and its rate is right within %.3g m/s\n", score->gate.rate_mps);
    if (score->rangeless_reports)
        printf("%zu report%s whose range could not be unfolded count%s neither as false nor as a target's\n",
               score->rangeless_reports, plural(score->rangeless_reports), score->rangeless_reports == 1 ? "s" : "");
    if (score->unsampled_misses)
        printf("In %zu of the misses the target was outside the sampled ranges; --cover-m leaves those out\n",
               score->unsampled_misses);
}

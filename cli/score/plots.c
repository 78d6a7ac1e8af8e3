#include "cli/score/print.h"

#include "stages/plots/plot_table.h"
#include "stages/plots/truth.h"

#include <stdio.h>

static void print_errors(Errors errors, Errors in_cells) {
    if (isnan(errors_rms(errors)))
        printf("  | %8s %8s %7s %7s", "-", "-", "-", "-");
    else
        printf("  | %8.3f %8.3f %7.3f %7.3f", errors_bias(errors), errors_rms(errors), errors_bias(in_cells),
               errors_rms(in_cells));
}

static void print_direction(Errors errors, Errors bounds) {
    if (errors.count)
        printf("  | %7.3f %7.3f %7.3f", errors_bias(errors), errors_rms(errors), errors_rms(bounds));
    else
        printf("  | %7s %7s %7s", "-", "-", "-");
}

// `directions` is 1 for angles, and 2 for elevations too.
static void print_heading(int directions) {
    printf("%21s  | %17s %15s  | %17s %15s", "", "range error, m", "in cells", "rate error, m/s", "in cells");
    for (int d = 0; d < directions; d++)
        printf("  | %23s", d ? "elevation error, deg" : "angle error, deg");
    printf("\n%6s %7s %6s", "target", "trials", "Pd");
    for (int part = 0; part < 2; part++)
        printf("  | %8s %8s %7s %7s", "bias", "RMS", "bias", "RMS");
    for (int d = 0; d < directions; d++)
        printf("  | %7s %7s %7s", "bias", "RMS", "bound");
}

void print_plot_score(const Score *score, const Result *result, const Value *value) {
    print_heading(plots_have_angles(value) + plots_have_elevations(value));
    for (size_t t = 0; t <= score->target_count; t++) {
        const TargetScore *target = t < score->target_count ? &score->targets[t] : &score->all;
        if (target == &score->all)
            printf("\n%6s", "all");
        else
            printf("\n%6zu", t);
        printf(" %7zu %6.3f", target->trials, score_pd(target));
        print_errors(target->range_m, target->range_cells);
        print_errors(target->range_rate_mps, target->range_rate_cells);
        if (plots_have_angles(value))
            print_direction(target->angle_deg, target->angle_bound_deg);
        if (plots_have_elevations(value))
            print_direction(target->elevation_deg, target->elevation_bound_deg);
    }
    printf("\n%zu false plots and %zu extra plots on targets, in %zu maps", score->false_plots, score->extra_plots,
           score->maps);
    for (size_t m = 0; m < result->shapes.count; m++) {
        const Value *plots = &result->modes[m].plan->values[value->index];
        if (result->shapes.count > 1)
            printf("\n%d pulses at %g Hz: Pd is %.3f in %zu trials", result->shapes.items[m].pulses,
                   result->shapes.items[m].prf_hz, score_pd(&score->modes[m]), score->modes[m].trials);
        printf("; a resolution cell is %.4g m by %.4g m/s", range_resolution_m(plots), rate_resolution_mps(plots));
    }
    putchar('\n');
}

#include "cli/info/timing.h"

#include "config/timing_survey.h"
#include "pipeline/base/numeric.h"

#include <stdio.h>

#define LEAST_GAP_PRIS 0.5

static void print_modes(const Inputs *framed) {
    for (size_t m = 0; m < framed->modes.count; m++) {
        ModeShape mode = framed->modes.items[m];
        size_t cpis = framed->of_mode[m]->cpis.count;
        printf("  %zu CPI%s of %d pulse%s at ", cpis, plural(cpis), mode.pulses, plural((size_t)mode.pulses));
        printf(isnan(mode.prf_hz) ? "a PRF that is not known\n" : "%.7g Hz\n", mode.prf_hz);
    }
}

static void print_gaps(const Inputs *framed) {
    size_t gaps = 0, judged = 0;
    double shortest_s = INFINITY, longest_s = 0;
    for (size_t c = 1; c < framed->source->cpis.count; c++) {
        Cpi before = framed_cpi(framed, c - 1), cpi = framed_cpi(framed, c);
        double gap_s = cpi.start_s - before.start_s - before.pulses / before.prf_hz;
        if (cpi.number != before.number + 1 || isnan(gap_s))
            continue;
        judged++;
        if (gap_s * before.prf_hz < LEAST_GAP_PRIS)
            continue;
        gaps++;
        shortest_s = fmin(shortest_s, gap_s);
        longest_s = fmax(longest_s, gap_s);
    }
    if (gaps)
        printf(longest_s > 1.001 * shortest_s ? "  %zu gap%s between CPIs, of %.4g to %.4g s\n"
                                              : "  %zu gap%s between CPIs, of %.4g s\n",
               gaps, plural(gaps), shortest_s, longest_s);
    else if (judged)
        printf("  no gaps between CPIs\n");
}

// An antenna that reverses has no one rate of turn.
static void print_antenna(const Inputs *framed) {
    size_t count = framed->source->cpis.count;
    Cpi first = framed_cpi(framed, 0), last = framed_cpi(framed, count - 1);
    if (isnan(first.azimuth_deg))
        return;
    AntennaPath path = antenna_path(framed);
    double rate = count > 1 ? path.turned_deg / (last.time_s - first.time_s) : 360 / framed->radar.scan_s; // in deg/s
    printf("  the antenna points at %.2f deg in the first CPI", first.azimuth_deg);
    if (antenna_reverses(path))
        printf(", and moves to and fro");
    else if (rate == 0)
        printf(", and stands still");
    else if (isfinite(rate))
        printf(", and turns %sclockwise at %.4g deg/s, once in %.4g s", rate < 0 ? "anti" : "", fabs(rate),
               360 / fabs(rate));
    putchar('\n');
}

void print_timing(const cJSON *config, const char *path) {
    SCOPED Pool scratch = {0};
    TimingSurvey survey;
    Error failure;
    const char *cycle;
    Status status = timing_survey(config, "--set", (Origin){path}, &scratch, &survey, &failure);
    if (!survey.has_timing)
        return;
    printf("Timing:\n");
    if (status != OK) {
        printf("  ! %s\n", failure.message);
        return;
    }
    if (survey.pulses_per_cpi && json_print(survey.pulses_per_cpi, false, &scratch, &cycle, &failure) == OK)
        printf("  by %s the pulses are stacked bursts, which need input.pulses_per_cpi=%s\n", survey.evidence, cycle);
    print_modes(&survey.framed);
    print_gaps(&survey.framed);
    print_antenna(&survey.framed);
    if (survey.framed.source->files->warning)
        printf("  ! %s\n", survey.framed.source->files->warning);
}

#include "cli/probe/print.h"

#include "cli/common/print.h"

static void print_timing(const Cpi *probed) {
    printf("CPI %d has %d pulses at %.6g Hz, and its middle is at %.6f s", probed->number, probed->pulses,
           probed->prf_hz, probed->time_s);
    if (!isnan(probed->azimuth_deg))
        printf(" and azimuth %.2f deg", probed->azimuth_deg);
    puts(".");
}

static void print_levels(const Probe *probe) {
    const Radar *radar = &probe->plan->radar;
    if (probe->range_folded)
        printf("The range is ambiguous, and folds to %.1f m.\n", axis_position(&probe->map->columns, probe->range_bin));
    if (probe->doppler_folded)
        printf("The Doppler is ambiguous, and folds to %.2f Hz (%.2f m/s).\n", probe->frequency * probe->cpi.prf_hz,
               radar_range_rate_mps(radar, probe->frequency * probe->cpi.prf_hz));
    print_cell(probe->map, probe->cell);
    printf("\n\n%-20s %9s %14s %9s\n", "stage", "level dB", "background dB", "over it");
    for (const Level *level = probe->levels; level < probe->levels + probe->level_count; level++)
        printf("%-20s %9.1f %14.1f %9.1f\n", level->value->name, decibels(level->power), decibels(level->background),
               decibels(level->power / level->background));
    if (probe->detector)
        printf("%-20s power %.1f dB, noise %.1f dB, threshold %.1f dB, margin %+.1f dB\n", probe->detector->name,
               decibels(probe->power), decibels(probe->noise), decibels(probe->threshold),
               decibels(probe->power / probe->threshold));
    putchar('\n');
}

static void print_fate(Fate fate, const Stage *culprit, const Error *explanation) {
    if (culprit)
        printf("Lost in %s, ", culprit->name);
    printf("%s: %s.\n", fate_name(fate), explanation->message);
}

static void print_probe(const Probe *probe, bool is_timed) {
    if (is_timed || !isnan(probe->cpi.azimuth_deg))
        print_timing(&probe->cpi);
    if (probe->level_count)
        print_levels(probe);
    print_fate(probe->fate, probe->culprit, &probe->explanation);
}

static void print_cpi_of_pass(const Probe *probe, const Truth *target) {
    printf("%7d %9.6g %12.2f", probe->cpi.number, probe->cpi.prf_hz,
           fold(probe->cpi.azimuth_deg - target->azimuth_deg, 360));
    if (probe->detector && isfinite(probe->threshold))
        printf(" %+9.1f  ", decibels(probe->power / probe->threshold));
    else
        printf(" %9s  ", "-");
    if (probe->culprit)
        printf("lost in %s, ", probe->culprit->name);
    puts(probe->fate == FATE_REPORTED ? (probe->has_plot ? "has a plot" : "detected") : fate_name(probe->fate));
}

static void print_pass(const PassProbe *pass) {
    const Truth *target = &pass->target;
    const ProbedCpis *cpis = &pass->cpis;
    printf("In scan %d the beam crosses it at %.3f s. It is at %.1f m and %.2f deg", target->scan, target->time_s,
           target->range_m, target->azimuth_deg);
    if (isnan(target->range_rate_mps))
        puts(". With no rate given, each CPI's best Doppler bin is taken.\n");
    else
        printf(", with %.2f m/s.\n\n", target->range_rate_mps);
    if (cpis->count)
        printf("%7s %9s %12s %9s\n", "CPI", "PRF Hz", "off axis deg", "margin dB");
    for (size_t p = 0; p < cpis->count; p++)
        print_cpi_of_pass(&cpis->probes[p], target);
    if (cpis->count && cpis->probes[cpis->lead].level_count) {
        putchar('\n');
        print_levels(&cpis->probes[cpis->lead]);
    }
    print_fate(pass->fate, pass->culprit, &pass->explanation);
}

static void print_track(const Stage *tracker, const TrackAccount *account) {
    printf("In %s, %s:\n", tracker->name, track_fate_name(account->fate));
    for (size_t l = 0; l < account->lines.count; l++)
        printf("  %s\n", ((const char *const *)account->lines.items)[l]);
}

void print_answer(const ProbeAnswer *answer) {
    if (answer->cpi)
        print_probe(answer->cpi, answer->chain.whole->listed.count > 0);
    if (answer->pass)
        print_pass(answer->pass);
    if (answer->track)
        print_track(answer->tracker, answer->track);
}

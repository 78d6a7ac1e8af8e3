// Whether two versions of the plots agree and, where they do not, whether rounding explains it.
#include "stages/plots/plots.h"

#include <stdlib.h>

// A relative error in power moves a plot by at most about this many bins, and its SNR by this many decibels.
enum { BINS_PER_ERROR = 10, DECIBELS_PER_ERROR = 50 };

#define TIED_FIT 0.005 // the most by which `angle` favours a direction for being nearer broadside

static bool same_extent(const Plot *a, const Plot *b) {
    return same_map(a->cell, b->cell) && a->cells == b->cells && a->range_bin_min == b->range_bin_min &&
           a->range_bin_max == b->range_bin_max && a->doppler_bin_start == b->doppler_bin_start &&
           a->doppler_bins == b->doppler_bins;
}

// A column may be NaN only where the chain cannot give it.
static bool column_agrees(double a, double b, double allowed, bool is_known) {
    return is_known ? within(a, b, allowed) : isnan(a) && isnan(b);
}

static bool measures_agree(const Stage *stage, const Plot *a, const Plot *b, double tolerance) {
    const Cube *cube = &stage->out[0]->cube;
    const Radar *radar = stage->radar;
    bool has_doppler = cube->rows.kind == AXIS_DOPPLER;
    double bins = BINS_PER_ERROR * tolerance, allowed_hz = bins * cube->rows.step;
    double prf_hz = isnan(b->prf_hz) ? radar->prf_hz : b->prf_hz;
    double turn_hz = prf_hz * round((a->doppler_hz - b->doppler_hz) / prf_hz); // if astride the edge
    double turn_m = cube->coupling_m_per_hz * (has_doppler ? turn_hz : 0);
    return ((a->flags ^ b->flags) & ~PLOT_POOR_ANGLE_FIT) == 0 &&
           within(a->range_m - turn_m, b->range_m, bins * cube->columns.step) &&
           column_agrees(a->power, b->power, tolerance * b->power, !isnan(b->power)) &&
           within(a->snr_db, b->snr_db, DECIBELS_PER_ERROR * tolerance) &&
           column_agrees(a->doppler_hz - turn_hz, b->doppler_hz, allowed_hz, has_doppler) &&
           column_agrees(a->range_rate_mps - radar_range_rate_mps(radar, turn_hz), b->range_rate_mps,
                         fabs(radar_range_rate_mps(radar, allowed_hz)), has_doppler) &&
           column_agrees(a->time_s, b->time_s, 1e-3 / radar->prf_hz, !isnan(radar->prf_hz)) &&
           column_agrees(a->azimuth_m, b->azimuth_m, bins * cube->rows.step, cube->rows.kind == AXIS_AZIMUTH);
}

static bool sines_agree(double a_deg, double b_deg, double allowed) {
    return column_agrees(sin(a_deg * RADIANS_PER_DEGREE), sin(b_deg * RADIANS_PER_DEGREE), allowed, !isnan(b_deg));
}

// A beam's angle is exact. A measured one is as sure in its sine as a range is in bins.
static bool directions_agree(const Value *plots, const Plot *a, const Plot *b, double tolerance) {
    double allowed = BINS_PER_ERROR * tolerance;
    if (!plots_have_angles(plots))
        return column_agrees(a->angle_deg, b->angle_deg, 0, plots->cube.channel_set.angles_deg);
    return sines_agree(a->angle_deg, b->angle_deg, allowed) &&
           (!plots_have_elevations(plots) || sines_agree(a->elevation_deg, b->elevation_deg, allowed)) &&
           column_agrees(a->arrival.fit, b->arrival.fit, allowed, !isnan(b->arrival.fit)) &&
           (a->arrival.doppler_folds == b->arrival.doppler_folds || isinf(allowed));
}

// Where no one echo explains a cell, two directions may do so equally badly.
static bool directions_tie(const Plot *a, const Plot *b) {
    return b->arrival.fit < GOOD_ANGLE_FIT && within(a->arrival.fit, b->arrival.fit, TIED_FIT);
}

static bool touches(const Stage *stage, const Plot *plot, Cell cell) {
    const Plots *settings = stage->settings;
    const Axis *rows = &stage->out[0]->cube.rows;
    long range_reach = 1 + (long)settings->range_gap, doppler_reach = 1 + (long)settings->doppler_gap;
    long along = cell.doppler_bin - (plot->doppler_bin_start - doppler_reach);
    along = rows->wraps ? (long)wrap_index(along, rows->length) : along;
    return same_map(plot->cell, cell) && cell.range_bin >= plot->range_bin_min - range_reach &&
           cell.range_bin <= plot->range_bin_max + range_reach && along >= 0 &&
           along < plot->doppler_bins + 2 * doppler_reach;
}

typedef struct {
    const Stage *stage;
    const Rows *plots, *detections; // of each version
    double tolerance;
} Evidence;

// The detections of a plot's map, from `reach` range bins before the plot to as many after it.
static Rows detections_around(Rows detections, const Plot *plot, int reach) {
    Cell first = {plot->cell.cpi, plot->cell.channel, plot->range_bin_min - reach, INT32_MIN};
    Cell last = {plot->cell.cpi, plot->cell.channel, plot->range_bin_max + reach, INT32_MAX};
    return rows_between(detections, &detection_table, first, last);
}

static bool touches_borderline_cell(const Evidence *evidence, const Plot *plot) {
    int reach = 1 + (int)((const Plots *)evidence->stage->settings)->range_gap;
    Rows near[] = {detections_around(evidence->detections[0], plot, reach),
                   detections_around(evidence->detections[1], plot, reach)};
    for (RowMerge merge = merge_start(&detection_table, near); merge_next(&merge);) {
        const Detection *alone = !merge.row[0] ? merge.row[1] : !merge.row[1] ? merge.row[0] : NULL;
        if (alone && near_threshold(alone, evidence->tolerance) && touches(evidence->stage, plot, alone->cell))
            return true;
    }
    return false;
}

static const Detection *peak_of(const Evidence *evidence, const Plot *plot, int version) {
    return rows_between(evidence->detections[version], &detection_table, plot->cell, plot->cell).rows;
}

// Whether another plot of either version borders on this one, so that rounding may decide which of them a cell goes to.
static bool shares_its_group(const Evidence *evidence, const Plot *plot) {
    const Plots *settings = evidence->stage->settings;
    int reach = 1 + (int)settings->range_gap;
    for (int version = 0; version < VERSIONS && settings->resolve; version++) {
        Rows others = rows_of_map(evidence->plots[version], &plot_table, plot->cell.cpi, plot->cell.channel);
        for (const Plot *other = others.rows; others.count-- > 0; other++) {
            Cell cell = other->cell;
            cell.range_bin = (int)fmin(fmax(plot->cell.range_bin, other->range_bin_min), other->range_bin_max);
            if (cell_compare(other, plot) == 0 || cell.range_bin < plot->range_bin_min - reach ||
                cell.range_bin > plot->range_bin_max + reach)
                continue;
            for (cell.doppler_bin = other->doppler_bin_start;
                 cell.doppler_bin < other->doppler_bin_start + other->doppler_bins; cell.doppler_bin++)
                if (touches(evidence->stage, plot, cell))
                    return true;
        }
    }
    return false;
}

// Whether the other version has the same group, with its peak on a cell of the same power to within rounding. In a
// group that is split, cells may go to a neighbour as the peak moves.
static bool peak_ties(const Evidence *evidence, const Plot *plot, int version) {
    Cell first = {plot->cell.cpi, plot->cell.channel, plot->range_bin_min, INT32_MIN};
    Cell last = {plot->cell.cpi, plot->cell.channel, plot->range_bin_max, INT32_MAX};
    Rows rivals = rows_between(evidence->plots[1 - version], &plot_table, first, last);
    for (const Plot *rival = rivals.rows; rivals.count-- > 0; rival++) {
        const Detection *own = peak_of(evidence, plot, version), *other = peak_of(evidence, rival, version);
        bool replaces_it = !rows_between(evidence->plots[version], &plot_table, rival->cell, rival->cell).count &&
                           touches(evidence->stage, plot, rival->cell) && shares_its_group(evidence, plot);
        if ((same_extent(plot, rival) || replaces_it) && own && other &&
            within(own->power, other->power, evidence->tolerance * own->power))
            return true;
    }
    return false;
}

// Whether a cell is stronger than the peak in just one version: because only that one detects it, or by a tie.
static bool rival_is_borderline(const Evidence *evidence, const Detection *const *cell, const Detection *const *peak) {
    bool stronger[VERSIONS];
    for (int version = 0; version < VERSIONS; version++)
        stronger[version] = cell[version] && cell[version]->power > peak[version]->power;
    if (stronger[TESTED] == stronger[REFERENCE])
        return false;
    int version = stronger[TESTED] ? TESTED : REFERENCE;
    return cell[1 - version]
               ? within(cell[version]->power, peak[version]->power, evidence->tolerance * peak[version]->power)
               : near_threshold(cell[version], evidence->tolerance);
}

// Whether rounding can have made this plot a sidelobe in the other version. It would be of a stronger detection in its
// row or column, or at its cell in another beam.
static bool sidelobe_is_borderline(const Evidence *evidence, const Plot *plot) {
    const Plots *settings = evidence->stage->settings;
    const Detection *peak[] = {peak_of(evidence, plot, TESTED), peak_of(evidence, plot, REFERENCE)};
    Cell own = plot->cell;
    int reach = settings->rule.along[ALONG_RANGE].reach;
    Rows near[VERSIONS];
    for (int version = 0; version < VERSIONS; version++)
        near[version] = settings->leakage ? rows_of_cpi(evidence->detections[version], &detection_table, own.cpi)
                                          : detections_around(evidence->detections[version], plot, reach);
    if (!settings->resolve || !peak[TESTED] || !peak[REFERENCE])
        return false;
    for (RowMerge merge = merge_start(&detection_table, near); merge_next(&merge);) {
        const Detection *rival[] = {merge.row[TESTED], merge.row[REFERENCE]};
        Cell cell = (rival[TESTED] ? rival[TESTED] : rival[REFERENCE])->cell;
        int lag = abs(cell.range_bin - own.range_bin);
        bool in_row = cell.doppler_bin == own.doppler_bin && lag <= reach;
        bool in_line = same_map(cell, own) ? in_row || lag == 0 : settings->leakage && in_row && lag == 0;
        if (in_line && rival_is_borderline(evidence, rival, peak))
            return true;
    }
    return false;
}

// Whether some cell is so nearly strong enough to blank this peak that rounding decides it.
static bool blanking_is_marginal(const Evidence *evidence, const Plot *plot, const Detection *peak, int version) {
    const BlankingRule *rule = &((const Plots *)evidence->stage->settings)->blanking;
    Detection weaker = *peak, stronger = *peak;
    weaker.power *= (float)(1 - 2 * evidence->tolerance); // either of the two powers may err
    stronger.power *= (float)(1 + 2 * evidence->tolerance);
    Rows near = detections_around(evidence->detections[version], plot, rule->range_reach);
    for (const Detection *cell = near.rows; near.count-- > 0; cell++)
        if (blanks(rule, cell, &weaker) && !blanks(rule, cell, &stronger))
            return true;
    return false;
}

// Whether a plot of the other version blanks `cell`. If `unsettled`, it must be one that rounding has moved or made.
static bool blanked_by_other(const Evidence *evidence, const Detection *cell, int version, bool unsettled) {
    const BlankingRule *rule = &((const Plots *)evidence->stage->settings)->blanking;
    int other = 1 - version;
    Rows rivals = rows_of_map(evidence->plots[other], &plot_table, cell->cell.cpi, cell->cell.channel);
    for (const Plot *rival = rivals.rows; rivals.count-- > 0; rival++) {
        const Detection *peak =
            blanking_reaches(rule, rival->cell, cell->cell) ? peak_of(evidence, rival, other) : NULL;
        if (!peak || !blanks(rule, peak, cell))
            continue;
        bool in_both = rows_between(evidence->plots[version], &plot_table, rival->cell, rival->cell).count;
        if (!unsettled || (!in_both && (touches_borderline_cell(evidence, rival) || peak_ties(evidence, rival, other))))
            return true;
    }
    return false;
}

// Whether rounding can have blanked this plot in the other version: by its margin, by the plot that blanks it, or by
// putting its peak on a cell that ties.
static bool blanking_is_borderline(const Evidence *evidence, const Plot *plot, int version) {
    const Detection *peak = peak_of(evidence, plot, version);
    if (!peak || isnan(((const Plots *)evidence->stage->settings)->blanking_db))
        return false;
    Rows own = detections_around(evidence->detections[version], plot, 0);
    for (const Detection *cell = own.rows; own.count-- > 0; cell++)
        if (cell != peak && within(cell->power, peak->power, evidence->tolerance * peak->power) &&
            touches(evidence->stage, plot, cell->cell) && blanked_by_other(evidence, cell, version, false))
            return true;
    return blanking_is_marginal(evidence, plot, peak, version) || blanked_by_other(evidence, peak, version, true);
}

// How rounding can have made two versions of a plot differ, or NULL.
static const char *excuse(const Evidence *evidence, const Plot *const plot[VERSIONS], bool measured_alike) {
    int version = plot[TESTED] ? TESTED : REFERENCE;
    bool both = plot[TESTED] && plot[REFERENCE];
    if (touches_borderline_cell(evidence, plot[version]) ||
        (both && touches_borderline_cell(evidence, plot[REFERENCE])))
        return "changed by a borderline cell";
    if (both)
        return measured_alike && shares_its_group(evidence, plot[TESTED]) ? "shares cells with a neighbour" : NULL;
    if (plot[version]->marginality * evidence->tolerance >= 1)
        return "within rounding of being no target";
    if (blanking_is_borderline(evidence, plot[version], version))
        return "within rounding of being blanked";
    if (peak_ties(evidence, plot[version], version))
        return "two cells tie for the peak";
    return sidelobe_is_borderline(evidence, plot[version]) ? "within rounding of being a sidelobe" : NULL;
}

void plots_compare(const TablePair *pair, Difference *difference) {
    const Stage *stage = pair->value->producer;
    Evidence evidence = {stage, pair->rows, pair->inputs, pair->tolerance.borderline};
    MapTolerance in_map = {pair->tolerance, pair->inputs[REFERENCE]};
    for (RowMerge merge = merge_start(&plot_table, pair->rows); merge_next(&merge);) {
        const Plot *plot[] = {merge.row[TESTED], merge.row[REFERENCE]};
        int version = plot[TESTED] ? TESTED : REFERENCE;
        bool both = plot[TESTED] && plot[REFERENCE];
        const Detection *peak = both ? peak_of(&evidence, plot[REFERENCE], REFERENCE) : NULL;
        Detection undetected = {plot[version]->cell, plot[version]->power};
        peak = both && plot[REFERENCE]->flags & PLOT_FROM_MAP ? &undetected : peak;
        double tolerance = peak ? tolerance_for(&in_map, peak) : 0;
        bool alike = peak && measures_agree(stage, plot[TESTED], plot[REFERENCE], tolerance);
        if (alike && !directions_agree(pair->judged, plot[TESTED], plot[REFERENCE], tolerance)) {
            bool tie = plots_have_angles(pair->judged) && directions_tie(plot[TESTED], plot[REFERENCE]);
            difference_record(difference, &plot_table, plot[version], NO_CHOICE, tie,
                              tie ? "two directions fit equally well" : "its measurements differ in direction");
            continue;
        }
        if (alike && same_extent(plot[TESTED], plot[REFERENCE]))
            continue;
        const char *why = excuse(&evidence, plot, alike),
                   *fault = both ? "its measurements differ" : "has no counterpart";
        difference_record(difference, &plot_table, plot[version], both ? NO_CHOICE : version, why, why ? why : fault);
    }
}

// Which detections are targets. A peak is one if it stands clear of stronger cells, and if it is more than the
// sidelobes of stronger peaks can be.
//
// The response is a product of one along each axis. So whatever a target puts in a cell, it puts a stronger peak in
// that cell's row or column, and only those two lines need be searched.
#include "stages/plots/plots.h"

#include <stdlib.h>

// Clutter leaves its rounding error behind when it is cancelled. That is this far under the noise, at the most.
#define CANCELLED_ROUNDING 1e-6f

ResolveRule resolve_rule(const Plots *self, const Value *detections) {
    const Detector *detector = &detections->detector;
    const Envelope *along = self->response.along;
    return (ResolveRule){
        .along = {along[ALONG_RANGE].shape, along[ALONG_ROWS].shape},
        .gap = {(int)self->range_gap, (int)self->doppler_gap},
        .ignored_first_column = detector->ignored_first_column,
        .ignored_end_column = detector->ignored_end_column,
        .ignored_doppler_bins = detector->ignored_doppler_bins,
        .has_unwatched = {detector->ignored_first_column < detector->ignored_end_column ||
                              along[ALONG_RANGE].shape.period,
                          detector->ignored_doppler_bins >= 0},
        .least_noise_share = detections->cube.rows.kind == AXIS_DOPPLER ? CANCELLED_ROUNDING : 0,
    };
}

static Cell transpose(Cell cell) {
    return (Cell){cell.cpi, cell.channel, cell.doppler_bin, cell.range_bin};
}

PlotMap plot_map(const Stage *stage, const float *power, Rows detections, Detection *room) {
    PlotMap map = {stage->settings, &stage->out[0]->cube, &stage->in[PLOTS_DETECTIONS]->detector,
                   power,           detections,           {room, detections.count}};
    memcpy(room, detections.rows, detections.count * sizeof *room);
    for (size_t d = 0; d < detections.count; d++)
        room[d].cell = transpose(room[d].cell);
    qsort(room, detections.count, sizeof *room, cell_compare);
    floor_measure(&map);
    return map;
}

// A cell by its column and its row.
typedef struct {
    int at[MAP_AXES];
} Point;

static Point point_of(const PlotMap *map, Cell cell) {
    return (Point){{cell.range_bin, cell.doppler_bin - map->cube->rows.first_bin}};
}

static Cell cell_of(const PlotMap *map, Cell in_map, Point point) {
    return (Cell){in_map.cpi, in_map.channel, point.at[ALONG_RANGE], point.at[ALONG_ROWS] + map->cube->rows.first_bin};
}

static float power_at(const PlotMap *map, Point point) {
    return map->power[(size_t)point.at[ALONG_ROWS] * map->cube->columns.length + (size_t)point.at[ALONG_RANGE]];
}

// Takes one step in one of eight directions. False if that leaves the map.
static bool step_towards(const PlotMap *map, int direction, Point *point) {
    int rows = (int)map->cube->rows.length, way = direction + (direction >= 4);
    int column = point->at[ALONG_RANGE] + way / 3 - 1, row = point->at[ALONG_ROWS] + way % 3 - 1;
    *point = (Point){{column, map->cube->rows.wraps ? (row + rows) % rows : row}};
    return column >= 0 && column < (int)map->cube->columns.length && point->at[ALONG_ROWS] >= 0 &&
           point->at[ALONG_ROWS] < rows;
}

// The share by which the valley in one direction is deeper than it must be, or 0 if a stronger cell comes first.
static float valley_clearance(const PlotMap *map, const Detection *peak, int direction) {
    const int *gaps = map->settings->rule.gap;
    int way = direction + (direction >= 4);
    int gap = way / 3 == 1 ? gaps[ALONG_ROWS] : way % 3 == 1 ? gaps[ALONG_RANGE] : (int)fmin(gaps[0], gaps[1]);
    float amplitude = sqrtf(peak->power), clearance = 0;
    float valley = fminf(VALLEY_SHARE * amplitude, amplitude - VALLEY_DEPTH * sqrtf(peak->threshold));
    Point point = point_of(map, peak->cell);
    for (int steps = 1; steps <= gap + LONGEST_WAY && step_towards(map, direction, &point); steps++) {
        float power = power_at(map, point);
        Cell cell = cell_of(map, peak->cell, point);
        if (power > peak->power || (power == peak->power && cell_compare(&cell, &peak->cell) < 0))
            return 0;
        clearance = fmaxf(clearance, 1 - sqrtf(power) / valley);
        if (clearance > 0 && steps > gap)
            return clearance;
    }
    return INFINITY;
}

static int wrap_along(const EnvelopeShape *line, int at) {
    return at + (at < 0 ? line->period : at >= line->period ? -line->period : 0);
}

// The power `steps` cells along an axis from `point`, which moves there. It is 0 off the map.
static float power_along(const PlotMap *map, int axis, int steps, Point *point) {
    const EnvelopeShape *shape = &map->settings->rule.along[axis];
    int *at = &point->at[axis];
    *at = wrap_along(shape, *at + steps);
    return *at >= 0 && *at < shape->length ? power_at(map, *point) : 0;
}

// The sidelobes that stronger peaks can have put at a cell, in amplitude.
typedef struct {
    Verdict largest;
    float squares;  // the sum over all but the largest
    Verdict masked; // the largest from peaks that are found by their flanks, and so perhaps more than once
} Sidelobes;

// The way up from a cell of a line, which is 0 at a peak.
static int uphill(const PlotMap *map, int axis, Point point) {
    Point before = point, after = point;
    float power = power_at(map, point);
    return power_along(map, axis, -1, &before) >= power ? -1 : power_along(map, axis, 1, &after) > power;
}

static int fold_lag(int lag, int period) {
    return lag + (2 * lag > period ? -period : 2 * lag <= -period ? period : 0);
}

// Of 0 if it counts for nothing.
static Verdict sidelobe_from(const PlotMap *map, const Detection *peak, int axis, int lag, Point source) {
    const Envelope *envelope = &map->settings->response.along[axis];
    float bound = abs(lag) <= envelope->shape.reach ? envelope_at(envelope, source.at[axis])[lag] : 0;
    float sidelobe = sqrtf(power_at(map, source)) * bound;
    return (Verdict){.sidelobe = sidelobe >= LEAST_SIDELOBE * sqrtf(peak->power) ? sidelobe : 0,
                     .source = cell_of(map, peak->cell, source)};
}

// Climbs a column from a cell on a flank, and takes the peak there into account.
static void add_masked(const PlotMap *map, const Detection *peak, Point point, Sidelobes *sidelobes) {
    int way = uphill(map, ALONG_ROWS, point);
    for (int steps = 0; way && steps < LONGEST_FLANK; steps++) {
        power_along(map, ALONG_ROWS, way, &point);
        way = uphill(map, ALONG_ROWS, point);
    }
    int lag = point_of(map, peak->cell).at[ALONG_ROWS] - point.at[ALONG_ROWS];
    Verdict found =
        sidelobe_from(map, peak, ALONG_ROWS, fold_lag(lag, map->settings->rule.along[ALONG_ROWS].period), point);
    if (!way && found.sidelobe > sidelobes->masked.sidelobe)
        sidelobes->masked = found;
}

// Takes the cell `lag` before the peak into account, if it is a stronger peak of their line, or on the flank of one.
static void add_sidelobe(const PlotMap *map, const Detection *peak, int axis, int lag, Sidelobes *sidelobes) {
    Point point = point_of(map, peak->cell);
    if (!(power_along(map, axis, -lag, &point) > peak->power))
        return;
    if (uphill(map, axis, point)) {
        if (axis == ALONG_ROWS)
            add_masked(map, peak, point, sidelobes);
        return;
    }
    Verdict found = sidelobe_from(map, peak, axis, lag, point);
    sidelobes->squares += powf(fminf(found.sidelobe, sidelobes->largest.sidelobe), 2);
    if (found.sidelobe > sidelobes->largest.sidelobe)
        sidelobes->largest = found;
}

// A peak that the detector passed over is part of the background, whose sidelobes are in the threshold already.
static void add_detections(const PlotMap *map, const Detection *peak, int axis, Sidelobes *sidelobes) {
    const EnvelopeShape *line = &map->settings->rule.along[axis];
    Cell own = axis == ALONG_RANGE ? transpose(peak->cell) : peak->cell, first = own, last = own;
    int period = axis == ALONG_ROWS ? line->period : 0, reach = period ? period : line->reach;
    first.doppler_bin -= reach;
    last.doppler_bin += reach;
    Rows others = rows_between(axis == ALONG_RANGE ? map->transposed : map->detections, &detection_table, first, last);
    for (const Detection *other = others.rows; others.count-- > 0; other++) {
        int lag = fold_lag(own.doppler_bin - other->cell.doppler_bin, period);
        if (other->power > peak->power && abs(lag) <= line->reach && 2 * lag != -line->period)
            add_sidelobe(map, peak, axis, lag, sidelobes);
    }
}

// That does not go for one where the detector never looked, or across the row's ends from it.
static void add_unwatched(const PlotMap *map, const Detection *peak, int axis, Sidelobes *sidelobes) {
    const ResolveRule *rule = &map->settings->rule;
    const EnvelopeShape *line = &rule->along[axis];
    int own = point_of(map, peak->cell).at[axis];
    for (int lag = -line->reach + (2 * line->reach == line->period); lag <= line->reach && rule->has_unwatched[axis];
         lag++) {
        int at = wrap_along(line, own - lag);
        if (axis == ALONG_RANGE ? at + lag != own || (at >= rule->ignored_first_column && at < rule->ignored_end_column)
                                : abs(at + map->cube->rows.first_bin) <= rule->ignored_doppler_bins)
            add_sidelobe(map, peak, axis, lag, sidelobes);
    }
}

// A target shows at the same cell of other beams than its own. Only a detection there counts, so that clutter in one
// beam hides nothing in the next.
static Verdict judge_beams(const PlotMap *map, const Detection *peak) {
    const float *leakage = map->settings->leakage;
    int beams = (int)map->cube->channels;
    Verdict verdict = {INFINITY};
    for (Cell cell = {peak->cell.cpi, 0, peak->cell.range_bin, peak->cell.doppler_bin}; leakage && cell.channel < beams;
         cell.channel++) {
        Rows rival = rows_between(map->all_maps, &detection_table, cell, cell);
        if (!rival.count || cell.channel == peak->cell.channel)
            continue;
        float leaked =
            leakage[peak->cell.channel * beams + cell.channel] * sqrtf(((const Detection *)rival.rows)->power);
        if (leaked > verdict.sidelobe && leaked >= LEAST_SIDELOBE * sqrtf(peak->power))
            verdict = (Verdict){fmaxf(1 - leaked / sqrtf(peak->power), 0), .sidelobe = leaked, .source = cell};
    }
    return verdict;
}

Verdict resolve_peak(const PlotMap *map, const Detection *peak, bool leads_group) {
    const ResolveRule *rule = &map->settings->rule;
    float clearance = INFINITY;
    for (int direction = 0; !leads_group && direction < 8 && clearance > 0; direction++)
        clearance = fminf(clearance, valley_clearance(map, peak, direction));
    if (clearance == 0)
        return (Verdict){0};

    float gain = map->detector->row_gains[point_of(map, peak->cell).at[ALONG_ROWS]];
    if (peak->power < fmaxf(ROUNDING_SHARE * map->strongest, rule->least_noise_share * map->highest_floor * gain))
        return (Verdict){.is_rounding = true};

    // The largest sidelobe is taken to be in phase with the noise, and the rest at random.
    Sidelobes sidelobes = {0};
    for (int axis = 0; axis < MAP_AXES; axis++) {
        if (leads_group && rule->along[axis].assumed)
            continue;
        add_detections(map, peak, axis, &sidelobes);
        add_unwatched(map, peak, axis, &sidelobes);
    }
    float summed = sidelobes.largest.sidelobe + sqrtf(sidelobes.squares);
    Verdict verdict = sidelobes.masked.sidelobe > summed ? sidelobes.masked : sidelobes.largest;
    float explained = fmaxf(summed, verdict.sidelobe) + NOISE_MARGIN * sqrtf(peak->threshold);
    verdict.clearance = fmaxf(fminf(clearance, 1 - explained / sqrtf(peak->power)), 0);
    Verdict across_beams = judge_beams(map, peak);
    return across_beams.clearance < verdict.clearance ? across_beams : verdict;
}

const Detection *resolve_summit(const PlotMap *map, const Detection *detection) {
    Point summit = point_of(map, detection->cell);
    for (bool climbed = true; climbed;) {
        Point from = summit;
        climbed = false;
        for (int direction = 0; direction < 8; direction++) {
            Point next = from;
            if (step_towards(map, direction, &next) && power_at(map, next) > power_at(map, summit)) {
                summit = next;
                climbed = true;
            }
        }
    }
    Cell cell = cell_of(map, detection->cell, summit);
    return rows_between(map->detections, &detection_table, cell, cell).rows;
}

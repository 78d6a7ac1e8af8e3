#include "analysis/score_tracks.h"

#include "analysis/trajectory.h"
#include "stages/plots/plot_table.h"
#include "stages/plots/truth.h"
#include "stages/track/assignment.h"
#include "stages/track/track_table.h"

#include <stdlib.h>

#define SCANNING_CUTOFF_M 1000.0
#define STARING_CUTOFF_CELLS 3.0
enum { NONE = -1 };

typedef struct {
    const TrackRow *latest;
    int target; // that it last followed
    bool is_listed, was_scored;
} History;

typedef struct {
    Cover cover;
    TrackScore *score;
    Trajectory *trajectories;
    int *track_of;  // that last followed each target
    TrackRow *rows; // in order of time
    size_t row_count, rows_taken;
    History *histories;       // by track number
    size_t *live, live_count; // the numbers of the confirmed tracks that have not ended
} Scoring;

static int by_time(const void *first, const void *second) {
    const TrackRow *a = first, *b = second;
    return a->time_s != b->time_s ? (a->time_s > b->time_s) - (a->time_s < b->time_s) : a->status - b->status;
}

static void advance(Scoring *self, double time_s) {
    for (; self->rows_taken < self->row_count && self->rows[self->rows_taken].time_s <= time_s; self->rows_taken++) {
        const TrackRow *row = &self->rows[self->rows_taken];
        History *history = &self->histories[row->track];
        history->latest = row;
        if (track_is_confirmed(row) && !history->is_listed)
            self->live[self->live_count++] = (size_t)row->track;
        history->is_listed |= track_is_confirmed(row);
    }
    size_t kept = 0;
    for (size_t l = 0; l < self->live_count; l++)
        if (track_is_confirmed(self->histories[self->live[l]].latest))
            self->live[kept++] = self->live[l];
    self->live_count = kept;
}

static Location live_location(const Scoring *self, size_t live, double time_s) {
    const TrackRow *row = self->histories[self->live[live]].latest;
    double ahead_s = time_s - row->time_s;
    double east_m = row->east_m + row->east_mps * ahead_s, north_m = row->north_m + row->north_mps * ahead_s;
    return (Location){isnan(east_m) ? row->range_m + row->range_rate_mps * ahead_s : hypot(east_m, north_m), east_m,
                      north_m};
}

static bool in_cover(const Scoring *self, Location location) {
    return location.range_m >= self->cover.from_m && location.range_m <= self->cover.to_m;
}

// Pairs targets with live tracks for the least sum of squared distances. `loyalty` favours the pairs of last time.
static Status pair_up(const Scoring *self, double time_s, double loyalty, size_t *live_of, Error *error) {
    SCOPED Pool scratch = {0};
    Vector allowed = {0};
    for (size_t t = 0; t < self->score->target_count; t++) {
        Location target = trajectory_at(self->trajectories[t], time_s);
        for (size_t l = 0; l < self->live_count; l++) {
            double gain =
                1 - pow(location_distance_m(target, live_location(self, l, time_s)) / self->score->cutoff_m, 2);
            Pairing pairing = {t, l, gain + loyalty * (self->track_of[t] == (int)self->live[l])};
            TRY(vector_append(&allowed, &pairing, gain > 0, sizeof pairing, &scratch, error));
        }
    }
    return assign_best((Pairings){allowed.items, allowed.count, self->score->target_count, self->live_count}, live_of,
                       error);
}

static void add_gospa(Scoring *self, double time_s, const size_t *live_of, bool *is_paired) {
    TrackScore *score = self->score;
    double sum_m2 = 0, unpaired_m2 = score->cutoff_m * score->cutoff_m / 2;
    for (size_t t = 0; t < score->target_count; t++) {
        Location target = trajectory_at(self->trajectories[t], time_s);
        bool is_tracked = live_of[t] != UNASSIGNED;
        if (is_tracked)
            is_paired[live_of[t]] = true;
        if (!in_cover(self, target))
            continue;
        double square_m2 =
            is_tracked ? pow(location_distance_m(target, live_location(self, live_of[t], time_s)), 2) : 0;
        sum_m2 += is_tracked ? square_m2 : unpaired_m2;
        score->targets[t].scans++;
        score->targets[t].tracked += is_tracked;
        score->targets[t].squares_m2 += square_m2;
    }
    for (size_t l = 0; l < self->live_count; l++) {
        if (!in_cover(self, live_location(self, l, time_s)))
            continue;
        self->histories[self->live[l]].was_scored = true;
        sum_m2 += is_paired[l] ? 0 : unpaired_m2;
        score->false_scans += !is_paired[l];
    }
    score->gospa_m += sqrt(sum_m2);
    score->scans++;
}

// A target keeps its track while that is within the cutoff, so two that pass close by are not taken to swap.
static void follow_identities(Scoring *self, double time_s, const size_t *live_of, bool counts) {
    for (size_t t = 0; t < self->score->target_count; t++) {
        if (live_of[t] == UNASSIGNED)
            continue;
        int track = (int)self->live[live_of[t]], other = self->histories[track].target;
        TrackedTarget *target = &self->score->targets[t];
        if (counts && self->track_of[t] != NONE && self->track_of[t] != track &&
            in_cover(self, trajectory_at(self->trajectories[t], time_s)))
            ++*(other == NONE || other == (int)t ? &target->breaks : &target->swaps);
        self->track_of[t] = track;
        self->histories[track].target = (int)t;
    }
}

static Status score_scan(Scoring *self, double time_s, bool counts, Error *error) {
    SCOPED Pool scratch = {0};
    size_t *live_of;
    bool *is_paired;
    advance(self, time_s);
    TRY(NEW(live_of, self->score->target_count, &scratch, error));
    TRY(NEW(is_paired, self->live_count, &scratch, error));
    if (counts) {
        TRY(pair_up(self, time_s, 0, live_of, error));
        add_gospa(self, time_s, live_of, is_paired);
    }
    TRY(pair_up(self, time_s, 2, live_of, error));
    follow_identities(self, time_s, live_of, counts);
    return OK;
}

static Status take_rows(Scoring *self, Rows rows, Pool *pool, Error *error) {
    self->row_count = rows.count;
    TRY(NEW(self->rows, rows.count, pool, error));
    TRY(NEW(self->histories, rows.count, pool, error));
    TRY(NEW(self->live, rows.count, pool, error));
    for (size_t r = 0; r < rows.count; r++) {
        self->rows[r] = ((const TrackRow *)rows.rows)[r];
        self->histories[r].target = NONE;
        if (self->rows[r].track < 0 || (size_t)self->rows[r].track >= rows.count || isnan(self->rows[r].time_s))
            return FAIL(error, "/tracks: row %zu has a number or a time that no run gives", r);
    }
    qsort(self->rows, rows.count, sizeof *self->rows, by_time);
    return OK;
}

static void sum_up(const Scoring *self) {
    TrackScore *score = self->score;
    score->gospa_m /= (double)score->scans;
    for (const TrackedTarget *target = score->targets; target < score->targets + score->target_count; target++) {
        score->all.scans += target->scans;
        score->all.tracked += target->tracked;
        score->all.squares_m2 += target->squares_m2;
        score->all.breaks += target->breaks;
        score->all.swaps += target->swaps;
    }
    for (const History *history = self->histories; history < self->histories + self->row_count; history++) {
        score->tracks += history->was_scored;
        score->strays += history->was_scored && history->target == NONE;
    }
}

static double default_cutoff_m(const Result *result, bool has_passes) {
    const Value *plots = plan_batch_table(result->plan, &plot_table);
    return has_passes || !plots ? SCANNING_CUTOFF_M : STARING_CUTOFF_CELLS * range_resolution_m(plots);
}

Status score_tracks(const Result *result, const Value *tracks, Cover cover, double cutoff_m, Pool *pool,
                    TrackScore *score, Error *error) {
    SCOPED Pool scratch = {0};
    Scoring self = {cover, score};
    Numbering cpis = result->processed_cpis;
    Rows rows;
    *score = (TrackScore){truth_has_passes(result->truth)};
    score->cutoff_m = isnan(cutoff_m) ? default_cutoff_m(result, score->has_passes) : cutoff_m;
    TRY_AT(truth_count_targets(result->truth, &score->target_count, error), error, "%s: ", result->path);
    TRY(NEW(score->targets, score->target_count, pool, error));
    TRY(NEW(self.track_of, score->target_count, &scratch, error));
    for (size_t t = 0; t < score->target_count; t++)
        self.track_of[t] = NONE;
    TRY(trajectories_of(result->truth, score->target_count, &scratch, &self.trajectories, error));
    TRY(result_table(result, tracks, &scratch, &rows, error));
    TRY_AT(take_rows(&self, rows, &scratch, error), error, "%s: ", result->path);
    for (size_t c = 0; c < cpis.count; c++) {
        Cpi cpi = result_cpi(result, numbering_number(cpis, c));
        if (!score->has_passes || c + 1 == cpis.count ||
            result_cpi(result, numbering_number(cpis, c + 1)).scan != cpi.scan)
            TRY(score_scan(&self, cpi.start_s + cpi.pulses / cpi.prf_hz, cpi.scan >= cover.first_scan, error));
    }
    sum_up(&self);
    return OK;
}

double tracked_rms_m(const TrackedTarget *target) {
    return target->tracked ? sqrt(target->squares_m2 / (double)target->tracked) : NAN;
}

double tracks_missed_per_scan(const TrackScore *score) {
    return (double)(score->all.scans - score->all.tracked) / (double)score->scans;
}

size_t targets_never_tracked(const TrackScore *score) {
    size_t count = 0;
    for (size_t t = 0; t < score->target_count; t++)
        count += score->targets[t].scans && !score->targets[t].tracked;
    return count;
}

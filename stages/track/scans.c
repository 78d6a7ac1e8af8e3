// Gathers the stage's input into scans for the tracker. A scan's rows are given as soon as it is over.
#include "pipeline/base/numeric.h"
#include "stages/reports/reports.h"
#include "stages/track/scan_clock.h"
#include "stages/track/sources.h"
#include "stages/track/tracker.h"

// A scan is over when a later report comes, or when the CPIs are this many scans past its end.
#define REPORT_DELAY_SCANS 0.1

typedef struct {
    Tracker tracker;
    ScanClock clock;
    Vector waiting; // of Measurement, for scans that are not over
    bool has_angles, has_begun;
    double first_scan, next_scan; // as the clock counts them
    double latest_s;
    size_t input_rows, repeats;
    Measurement previous;
    double least_deg, most_deg; // of the reports' azimuths, from -180
    double stare_deg;           // where the antenna pointed in the first CPI of plots
} Scans;

// Dwells are those of the stage that made the reports.
static void plan_dwells(ScanClock *clock, const Stage *const *modes, size_t mode_count) {
    const Stage *maker = modes[0]->in[0]->producer;
    Prfs prfs = {0};
    for (size_t m = 0; m < mode_count; m++)
        clock->prf_of_mode[m] = prfs_place(&prfs, modes[m]->radar->prf_hz);
    clock->dwell = (Dwell){
        prfs.count, maker && maker->type == &reports_stage ? ((const Reports *)maker->settings)->dwell_cpis : UNSET};
}

static Status reset(void *state, const Stage *const *modes, size_t mode_count, Pool *pool, Error *error) {
    Scans *self = state;
    const TrackSettings *settings = modes[0]->settings;
    TrackRules rules = {
        {0, settings->acceleration_mps2}, settings->pd, settings->confirm_probability, track_reads_a_file(modes[0])};
    for (size_t m = 0; m < mode_count; m++)
        rules.agility.max_speed_mps =
            fmax(rules.agility.max_speed_mps, ((const TrackSettings *)modes[m]->settings)->max_speed_mps);
    self->clock = (ScanClock){settings->scan_s, track_reads_a_file(modes[0]) ? 0 : NAN};
    plan_dwells(&self->clock, modes, mode_count);
    self->has_angles = track_has_angles(modes[0]);
    self->latest_s = self->previous.time_s = -INFINITY;
    self->least_deg = self->most_deg = NAN;
    return tracker_create(&rules, pool, &self->tracker, error);
}

// Reports

static bool is_repeat(const Measurement *a, const Measurement *b) {
    return a->time_s == b->time_s && a->range_m == b->range_m && a->azimuth == b->azimuth;
}

static Status take_reports(Scans *self, const OrderedJob *job, Error *error) {
    for (size_t r = 0; r < job->in[0].count; r++) {
        const Report *report = (const Report *)job->in[0].rows + r;
        int row = track_reads_a_file(job->stage) ? report->row : (int)(self->input_rows + r);
        if (isnan(report->range_m)) // it could not be unfolded
            continue;
        Measurement measurement = measure_report(job->stage, report, row);
        if (track_reads_a_file(job->stage) && is_repeat(&measurement, &self->previous))
            self->repeats++;
        else
            TRY(vector_append(&self->waiting, &measurement, 1, sizeof measurement, job->pool, error));
        self->previous = measurement;
        self->least_deg = fmin(self->least_deg, remainder(report->azimuth_deg, 360));
        self->most_deg = fmax(self->most_deg, remainder(report->azimuth_deg, 360));
        self->latest_s = fmax(self->latest_s, report->time_s);
    }
    return OK;
}

// Tracks the scans before `end`, as the clock counts them. It leaps over those in which nothing can happen.
static Status track_scans_before(Scans *self, double end, Error *error) {
    const ScanClock *clock = &self->clock;
    Measurement *waiting = self->waiting.items;
    size_t used = 0;
    for (; self->next_scan < end; self->next_scan++) {
        if (!self->tracker.tracks.count) {
            double busy = used < self->waiting.count ? scan_clock_count(clock, waiting[used].time_s) : end;
            self->next_scan = fmin(fmax(self->next_scan, busy), end);
            if (self->next_scan == end)
                break;
        }
        double number = self->next_scan - self->first_scan, start_s = clock->origin_s + self->next_scan * clock->scan_s;
        if (number > INT32_MAX)
            return FAIL(error, "a report at %.15g s is %.3g scans after the first; times are in seconds", start_s,
                        number);
        size_t first = used;
        while (used < self->waiting.count && scan_clock_count(clock, waiting[used].time_s) <= self->next_scan)
            used++;
        // Where a single beam stares, its azimuth is no measurement: the error is the same in every report.
        for (size_t r = first; r < used && scan_clock_stares(clock) && !self->has_angles; r++)
            waiting[r].azimuth = NAN;
        double until_s = fmin(start_s + clock->scan_s, self->latest_s + 1e-6 * clock->scan_s);
        TRY(tracker_scan(&self->tracker, (Scan){(int)number, start_s, clock->scan_s, until_s},
                         used > first ? waiting + first : NULL, used - first, error));
    }
    self->waiting.count -= used;
    if (used)
        memmove(waiting, waiting + used, self->waiting.count * sizeof *waiting);
    return OK;
}

static Status track_reports(Scans *self, const OrderedJob *job, Error *error) {
    ScanClock *clock = &self->clock;
    bool from_file = track_reads_a_file(job->stage);
    TRY(take_reports(self, job, error));
    if (!from_file) {
        TRY(job->cpi ? scan_clock_follow(clock, job->cpi, error) : scan_clock_settle(clock, error));
        self->latest_s = fmax(self->latest_s, clock->last.time_s);
    }
    if (!scan_clock_is_set(clock) || (from_file && !self->waiting.count))
        return OK;
    if (!self->has_begun) {
        self->next_scan = from_file ? scan_clock_count(clock, ((Measurement *)self->waiting.items)->time_s) : 0;
        self->first_scan = self->next_scan - clock->first.scan;
        self->has_begun = true;
    }
    if (!job->cpi)
        return track_scans_before(self, scan_clock_count(clock, self->latest_s) + 1, error);
    double complete_s = fmax(self->previous.time_s, self->latest_s - REPORT_DELAY_SCANS * clock->scan_s);
    return track_scans_before(self, scan_clock_count(clock, complete_s), error);
}

// Plots

static Status track_plots(Scans *self, const OrderedJob *job, Error *error) {
    const Cpi *cpi = job->cpi;
    if (!cpi || job->overflowed)
        return OK;
    self->stare_deg = self->has_begun ? self->stare_deg : cpi->azimuth_deg;
    self->has_begun = true;
    if (fabs(remainder(cpi->azimuth_deg - self->stare_deg, 360)) > fmax(job->stage->radar->beamwidth_deg, 1))
        return FAIL(error, "the antenna turns, from %.1f degrees to %.1f by CPI %d; put a reports stage first",
                    self->stare_deg, cpi->azimuth_deg, cpi->number);
    double period_s = track_cpi_period_s(job->stage);
    self->waiting.count = 0;
    TRY(measure_plots(job->stage, job->in[0], (int)self->input_rows, &self->waiting, job->pool, error));
    Scan scan = {cpi->number, cpi->time_s - period_s / 2, period_s, cpi->time_s + period_s / 2};
    return tracker_scan(&self->tracker, scan, self->waiting.items, self->waiting.count, error);
}

// The stage

static Status step(void *state, const OrderedJob *job, Error *error) {
    Scans *self = state;
    if (self->input_rows + job->in[0].count > INT32_MAX)
        return FAIL(error, "has had more rows than `report` can count");
    self->tracker.rows.count = 0;
    TRY(track_takes_plots(job->stage) ? track_plots(self, job, error) : track_reports(self, job, error));
    self->input_rows += job->in[0].count;
    return job->give(job, &(Rows){self->tracker.rows.items, self->tracker.rows.count}, error);
}

// Most of a turn in radians, counted from 0 or from -pi, and nothing else. Such reports still make tracks.
static bool azimuths_look_like_radians(const Scans *self) {
    double from = self->least_deg < 0 ? -M_PI : 0, rounding = 0.05;
    return self->least_deg > from - rounding && self->most_deg < from + 2 * M_PI + rounding &&
           self->most_deg - self->least_deg > 1.5 * M_PI;
}

static Status flush(void *state, const OrderedJob *job, Error *error) {
    const Scans *self = state;
    Error *warning = job->warning;
    bool from_file = track_reads_a_file(job->stage);
    TRY(step(state, job, error));
    if (self->repeats)
        error_set(warning, "passed over %zu repeated row%s", self->repeats, plural(self->repeats));
    if (from_file && !self->tracker.confirmed)
        WARN(warning, "no track was confirmed from %zu report%s; check scan_s, the sigmas and the table's units",
             self->input_rows, plural(self->input_rows));
    if (from_file && azimuths_look_like_radians(self))
        WARN(warning, "all azimuths lie from %.2f to %.2f; if those are radians, give degrees", self->least_deg,
             self->most_deg);
    if (tracker_finds_rates_wrong(&self->tracker))
        WARN(warning, "%zu of %zu range rates did not fit their tracks, so rates were not used%s",
             self->tracker.wild_rates, self->tracker.rates,
             from_file ? ". A rate is positive away from the radar; if they are folded, give rate_fold_mps" : "");
    return OK;
}

const OrderedImplementation track_scans = {"IMM, global nearest neighbour", sizeof(Scans), reset, step, flush};

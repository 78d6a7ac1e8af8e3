#include "stages/cfar/cfar.h"

#define DEFAULT_PFA 1e-6
// Unless told otherwise, a CPI has room for this many detections, or for this share of its cells if that is more.
enum { LEAST_ROOM = 65536, CELLS_PER_DETECTION = 16 };

static const Param params[] = {
    {FIELD(Cfar, method, CHOICE), .fallback = "\"os\"", CHOICES("os"), .help = "Ordered statistic."},
    {FIELD(Cfar, guard, COUNT), .fallback = "2", .max = 1024, .unit = "cells", .help = "Guard cells on each side."},
    {FIELD(Cfar, train, COUNT), .fallback = "16", .min = 1, .max = 1024, .unit = "cells",
     .help = "Training cells on each side."},
    {FIELD(Cfar, rank, COUNT), .min = 1, .max = 2048,
     .help = "Which training cell is the noise, from 1 for the smallest. By default three quarters of the way up."},
    {FIELD(Cfar, pfa, REAL), .min = 1e-30, .max = 1, .exclusive = true,
     .help = "False-alarm probability of a cell, which sets the scale; 1e-6 unless `scale` is given."},
    {FIELD(Cfar, scale, REAL), .min = 1e-30, .max = 1e30, .exclusive = true,
     .help = "The threshold as a multiple of the noise, in power."},
    {FIELD(Cfar, calibration, CHOICE), .fallback = "\"textbook\"", CHOICES("textbook"),
     .help = "How `pfa` becomes a scale: textbook takes cells to be independent."},
    {FIELD(Cfar, edge, CHOICE), .fallback = "\"shift\"", CHOICES("shift", "mirror", "copy", "wrap"),
     .help = "Where training cells come from near the ends of a row."},
    {FIELD(Cfar, ignore_range_m, REAL), .list_max = 2, .min = -1e15, .max = 1e15, .unit = "m",
     .help = "[from, to]: detect nothing at these ranges. The cells still train their neighbours."},
    {FIELD(Cfar, ignore_doppler_bins, COUNT), .max = 1 << 22, .unit = "bins",
     .help = "Detect nothing within this many bins of zero Doppler; 0 is the zero bin alone."},
    {FIELD(Cfar, max_detections, COUNT), .min = 1, .max = INT32_MAX,
     .help = "Room in each CPI; more is an error. By default 65536, or one cell in 16 if that is more."},
    {0},
};

int cfar_training_column(const CfarRule *rule, int columns, int column, int slot) {
    int before = rule->train, reach = rule->guard + rule->train;
    if (rule->edge == EDGE_SHIFT && column < reach)
        before = column > rule->guard ? column - rule->guard : 0;
    else if (rule->edge == EDGE_SHIFT && column + reach >= columns)
        before += column + rule->guard < columns ? column + reach + 1 - columns : rule->train;
    int c = slot < before ? column - rule->guard - before + slot : column + rule->guard + 1 + slot - before;
    if (c >= 0 && c < columns)
        return c;
    switch (rule->edge) {
    case EDGE_MIRROR: return c < 0 ? -c : 2 * (columns - 1) - c;
    case EDGE_COPY: return c < 0 ? c + reach : c - reach;
    default: return c < 0 ? c + columns : c - columns;
    }
}

bool cfar_ignores(const CfarRule *rule, int row, int column) {
    return (column >= rule->ignored_first_column && column < rule->ignored_end_column) ||
           (row >= rule->ignored_first_row && row < rule->ignored_end_row);
}

static Status plan_threshold(Cfar *self, const Value *power, Error *error) {
    size_t cells = 2 * self->train, span = 2 * (self->guard + self->train) + 1;
    if (self->rank == UNSET)
        self->rank = divide_up(3 * cells, 4);
    if (self->rank > cells)
        return FAIL(error, ".rank: %zu is more than the %zu training cells", self->rank, cells);
    if (span > power->cube.columns.length)
        return FAIL(error, ".train: guard %zu and train %zu span %zu cells, but \"%s\" gives rows of %zu", self->guard,
                    self->train, span, power->name, power->cube.columns.length);
    if (!isnan(self->pfa) && !isnan(self->scale))
        return FAIL(error, ".scale: give either pfa or scale, not both");
    if (isnan(self->pfa) && isnan(self->scale))
        self->pfa = DEFAULT_PFA;
    double scale = isnan(self->scale) ? os_scale(cells, self->rank, self->pfa) : self->scale;
    self->rule = (CfarRule){(int)self->guard, (int)self->train, (int)self->rank, self->edge, .scale = (float)scale};
    return OK;
}

static int clamp_index(double index, const Axis *axis) {
    return (int)fmin(fmax(index, 0), (double)axis->length);
}

static Status plan_ignored_zones(Cfar *self, const Stage *stage, Error *error) {
    const Axis *rows = &stage->in[0]->cube.rows, *columns = &stage->in[0]->cube.columns;
    const double *range_m = self->ignore_range_m.items;
    if (self->ignore_range_m.count) {
        TRY(RADAR_REQUIRE(stage->radar, sample_rate_hz, error));
        if (self->ignore_range_m.count != 2 || range_m[0] > range_m[1])
            return FAIL(error, ".ignore_range_m: expected [from, to], the nearer range first");
        self->rule.ignored_first_column = clamp_index(ceil(axis_index(columns, range_m[0])), columns);
        self->rule.ignored_end_column = clamp_index(floor(axis_index(columns, range_m[1])) + 1, columns);
    }
    if (self->ignore_doppler_bins != UNSET) {
        if (rows->kind != AXIS_DOPPLER)
            return FAIL(error, ".ignore_doppler_bins: \"%s\" gives pulses, not Doppler bins", stage->in[0]->name);
        self->rule.ignored_first_row = -rows->first_bin - (int)self->ignore_doppler_bins;
        self->rule.ignored_end_row = -rows->first_bin + (int)self->ignore_doppler_bins + 1;
    }
    return OK;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    (void)pool;
    Cfar *self = stage->settings;
    TRY(plan_threshold(self, stage->in[0], error));
    TRY(plan_ignored_zones(self, stage, error));

    Value *detections = stage->out[CFAR_DETECTIONS];
    size_t cells = cube_cells(&detections->cube), room = max_size(LEAST_ROOM, cells / CELLS_PER_DETECTION);
    detections->cube.quantity = QUANTITY_DETECTIONS;
    detections->table = &detection_table;
    detections->capacity = min_size(cells, self->max_detections == UNSET ? room : self->max_detections);
    detections->detector = (Detector){os_mean(2 * self->train, self->rank), self->guard + self->train};
    DESCRIBE(stage, "rank %zu of %zu, guard %zu, scale %.6g (%.2f dB)", self->rank, 2 * self->train, self->guard,
             self->rule.scale, decibels(self->rule.scale));
    return OK;
}

const StageType cfar_stage = {
    .name = "cfar",
    .summary = "Detects cells that stand out from their neighbours in range. Its tap is the noise and threshold maps.",
    .params = params,
    .settings_size = sizeof(Cfar),
    .inputs = {QUANTITY_POWER},
    .parts = {"noise", "threshold"},
    .plan = plan,
    .on = {&cfar_cpu, &cfar_opencl},
};

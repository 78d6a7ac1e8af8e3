#include "stages/cfar/cfar.h"

#include "stages/cfar/detection_table.h"

#define DEFAULT_PFA 1e-6
// Unless told otherwise, a CPI has room for this many detections, or for this share of its cells if that is more.
enum { LEAST_ROOM = 65536, CELLS_PER_DETECTION = 16 };
enum { MAX_2D_REACH = 64 };

static const char *const method_names[] = {"os", "ca", "go", "so", NULL};

static const Param params[] = {
    {FIELD(Cfar, method, CHOICE), .fallback = "\"os\"", .choices = method_names,
     .help = "The noise estimate: an order statistic, the cell average, or the greater or smaller of two halves' "
             "averages."},
    {FIELD(Cfar, guard, COUNT), .fallback = "2", .list_max = 2, .or_single = true, .max = 1024, .unit = "cells",
     .help = "Guard cells on each side: along range, or [range, Doppler or azimuth]."},
    {FIELD(Cfar, train, COUNT), .fallback = "16", .list_max = 2, .or_single = true, .max = 1024, .unit = "cells",
     .help = "Training cells beyond those, likewise."},
    {FIELD(Cfar, rank, COUNT), .min = 1, .max = CFAR_MAX_CELLS,
     .help =
         "For os, which training cell is the noise, from 1 for the smallest. By default three quarters of the way up."},
    {FIELD(Cfar, pfa, REAL), .min = 1e-30, .max = 1, .exclusive = true,
     .help = "False-alarm probability of a cell, which sets the scale; 1e-6 unless `scale` is given."},
    {FIELD(Cfar, scale, REAL), .min = 1e-30, .max = 1e30, .exclusive = true,
     .help = "The threshold as a multiple of the noise, in power."},
    {FIELD(Cfar, calibration, CHOICE), .fallback = "\"correlated\"", CHOICES("correlated", "textbook", "measured"),
     .help = "How `pfa` becomes a scale: for the recording's noise as the chain has filtered it, for independent "
             "cells, or from the tail of the recording's own background."},
    {FIELD(Cfar, measured, JSON),
     .help =
         "The scales that the measured calibration found, as a run writes them. Given, they are not measured again."},
    {FIELD(Cfar, edge, CHOICE), .fallback = "\"shift\"", CHOICES("shift", "mirror", "copy", "wrap"),
     .help = "Where training cells come from near the ends of a row."},
    {FIELD(Cfar, ignore_range_m, REAL), .list_max = 2, .min = -1e15, .max = 1e15, .unit = "m",
     .help = "[from, to]: detect nothing at these ranges. The cells still train their neighbours."},
    {FIELD(Cfar, ignore_doppler_bins, COUNT), .max = 1 << 22, .unit = "bins",
     .help = "Detect nothing within this many bins of zero Doppler; 0 is the zero bin alone."},
    {FIELD(Cfar, max_detections, COUNT), .min = 1, .max = INT32_MAX,
     .help = "A CPI with more is left out, with a warning. By default 65536, or one cell in 16 if that is more."},
    {0},
};

static Status check_reach(const CfarRule *rule, const Value *power, Error *error) {
    int reach = rule->guard + rule->train, doppler_reach = rule->doppler_guard + rule->doppler_train;
    if (2 * (size_t)reach + 1 > power->cube.columns.length)
        return FAIL(error, ".train: guard %d and train %d span %d cells, but \"%s\" gives rows of %zu", rule->guard,
                    rule->train, 2 * reach + 1, power->name, power->cube.columns.length);
    if (doppler_reach == 0)
        return OK;
    if (power->cube.rows.kind == AXIS_PULSE)
        return FAIL(error, ".train: a 2-D window needs Doppler bins, but \"%s\" gives pulses", power->name);
    if (2 * (size_t)doppler_reach + 1 > power->cube.rows.length)
        return FAIL(error, ".train: guard %d and train %d span %d %ss, but \"%s\" gives %zu", rule->doppler_guard,
                    rule->doppler_train, 2 * doppler_reach + 1, axis_cell_name(&power->cube.rows), power->name,
                    power->cube.rows.length);
    if (reach > MAX_2D_REACH || doppler_reach > MAX_2D_REACH)
        return FAIL(error, ".train: a 2-D window reaches at most %d cells to each side", MAX_2D_REACH);
    return OK;
}

static Status plan_window(Cfar *self, const Value *power, Pool *pool, Error *error) {
    CfarRule *rule = &self->rule;
    if (self->guard.count != self->train.count)
        return FAIL(error, ".guard: give guard and train both as numbers, or both as pairs [range, Doppler]");
    *rule = (CfarRule){self->method, self->edge, (int)self->guard.items[0], (int)self->train.items[0]};
    if (self->train.count == 2) {
        rule->doppler_guard = (int)self->guard.items[1];
        rule->doppler_train = (int)self->train.items[1];
    }
    rule->row_period =
        power->cube.rows.wraps ? (int)power->cube.rows.length : 2 * (rule->doppler_guard + rule->doppler_train) + 1;
    TRY(check_reach(rule, power, error));
    TRY(cfar_list_window(rule, pool, &self->offsets, error));

    size_t cells = (size_t)rule->cells;
    if (self->method != CFAR_OS && self->rank != UNSET)
        return FAIL(error, ".rank: applies to the os method, not to \"%s\"", method_names[self->method]);
    if (self->method == CFAR_OS && self->rank == UNSET)
        self->rank = divide_up(3 * cells, 4);
    if (self->method == CFAR_OS && self->rank > cells)
        return FAIL(error, ".rank: %zu is more than the %zu training cells", self->rank, cells);
    rule->rank = self->method == CFAR_OS ? (int)self->rank : 1;
    rule->share = (self->method == CFAR_CA ? 1.0F : 2.0F) / (float)cells;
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
    if (self->ignore_doppler_bins != UNSET && rows->kind != AXIS_DOPPLER)
        return FAIL(error, ".ignore_doppler_bins: \"%s\" gives %ss, not Doppler bins", stage->in[0]->name,
                    axis_cell_name(rows));
    return OK;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    Cfar *self = stage->settings;
    const CfarRule *rule = &self->rule;
    if (!isnan(self->pfa) && !isnan(self->scale))
        return FAIL(error, ".scale: give either pfa or scale, not both");
    if (isnan(self->pfa) && isnan(self->scale))
        self->pfa = DEFAULT_PFA;
    // A function's mask needs only a rough threshold, which is not worth measuring.
    if (stage->in[0]->cube.noise.unknown_after && !isnan(self->pfa) && self->calibration == CALIBRATION_CORRELATED)
        self->calibration = stage->function.name ? CALIBRATION_TEXTBOOK : CALIBRATION_MEASURED;
    for (const Stage *before = stage->in[0]->producer; before; before = before->in[0]->producer)
        self->follows_stand_in |= before->function.replaced != NULL;
    self->looks = stage->in[0]->cube.noise.looks;
    TRY(plan_window(self, stage->in[0], pool, error));
    TRY(plan_ignored_zones(self, stage, error));
    if (stage->in[0]->cube.rows.kind == AXIS_AZIMUTH)
        stage->row_reach = (size_t)rule->doppler_guard + (size_t)rule->doppler_train;
    DESCRIBE(stage, "%s over %d cells", method_names[self->method], rule->cells);
    if (self->method == CFAR_OS)
        DESCRIBE_MORE(stage, ", rank %d", rule->rank);
    if (self->looks > 1)
        DESCRIBE_MORE(stage, ", %zu looks", self->looks);
    TRY(cfar_read_measured(stage, pool, error));
    TRY(cfar_plan_rows(stage, pool, error));

    Value *detections = stage->out[CFAR_DETECTIONS];
    size_t cells = cube_cells(&detections->cube), room = max_size(LEAST_ROOM, cells / CELLS_PER_DETECTION);
    detections->may_overflow = true;
    detections->capacity = min_size(cells, self->max_detections == UNSET ? room : self->max_detections);
    detections->detector =
        (Detector){cfar_noise_mean(self),    (size_t)rule->guard + (size_t)rule->train,
                   self->row_gains,          rule->ignored_first_column,
                   rule->ignored_end_column, self->ignore_doppler_bins == UNSET ? -1 : (int)self->ignore_doppler_bins};
    return OK;
}

const StageType cfar_stage = {
    .name = "cfar",
    .summary = "Detects cells that stand out from their neighbours. Its tap is the noise and threshold maps.",
    .params = params,
    .settings_size = sizeof(Cfar),
    .inputs = {{"power", QUANTITY_POWER}},
    .table = &detection_table,
    .parts = {"noise", "threshold"},
    .plan = plan,
    .on = {&cfar_cpu, &cfar_opencl},
};

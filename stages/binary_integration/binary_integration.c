#include "stages/binary_integration/binary_integration.h"

#include "stages/plots/plot_table.h"

static const Param params[] = {
    {FIELD(BinaryIntegration, m, COUNT), .min = 1, .max = MAX_INTEGRATED_CPIS, .unit = "CPIs",
     .help = "In how many CPIs a target needs a plot. By default more than half of `n`, or 2."},
    {FIELD(BinaryIntegration, n, COUNT), .min = 1, .max = MAX_INTEGRATED_CPIS, .unit = "CPIs",
     .help = "Out of how many consecutive ones. By default 2 `m` - 1, or 3."},
    {FIELD(BinaryIntegration, gate_range_m, REAL), .min = 0, .max = 1e15, .exclusive = true, .unit = "m",
     .help = "How far a target's plots may stray from the range that its rate predicts. By default the resolution, or "
             "a range bin if that is more."},
    {FIELD(BinaryIntegration, gate_rate_mps, REAL), .min = 0, .max = 1e15, .exclusive = true, .unit = "m/s",
     .help = "How far their range rates may differ, once unfolded. By default the Doppler resolution, or a bin."},
    {FIELD(BinaryIntegration, max_range_rate_mps, REAL), .fallback = "1000", .min = 0, .max = 1e5, .unit = "m/s",
     .help = "The fastest target that a folded Doppler may stand for. Less rejects more false alarms where the PRF "
             "changes."},
    {0},
};

static Status choose_counts(BinaryIntegration *self, Error *error) {
    if (self->n == UNSET)
        self->n = self->m == UNSET ? 3 : min_size(2 * self->m - 1, MAX_INTEGRATED_CPIS);
    if (self->m == UNSET)
        self->m = self->n / 2 + 1;
    return self->m <= self->n ? OK : FAIL(error, ".m: %zu is more than the %zu CPIs of n", self->m, self->n);
}

static Gates resolution(const Cube *cube, const Radar *radar) {
    double range_m = SPEED_OF_LIGHT_MPS / (2 * fmax(radar->bandwidth_hz, 1 / radar->pulse_width_s));
    double doppler_hz = fmax(cube->rows.step, radar->prf_hz / (double)cube->cpi_pulses);
    return (Gates){fmax(cube->columns.step, range_m), fabs(radar_range_rate_mps(radar, doppler_hz))};
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    (void)pool;
    BinaryIntegration *self = stage->settings;
    const Value *plots = stage->in[0];
    bool has_doppler = plots->cube.rows.kind == AXIS_DOPPLER;
    if (plots->cube.rows.kind == AXIS_AZIMUTH)
        return FAIL(error, "needs CPIs that see the same targets, but those of an image are of different ground");
    if (!has_doppler && !isnan(self->gate_rate_mps))
        return FAIL(error, ".gate_rate_mps: \"%s\" gives no range rates, since no stage filters Doppler", plots->name);
    TRY(RADAR_REQUIRE(stage->radar, prf_hz, error));
    TRY(choose_counts(self, error));
    self->gates = resolution(&plots->cube, stage->radar);
    if (!isnan(self->gate_range_m))
        self->gates.range_m = self->gate_range_m;
    if (!has_doppler || !isnan(self->gate_rate_mps))
        self->gates.rate_mps = has_doppler ? self->gate_rate_mps : 0;
    stage->out[0]->table = plots->table;
    stage->out[0]->capacity = plots->capacity;
    DESCRIBE(stage, "%zu of %zu CPIs, within %.4g m", self->m, self->n, self->gates.range_m);
    if (has_doppler)
        DESCRIBE_MORE(stage, " and %.4g m/s", self->gates.rate_mps);
    DESCRIBE_MORE(stage, ", for targets of up to %g m/s", self->max_range_rate_mps);
    return OK;
}

const StageType binary_integration_stage = {
    .name = "binary_integration",
    .summary = "Keeps the plots of targets that show in at least M of N consecutive CPIs, allowing for their motion.",
    .params = params,
    .settings_size = sizeof(BinaryIntegration),
    .inputs = {{"plots", .table = &plot_table}},
    .table = &plot_table,
    .plan = plan,
    .ordered = &binary_integration_window,
};

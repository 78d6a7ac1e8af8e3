#include "stages/plots/plots.h"

static const Param params[] = {
    {FIELD(Plots, resolve, FLAG), .fallback = "true",
     .help = "Splits a group between the targets that it holds, and drops the sidelobes of stronger ones. With false, "
             "each group is one plot."},
    {FIELD(Plots, range_gap, COUNT), .fallback = "0", .max = 1024, .unit = "bins",
     .help = "Detections join across this many empty range bins."},
    {FIELD(Plots, doppler_gap, COUNT), .fallback = "0", .max = 1024, .unit = "bins",
     .help = "Detections join across this many empty Doppler or azimuth bins. Doppler wraps."},
    {FIELD(Plots, min_cells, COUNT), .fallback = "1", .min = 1, .max = INT32_MAX, .unit = "cells",
     .help = "Groups of fewer detections give no plot."},
    {FIELD(Plots, blanking_db, REAL), .min = 1, .max = 150, .unit = "dB",
     .help = "For sidelobes that the plan cannot know: drops any plot this far below a stronger one at its range or "
             "Doppler."},
    {0},
};

static const Value *detector_input(const Value *previous) {
    return previous->producer ? previous->producer->in[0] : NULL;
}

static Status check_power(const Value *power, const Value *detections, Error *error) {
    const Cube *a = &power->cube, *b = &detections->cube;
    if (!cube_same_channels(a, b) || a->channels != b->channels || a->rows.length != b->rows.length ||
        a->columns.length != b->columns.length)
        return FAIL(error, ".power: \"%s\" does not have the channels and cells that \"%s\" searched", power->name,
                    detections->name);
    return OK;
}

static ClutterRule clutter_rule(const Cube *cube) {
    BlankingRule lobes = blanking_rule(cube, 0);
    int near = lobes.range_lobe + 1, far = 2 * near;
    return (ClutterRule){
        {-far, -near, near, far}, 2 * lobes.doppler_lobe, (int)divide_up(cube->rows.length, CLUTTER_ROWS)};
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    Plots *self = stage->settings;
    Value *plots = stage->out[0];
    const Cube *cube = &plots->cube;
    TRY(check_power(stage->in[PLOTS_POWER], stage->in[PLOTS_DETECTIONS], error));
    TRY(RADAR_REQUIRE(stage->radar, sample_rate_hz, error));
    if (cube->rows.kind == AXIS_DOPPLER) {
        TRY(RADAR_REQUIRE(stage->radar, prf_hz, error));
        TRY(RADAR_REQUIRE(stage->radar, carrier_hz, error));
    }
    TRY(point_response(stage->in[PLOTS_POWER], pool, &self->response, error));
    self->rule = resolve_rule(self, stage->in[PLOTS_DETECTIONS]);
    self->leakage = cube->channels == cube->channel_set.count ? cube->channel_set.leakage : NULL;
    if (cube->rows.wraps && (stage->chain_traits & TRAIT_READS_CLUTTER))
        self->clutter = clutter_rule(cube);
    TRY(floor_plan(self, stage->in[PLOTS_DETECTIONS], pool, error));
    // Any 2 x 2 cells hold the peak of at most one plot, so this table cannot overflow.
    size_t squares = cube->channels * divide_up(cube->rows.length, 2) * divide_up(cube->columns.length, 2);
    // A plot on the seam between two blocks is reported once, and whole, if it reaches no further than this.
    stage->row_reach = cube->rows.kind == AXIS_AZIMUTH ? IMAGE_RESPONSE_ROWS + self->doppler_gap : 0;
    plots->capacity = min_size(squares, stage->in[PLOTS_DETECTIONS]->capacity);
    char blanking[80] = "";
    if (!isnan(self->blanking_db)) {
        self->blanking = blanking_rule(cube, self->blanking_db);
        snprintf(blanking, sizeof blanking, ", blanking %g dB down within %d range bins", self->blanking_db,
                 self->blanking.range_reach);
    }
    DESCRIBE(stage, "%s, gaps of %zu in range and %zu in %s, min_cells %zu%s",
             self->resolve ? "resolved" : "whole groups", self->range_gap, self->doppler_gap,
             cube->rows.kind == AXIS_AZIMUTH ? "azimuth" : "Doppler", self->min_cells, blanking);
    return OK;
}

static int flags_of(const Stage *stage, Cell cell) {
    const Cube *cube = &stage->out[0]->cube;
    const bool *biased_rows = ((const Plots *)stage->settings)->response.biased_rows;
    size_t reach = stage->in[PLOTS_DETECTIONS]->detector.reach, column = (size_t)cell.range_bin;
    return (column >= cube->whole_columns ? PLOT_PARTIAL_PULSE : 0) |
           (column < reach || column + reach >= cube->columns.length ? PLOT_EDGE_WINDOW : 0) |
           (cube_lacks_aperture(cube, cell) ? PLOT_PARTIAL_APERTURE : 0) |
           (biased_rows && biased_rows[cell.doppler_bin - cube->rows.first_bin] ? PLOT_BIASED_DOPPLER : 0);
}

// Finishes the plots of the first one's map, and returns where they end.
static Plot *finish_map(const Stage *stage, Cpis cpis, Plot *plot, const Plot *end) {
    const Cube *cube = &stage->out[0]->cube;
    const Cell map = plot->cell;
    const Cpi cpi = *cpis_find(cpis, map.cpi);
    const Axis along = cube_rows_at(cube, map.cpi);
    double bins_in_prf = cube->rows.wraps ? (double)cube->rows.length : stage->radar->prf_hz / cube->rows.step;
    double bin_hz = cube->rows.kind == AXIS_DOPPLER ? cpi.prf_hz / bins_in_prf : NAN;
    double mps_per_hz = radar_range_rate_mps(stage->radar, 1), angle_deg = cube_angle_deg(cube, map.channel);
    for (; plot < end && same_map(plot->cell, map); plot++) {
        double row = plot->cell.doppler_bin + (double)plot->doppler_offset, doppler_hz = row * bin_hz;
        plot->time_s = cpi.time_s;
        plot->prf_hz = cpi.prf_hz;
        plot->azimuth_deg = cpi.azimuth_deg;
        plot->doppler_hz = doppler_hz < -cpi.prf_hz / 2 ? doppler_hz + cpi.prf_hz : doppler_hz;
        plot->range_m = axis_position(&cube->columns, plot->cell.range_bin + (double)plot->range_offset) +
                        (isnan(doppler_hz) ? 0 : cube->coupling_m_per_hz * plot->doppler_hz);
        plot->range_rate_mps = plot->doppler_hz * mps_per_hz + 0; // which is never -0
        plot->angle_deg = angle_deg;
        plot->azimuth_m = along.kind == AXIS_AZIMUTH ? axis_position(&along, row) : NAN;
        plot->flags = flags_of(stage, plot->cell);
        plot->snr_db = floor_corrected_snr_db(stage, plot);
    }
    return plot;
}

void plots_finish(const Stage *stage, Cpis cpis, Plot *plots, size_t count) {
    for (Plot *next = plots; next < plots + count;)
        next = finish_map(stage, cpis, next, plots + count);
}

static void finish(const Stage *stage, Cpis cpis, Rows input, void *rows, size_t count) {
    (void)input;
    plots_finish(stage, cpis, rows, count);
    for (size_t p = 0; p < count; p++) {
        Plot *plot = (Plot *)rows + p;
        plot->arrival = (Arrival){NAN, NAN, NAN, NAN};
        plot->elevation_deg = plot->sigma_angle_deg = NAN;
    }
}

const StageType plots_stage = {
    .name = "plots",
    .summary = "Gives one plot for each target among the detections, with its range, Doppler, extent and SNR.",
    .params = params,
    .settings_size = sizeof(Plots),
    .inputs = {{"detections", .table = &detection_table},
               {"power", QUANTITY_POWER, detector_input,
                "The stage whose power the plots are measured in. By default the one that the detector read."}},
    .table = &plot_table,
    .plan = plan,
    .finish = finish,
    .on = {&plots_cpu, &plots_opencl},
};

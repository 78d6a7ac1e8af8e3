#include "stages/plots/plots.h"

// A plot on the seam between two blocks is reported once, and whole, if it reaches no further than this from its peak.
enum { SEAM_ROWS = 64 };

static const Param params[] = {
    {FIELD(Plots, range_gap, COUNT), .fallback = "0", .max = 1024, .unit = "bins",
     .help = "Detections join across this many empty range bins."},
    {FIELD(Plots, doppler_gap, COUNT), .fallback = "0", .max = 1024, .unit = "bins",
     .help = "Detections join across this many empty Doppler or azimuth bins. Doppler wraps."},
    {FIELD(Plots, min_cells, COUNT), .fallback = "1", .min = 1, .max = INT32_MAX, .unit = "cells",
     .help = "Groups of fewer detections give no plot."},
    {FIELD(Plots, blanking_db, REAL), .min = 1, .max = 150, .unit = "dB",
     .help =
         "Sidelobe blanking: drops a plot this far below a stronger one, in that one's range or Doppler sidelobes."},
    {0},
};

static Status plan(Stage *stage, Pool *pool, Error *error) {
    (void)pool;
    Plots *self = stage->settings;
    Value *plots = stage->out[0];
    const Cube *cube = &plots->cube;
    TRY(RADAR_REQUIRE(stage->radar, sample_rate_hz, error));
    if (cube->rows.kind == AXIS_DOPPLER) {
        TRY(RADAR_REQUIRE(stage->radar, prf_hz, error));
        TRY(RADAR_REQUIRE(stage->radar, carrier_hz, error));
    }
    // Any 2 x 2 cells hold the peak of at most one plot, so this table cannot overflow.
    size_t squares = cube->channels * divide_up(cube->rows.length, 2) * divide_up(cube->columns.length, 2);
    plots->cube.quantity = QUANTITY_PLOTS;
    plots->table = &plot_table;
    stage->row_reach = cube->rows.kind == AXIS_AZIMUTH ? SEAM_ROWS + self->doppler_gap : 0;
    plots->capacity = min_size(squares, stage->in[PLOTS_DETECTIONS]->capacity);
    char blanking[80] = "";
    if (!isnan(self->blanking_db)) {
        self->blanking = blanking_rule(cube, self->blanking_db);
        snprintf(blanking, sizeof blanking, ", blanking %g dB down within %d range bins", self->blanking_db,
                 self->blanking.range_reach);
    }
    DESCRIBE(stage, "gaps of %zu in range and %zu in %s, min_cells %zu%s", self->range_gap, self->doppler_gap,
             cube->rows.kind == AXIS_AZIMUTH ? "azimuth" : "Doppler", self->min_cells, blanking);
    return OK;
}

static void finish(const Stage *stage, Rows input, void *rows, size_t count) {
    (void)input;
    const Cube *cube = &stage->out[0]->cube;
    const Radar *radar = stage->radar;
    size_t reach = stage->in[PLOTS_DETECTIONS]->detector.reach;
    double bin_hz = cube->rows.kind == AXIS_DOPPLER ? cube->rows.step : NAN,
           mps_per_hz = radar_range_rate_mps(radar, 1);
#pragma omp parallel for if (count > ROWS_WORTH_THREADS)
    for (size_t p = 0; p < count; p++) {
        Plot *plot = (Plot *)rows + p;
        size_t column = (size_t)plot->cell.range_bin;
        double doppler_hz = (plot->cell.doppler_bin + (double)plot->doppler_offset) * bin_hz;
        plot->time_s = cube_time_s(cube, radar, (size_t)plot->cell.cpi);
        plot->range_m = cube->columns.origin + ((double)column + plot->range_offset) * cube->columns.step;
        plot->doppler_hz = doppler_hz < -radar->prf_hz / 2 ? doppler_hz + radar->prf_hz : doppler_hz;
        plot->range_rate_mps = plot->doppler_hz * mps_per_hz + 0; // which is never -0
        plot->angle_deg = cube_angle_deg(cube, plot->cell.channel);
        plot->flags = column >= cube->whole_columns ? PLOT_PARTIAL_PULSE : 0;
        Axis along = cube_rows_at(cube, plot->cell.cpi);
        plot->azimuth_m = along.kind == AXIS_AZIMUTH
                              ? axis_position(&along, plot->cell.doppler_bin + (double)plot->doppler_offset)
                              : NAN;
        if (cube_lacks_aperture(cube, plot->cell))
            plot->flags |= PLOT_PARTIAL_APERTURE;
        if (column < reach || column + reach >= cube->columns.length)
            plot->flags |= PLOT_EDGE_WINDOW;
    }
}

const StageType plots_stage = {
    .name = "plots",
    .summary = "Groups neighbouring detections, and measures each group's range, Doppler, extent and SNR.",
    .params = params,
    .settings_size = sizeof(Plots),
    .inputs = {QUANTITY_DETECTIONS, QUANTITY_POWER},
    .plan = plan,
    .finish = finish,
    .on = {&plots_cpu, &plots_opencl},
};

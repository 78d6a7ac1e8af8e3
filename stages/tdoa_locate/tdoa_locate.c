#include "stages/tdoa_locate/tdoa_locate.h"

#include "stages/tdoa_locate/fit.h"

enum { USUAL_BASELINES = 4, USUAL_NODES_ACROSS = 512 };
#define MOST_NODES 4e9

static const Param params[] = {
    {FIELD(TdoaLocate, centre_m, REAL), .list_max = 2, .min = -1e9, .max = 1e9, .unit = "m",
     .help = "x and y of the search area's centre. By default it is among the stations."},
    {FIELD(TdoaLocate, centre_deg, REAL), .list_max = 2, .min = -360, .max = 360, .unit = "deg",
     .help = "Or its latitude and longitude, if the stations have those."},
    {FIELD(TdoaLocate, area_m, REAL), .list_max = 2, .or_single = true, .min = 1e-2, .max = 1e9, .unit = "m",
     .help = "The search area's width and height. By default both are four times the longest baseline."},
    {FIELD(TdoaLocate, grid_m, REAL), .min = 1e-3, .max = 1e9, .unit = "m",
     .help = "The search grid's step is at most this. By default the area is 512 steps across."},
    {FIELD(TdoaLocate, sigma_s, REAL), .fallback = "0", .max = 1, .unit = "s",
     .help = "Standard error of every delay from clocks and propagation. Its square adds to that of the delay's own."},
    {0},
};

static Status lay_out_map(Stage *stage, Error *error) {
    TdoaLocate *self = stage->settings;
    bool geographic = stage->radar->stations_deg.count > 0;
    const List *centre = geographic ? &self->centre_deg : &self->centre_m;
    const char *keys[] = {"centre_m", "centre_deg"};
    if ((geographic ? self->centre_m : self->centre_deg).count)
        return FAIL(error, ".%s: the stations are in %s, so give %s", keys[!geographic],
                    geographic ? "degrees" : "metres", keys[geographic]);
    if (centre->count == 1 || (geographic && centre->count && fabs(centre->items[0]) > 90))
        return FAIL(error, ".%s: expected %s", keys[geographic], geographic ? "[latitude, longitude]" : "[x, y]");
    return stations_create(stage->radar, centre->count ? centre->items : NULL, &self->network, error);
}

static Status lay_out_grid(TdoaLocate *self, double baseline_m, Error *error) {
    const List *area = &self->area_m;
    double width_m = area->count ? area->items[0] : USUAL_BASELINES * baseline_m;
    double height_m = area->count ? area->items[area->count - 1] : width_m;
    double step_m = isnan(self->grid_m) ? fmax(width_m, height_m) / USUAL_NODES_ACROSS : self->grid_m;
    double columns = ceil(width_m / step_m / REGIONS_ACROSS), rows = ceil(height_m / step_m / REGIONS_ACROSS);
    if (REGIONS * columns * rows > MOST_NODES)
        return FAIL(error, ".grid_m: steps of %g m across %g x %g m make %.3g nodes; the limit is %g", step_m, width_m,
                    height_m, REGIONS * columns * rows, MOST_NODES);
    self->grid = (Grid){(size_t)columns,
                        (size_t)rows,
                        {width_m / (REGIONS_ACROSS * columns), height_m / (REGIONS_ACROSS * rows)},
                        {width_m / 2, height_m / 2}};
    return OK;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    (void)pool;
    TdoaLocate *self = stage->settings;
    const Stations *network = &self->network;
    TRY(lay_out_map(stage, error));
    if (network->count < 3)
        return FAIL(error, "needs at least 3 stations, but there are %zu", network->count);
    Geometry geometry = geometry_of(network, UINT32_MAX);
    if (geometry.places < 3)
        return FAIL(error, "coincident stations: the %zu are at only %zu place%s, and a fix needs 3", network->count,
                    geometry.places, plural(geometry.places));
    if (geometry.collinear)
        snprintf(stage->warning, sizeof stage->warning,
                 "collinear stations cannot tell a position from its mirror image; search only one side of their line");
    TRY(lay_out_grid(self, geometry.span_m, error));
    self->sigma_m = self->sigma_s * SPEED_OF_LIGHT_MPS;

    Value *fixes = stage->out[0];
    fixes->table = network->geographic ? fix_table.other_form : &fix_table;
    fixes->capacity = 1;
    DESCRIBE(stage, "%zu stations, %.6g x %.6g km about %.8g, %.8g %s, on a grid of %zu x %zu", network->count,
             2 * self->grid.corner.x / 1e3, 2 * self->grid.corner.y / 1e3, network->centre[0], network->centre[1],
             network->geographic ? "deg" : "m", REGIONS_ACROSS * self->grid.columns, REGIONS_ACROSS * self->grid.rows);
    return OK;
}

static void finish(const Stage *stage, Cpis cpis, Rows input, void *rows, size_t count) {
    (void)cpis;
#pragma omp parallel for schedule(dynamic)
    for (size_t f = 0; f < count; f++) {
        Fix *fix = (Fix *)rows + f;
        Rows delays = rows_of_cpi(input, &delay_table, fix->cell.cpi);
        if (delays.count == stage->in[0]->capacity)
            fix_refine(stage->settings, delays.rows, fix);
    }
}

const StageType tdoa_locate_stage = {
    .name = "tdoa_locate",
    .summary = "Finds the position that best fits each CPI's delays. As the first stage, it reads a table of them.",
    .params = params,
    .settings_size = sizeof(TdoaLocate),
    .inputs = {{"delays", .table = &delay_table}},
    .table = &fix_table,
    .plan = plan,
    .finish = finish,
    .on = {&tdoa_locate_cpu, &tdoa_locate_opencl},
};

#include "stages/clutter_map/clutter_map.h"

#include "stages/cfar/cfar.h"
#include "stages/plots/plots.h"

#define DEFAULT_PFA 1e-6
#define DEFAULT_STEP_DEG 1.0
#define MAIN_LOBE_AMPLITUDE 0.25F // of the peak's

static const Param params[] = {
    {FIELD(ClutterMap, pfa, REAL), .min = 1e-30, .max = 1, .exclusive = true,
     .help = "The probability that a cell of clutter exceeds the map's threshold. By default CFAR's, or 1e-6."},
    {FIELD(ClutterMap, memory_scans, COUNT), .fallback = "8", .min = 2, .max = 1000, .unit = "scans",
     .help = "Each scan moves the map one part in this many towards what it saw."},
    {FIELD(ClutterMap, azimuth_step_deg, REAL), .min = 0.01, .max = 360, .unit = "deg",
     .help = "The width of the map's sectors. By default half of `radar.beamwidth_deg`, or 1."},
    {FIELD(ClutterMap, block_bins, COUNT), .fallback = "16", .min = 1, .max = 4096, .unit = "bins",
     .help = "Range bins that share a cell of the map, away from zero Doppler."},
    {FIELD(ClutterMap, min_speed_mps, REAL), .fallback = "50", .min = 0, .max = 1e5, .exclusive = true, .unit = "m/s",
     .help = "The slowest target. An echo that stays in one place for longer than such a target can is learnt."},
    {FIELD(ClutterMap, load, TEXT), .is_path = true,
     .help = "An earlier result file, whose final map this run starts from. The path is from the config's folder."},
    {0},
};

// The reducer

static const Value *power_of_plots(const Value *plots) {
    return value_origin(plots)->producer->in[PLOTS_POWER];
}

// Ground echoes peak within one resolution cell of zero Doppler.
static Status plan_cells(Stage *stage, Pool *pool, Error *error) {
    (void)pool;
    ClutterMap *self = stage->settings;
    const Cube *power = &stage->in[0]->cube;
    if (power->rows.kind != AXIS_DOPPLER)
        return FAIL(error, "needs Doppler bins, but \"%s\" gives %ss", stage->in[0]->name,
                    axis_cell_name(&power->rows));
    int rows = (int)power->rows.length, columns = (int)power->columns.length, block = (int)self->block_bins;
    int reach = (int)fmin(fmax(round((double)rows / (double)power->cpi_pulses), 1), floor((rows - 1) / 2.0));
    int blocks = (int)divide_up(power->columns.length, self->block_bins);
    self->grids = (MapGrids){rows, columns, -power->rows.first_bin - reach, 2 * reach + 1, block, blocks};

    Axis *doppler = &stage->out[MAP_GROUND]->cube.rows;
    *doppler =
        (Axis){AXIS_DOPPLER, 2 * (size_t)reach + 1, -reach, -reach * doppler->step, doppler->step, doppler->unit};
    Cube *coarse = &stage->out[MAP_COARSE]->cube;
    coarse->columns.origin = axis_position(&power->columns, (block - 1) / 2.0);
    coarse->columns.step *= block;
    coarse->columns.length = coarse->whole_columns = (size_t)blocks;
    DESCRIBE(stage, "Doppler bins %d to %d at every range, and the peaks of blocks of %d range bins", -reach, reach,
             block);
    return OK;
}

static const StageType clutter_cells_stage = {
    .name = "clutter_cells",
    .inputs = {{"power", QUANTITY_POWER, power_of_plots}},
    .parts = {"coarse"},
    .plan = plan_cells,
    .on = {&clutter_cells_cpu, &clutter_cells_opencl},
};

// The map

static int main_lobe(const Envelope *envelope) {
    const float *bounds = envelope_at(envelope, 0);
    int lobe = 1;
    while (lobe < envelope->shape.reach && bounds[lobe + 1] > MAIN_LOBE_AMPLITUDE)
        lobe++;
    return lobe;
}

static double default_pfa(const Stage *detector) {
    double pfa = detector && detector->type == &cfar_stage ? ((const Cfar *)detector->settings)->pfa : NAN;
    return isnan(pfa) ? DEFAULT_PFA : pfa;
}

static LearntAxis learnt_axis(const char *name, const Axis *axis) {
    return (LearntAxis){name, axis->unit, axis->length, axis->origin, axis->step};
}

static Status describe_arrays(Stage *stage, Pool *pool, Error *error) {
    const ClutterMap *self = stage->settings;
    const Cube *ground = &stage->in[MAP_CELLS + MAP_GROUND]->cube, *coarse = &stage->in[MAP_CELLS + MAP_COARSE]->cube;
    LearntAxis azimuth = {"azimuth", "deg", (size_t)self->sectors, 0, 360.0 / self->sectors};
    LearntAxis channel = {"channel", NULL, ground->channels, 0, 1};
    TRY(NEW(stage->learnt, 1, pool, error));
    *stage->learnt = (Learnt){.count = MAP_PASSES + 1, .load = self->load};
    stage->learnt->arrays[MAP_GROUND] = (LearntArray){
        "ground",
        "the mean power of each cell near zero Doppler",
        4,
        {azimuth, channel, learnt_axis("ground_doppler", &ground->rows), learnt_axis("range", &ground->columns)}};
    stage->learnt->arrays[MAP_COARSE] = (LearntArray){
        "coarse",
        "the mean power of the strongest cell in each block of ranges",
        4,
        {azimuth, channel, learnt_axis("doppler", &coarse->rows), learnt_axis("coarse_range", &coarse->columns)}};
    stage->learnt->arrays[MAP_PASSES] = (LearntArray){"passes", "how often the beam has been there", 1, {azimuth}};
    return OK;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    ClutterMap *self = stage->settings;
    double beamwidth_deg = stage->radar->beamwidth_deg;
    if (isnan(self->azimuth_step_deg))
        self->azimuth_step_deg = isnan(beamwidth_deg) ? DEFAULT_STEP_DEG : fmax(beamwidth_deg / 2, 0.01);
    self->sectors = (int)lround(360 / self->azimuth_step_deg);
    self->beamwidth_deg = isnan(beamwidth_deg) ? 2 * self->azimuth_step_deg : beamwidth_deg;
    self->plotter = value_origin(stage->in[MAP_PLOTS])->producer;
    self->response = &((const Plots *)self->plotter->settings)->response;
    self->detector = &self->plotter->in[PLOTS_DETECTIONS]->detector;
    if (isnan(self->pfa))
        self->pfa = default_pfa(self->plotter->in[PLOTS_DETECTIONS]->producer);
    for (int axis = 0; axis < MAP_AXES; axis++)
        self->main_lobe[axis] = main_lobe(&self->response->along[axis]);
    stage->out[0]->table = stage->in[MAP_PLOTS]->table;
    stage->out[0]->capacity = stage->in[MAP_PLOTS]->capacity + cube_cells(&stage->in[MAP_CELLS + MAP_GROUND]->cube);
    TRY(describe_arrays(stage, pool, error));
    size_t cells = learnt_size(&stage->learnt->arrays[MAP_GROUND]) + learnt_size(&stage->learnt->arrays[MAP_COARSE]);
    DESCRIBE(stage, "%d sectors of %.3g degrees in %zu MiB, over %zu scans, pfa %g%s", self->sectors,
             360.0 / self->sectors, divide_up(cells * sizeof(float), MIB), self->memory_scans, self->pfa,
             self->load ? ", from an earlier map" : "");
    return OK;
}

const StageType clutter_map_stage = {
    .name = "clutter_map",
    .summary =
        "Learns the clutter from scan to scan, drops the plots that it explains, and finds the targets near zero "
        "Doppler that CFAR missed.",
    .params = params,
    .settings_size = sizeof(ClutterMap),
    .inputs = {{"plots", .table = &plot_table},
               {"ground", QUANTITY_POWER, .is_reduced = true},
               {"coarse", QUANTITY_POWER, .is_reduced = true}},
    .table = &plot_table,
    .traits = TRAIT_READS_CLUTTER,
    .plan = plan,
    .ordered = &clutter_map_thresholds,
    .reducer = &clutter_cells_stage,
};

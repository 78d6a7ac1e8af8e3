#include "stages/angle/angle.h"
#include "tests/unit/harness.h"

// The radar's wavelength is 1 m, so positions are in wavelengths.
#define RADAR(array) "'carrier_hz': 299792458, 'prf_hz': 1000, 'sample_rate_hz': 1e6, " array

enum { ROWS = 8 };

typedef struct {
    double angle_deg, elevation_deg;
    int folds;
} Echo;

// What an echo leaves in a channel, from the radar's own positions and not the stage's.
static double complex response(const Stage *stage, Echo echo, double doppler_hz, size_t channel) {
    const Radar *radar = stage->radar;
    const Cube *cube = &stage->in[ANGLE_IQ]->cube;
    const Matrix *calibration = &((const Angle *)stage->settings)->calibration;
    size_t transmitter = channel / cube->array.receivers;
    const double *place = radar->element_positions_m.count ? &radar->element_positions_m.items[2 * channel]
                                                           : (double[]){radar->element_spacing_m * (double)channel, 0};
    double angle = echo.angle_deg * M_PI / 180, elevation = echo.elevation_deg * M_PI / 180;
    double path = place[0] * sin(angle) * cos(elevation) + place[1] * sin(elevation);
    double motion =
        transmitter ? (doppler_hz + echo.folds * radar->prf_hz) * radar->transmitter_step_s * (double)transmitter : 0;
    double complex factor = calibration->rows ? calibration->items[channel] : 1;
    return factor == 0 ? 100 : cexp(2 * M_PI * I * ((cube->pulse_mirrored ? -path : path) + motion)) / factor;
}

// Of a tone with this many turns a pulse, without a window.
static double complex spectrum(double turns, int bin) {
    double complex sum = 0;
    for (int p = 0; p < ROWS; p++)
        sum += cexp(2 * M_PI * I * (turns - (double)bin / ROWS) * p);
    return sum;
}

// A plot in every third column, each with an echo of its own.
static Echo *make_echoes(const Stage *stage, size_t cpis, Batch *input) {
    const Value *table = stage->in[ANGLE_PLOTS], *iq = stage->in[ANGLE_IQ];
    const Cube *cube = &iq->cube;
    TableHeader *header = input->data[table->index] = allocate(1, value_bytes(table, cpis));
    float complex *cells = input->data[iq->index] = allocate(1, value_bytes(iq, cpis));
    Echo *echoes = allocate(cpis * cube->columns.length, sizeof *echoes);
    for (size_t cpi = 0; cpi < cpis; cpi++) {
        for (size_t column = 0; column < cube->columns.length; column += 3) {
            Cell cell = {(int)cpi, 0, (int)column, (int)random_between(0, ROWS - 1) - ROWS / 2};
            Plot plot = {cell, .doppler_offset = (float)random_between(0, 100) / 101 - 0.5F, .snr_db = 60, .power = 1};
            double doppler_hz =
                fold((cell.doppler_bin + (double)plot.doppler_offset) * cube->rows.step, stage->radar->prf_hz);
            Echo echo = {(double)random_between(0, 1300) / 10 - 65,
                         plots_have_elevations(stage->out[0]) ? (double)random_between(0, 800) / 10 - 40 : 0,
                         cube->array.transmitters == 3 ? (int)random_between(0, 2) - 1 : 0};
            double complex amplitude = random_gaussian();
            for (size_t i = 0; i < cube->channels * ROWS; i++)
                cells[(cpi * cube->channels * ROWS + i) * cube->columns.length + column] =
                    (float complex)(amplitude * response(stage, echo, doppler_hz, i / ROWS) *
                                    spectrum(doppler_hz / stage->radar->prf_hz, (int)(i % ROWS) - ROWS / 2));
            echoes[header->count] = echo;
            ((Plot *)TABLE_ROWS(header))[header->count++] = plot;
        }
    }
    header->found = header->count;
    return echoes;
}

static void check_arrivals(Rows found, Rows given, const Echo *echoes, const char *label) {
    CHECK(found.count == given.count, "%s: %zu plots, not %zu", label, found.count, given.count);
    for (size_t p = 0; p < found.count; p++) {
        const Plot *plot = (const Plot *)found.rows + p;
        Direction direction = {plot->arrival.u, plot->arrival.w};
        CHECK(memcmp(plot, (const Plot *)given.rows + p, offsetof(Plot, arrival)) == 0, "%s: plot %zu is changed",
              label, p);
        CHECK_NEAR(direction_angle_deg(direction), echoes[p].angle_deg, 2e-3);
        CHECK_NEAR(direction_elevation_deg(direction), echoes[p].elevation_deg, 2e-3);
        CHECK_NEAR(plot->arrival.fit, 1, 1e-5);
        assert_int_equal(plot->arrival.doppler_folds, echoes[p].folds);
    }
}

static void check_case(const Plan *plan, const Case *test) {
    const Stage *stage = &plan->stages[plan->stage_count - 1];
    Batch input = {test->cpis};
    const Echo *echoes = make_echoes(stage, test->cpis, &input);
    Request request = {plan->stage_count - 1, plan->stage_count, stage_outputs(stage), .cpis = test->cpis + 1,
                       .batch_cpis = test->cpis + 1};
    for (const Variant *variant = variants; variant < variants + VARIANTS; variant++) {
        Runner runner = poisoned_runner(plan, request, variant);
        MUST(runner_run(&runner, &input, &error));
        check_arrivals(table_rows(runner.batch.data[stage->out[0]->index]),
                       table_rows(input.data[stage->in[ANGLE_PLOTS]->index]), echoes, variant->name);
    }
}

#define ANGLE(settings)                                                                                                \
    "{'type': 'mtd', 'window': 'none'}," SQUARE                                                                        \
    ", {'type': 'integrate'}," DENSE(9) ", {'type': 'plots'}, {'type': 'angle'" settings "}"
#define IN_TURN "'element_spacing_m': 0.5, 'transmitter_step_s': 3.3e-4"
#define PLANAR "'element_positions_m': [0, 0.5, 1, 1.5, [0.5, 0.5], [1, 0.5], [2.5, 1]]"

static const Case tiny[] = {
    {ANGLE(""), 1, 1, {6, ROWS, 9}, .radar = RADAR(IN_TURN), .input = "'transmitters': 3"},
};

static const Case all[] = {
    {ANGLE(""), 1, 2, {2, ROWS, 40}, .radar = RADAR("'element_spacing_m': 0.5")},
    {ANGLE(""), 1, 1, {45, ROWS, 20}, .radar = RADAR("'element_spacing_m': 0.4")}, // more than a work-group's items
    {ANGLE(""), 1, 2, {4, ROWS, 90}, .radar = RADAR("'element_positions_m': [100, 100.5, 102, 109.5]")},
    {ANGLE(""), 1, 2, {7, ROWS, 90}, .radar = RADAR(PLANAR)},
    {ANGLE(""), 1, 3, {12, ROWS, 90}, .radar = RADAR(IN_TURN), .input = "'transmitters': 3"},
    {ANGLE(""), 1, 1, {12, ROWS, 40}, .radar = RADAR(IN_TURN), .input = "'transmitters': 3, 'invert_doppler': true"},
    {ANGLE(", 'calibration': {'real': [1, 0, -0.5, 0, 2], 'imag': [0, 1, 0.5, 0, -1]}"),
     1,
     1,
     {5, ROWS, 40},
     .radar = RADAR("'element_spacing_m': 0.5")},
};

const Suite angle_suite = {&angle_stage, .tiny = CASES(tiny), .all = CASES(all), .check_case = check_case};

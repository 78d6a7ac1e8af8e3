#include "pipeline/model/cube.h"

#include "pipeline/base/numeric.h"

#include <stdio.h>

Cube cube_recorded(const Radar *radar, Element element, size_t channels, size_t pulses, size_t samples) {
    Cube cube = {
        .quantity = QUANTITY_IQ,
        .element = element,
        .channels = channels,
        .rows = {.kind = AXIS_PULSE, .length = pulses, .step = 1, .unit = "pulse"},
        .columns = {.kind = AXIS_RANGE, .length = samples, .step = 1, .unit = "sample"},
        .cpi_pulses = pulses,
        .whole_columns = samples,
        .real_samples = element_parts(element) == 1,
        .noise = {.looks = 1},
        .channel_set = {.count = channels, .gain = 1},
        .cpi_step = pulses,
        .sample_rate_hz = radar->sample_rate_hz,
        .array = {.transmitters = 1, .receivers = channels, .spacing_m = radar->element_spacing_m},
    };
    if (!isnan(radar->prf_hz)) {
        cube.rows.step = 1 / radar->prf_hz;
        cube.rows.unit = "s";
    }
    if (!isnan(radar->sample_rate_hz)) {
        cube.columns.origin = radar->range_start_m;
        cube.columns.step = SPEED_OF_LIGHT_MPS / (2 * radar->sample_rate_hz);
        cube.columns.unit = "m";
    }
    return cube;
}

Radar cube_radar(const Cube *cube, const Radar *recorded) {
    Radar radar = *recorded;
    radar.sample_rate_hz = cube->sample_rate_hz;
    radar.element_spacing_m = cube->array.spacing_m;
    return radar;
}

size_t cube_map_cells(const Cube *cube) {
    return cube->rows.length * cube->columns.length;
}

size_t cube_cells(const Cube *cube) {
    return cube->channels * cube_map_cells(cube);
}

size_t cube_bytes(const Cube *cube) {
    return cube_cells(cube) * element_size(cube->element);
}

bool cube_same_channels(const Cube *a, const Cube *b) {
    return a->channel_set.maker == b->channel_set.maker;
}

double cube_angle_deg(const Cube *cube, int channel) {
    const ChannelSet *set = &cube->channel_set;
    return set->angles_deg && channel >= 0 && (size_t)channel < set->count ? set->angles_deg[channel] : NAN;
}

void cube_gather_echoes(Cube *cube, size_t length) {
    cube->whole_columns -= min_size(cube->whole_columns, length - 1);
    if (cube->gate_columns)
        cube->columns.length = min_size(cube->columns.length, cube->gate_columns);
    cube->whole_columns = min_size(cube->whole_columns, cube->columns.length);
    cube->gate_columns = 0;
}

Status cube_require_iq(const Cube *cube, Error *error) {
    if (cube->real_samples)
        return FAIL(error, "needs I and Q, but the samples are real; put {\"type\": \"ddc\", \"frequency_hz\": IF} "
                           "first, with the frequency of their carrier as IF");
    return OK;
}

bool cube_is_float(const Cube *cube) {
    return element_with_parts(cube->element, 2) == ELEMENT_COMPLEX64;
}

const CpiRun *cube_cpi_run(const Cube *cube, int cpi) {
    size_t low = 0, high = cube->cpi_runs.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cube->cpi_runs.items[middle].first_cpi <= cpi)
            low = middle + 1;
        else
            high = middle;
    }
    return low && cube->cpi_runs.items[low - 1].record_cpis > 0 ? &cube->cpi_runs.items[low - 1] : NULL;
}

double cube_first_pulse(const Cube *cube, size_t cpi) {
    const CpiRun *run = cube_cpi_run(cube, (int)cpi);
    if (!run)
        return (double)(cpi * cube->cpi_step);
    size_t within = cpi - (size_t)run->first_cpi, record = within / (size_t)run->record_cpis;
    return run->first_pulse + (double)record * run->record_pulses +
           (double)(within % (size_t)run->record_cpis * cube->cpi_step);
}

Axis cube_rows_at(const Cube *cube, int cpi) {
    Axis rows = cube->rows;
    if (rows.kind == AXIS_AZIMUTH)
        rows.origin = axis_position(&rows, cube_first_pulse(cube, (size_t)cpi));
    return rows;
}

// How many of a strip's rows lie before and after a cell. One is negative for a cell off the strip. Blocks that no
// file has given are of a strip without an end.
static void place_in_strip(const Cube *cube, Cell cell, double *before, double *after) {
    const CpiRun *run = cube_cpi_run(cube, cell.cpi);
    int block = run ? (cell.cpi - run->first_cpi) % run->record_cpis : cube->strip.in_blocks ? cell.cpi : 0;
    double rows = run ? run->record_pulses : cube->strip.in_blocks ? INFINITY : (double)cube->cpi_step;
    *before = block * (double)cube->cpi_step + cell.doppler_bin - (double)cube->strip.margin;
    *after = rows - 1 - *before;
}

bool cube_owns(const Cube *cube, Cell cell) {
    double before, after;
    if (!cube->strip.in_blocks)
        return true;
    place_in_strip(cube, cell, &before, &after);
    return (size_t)cell.doppler_bin - cube->strip.margin < cube->cpi_step && after >= 0;
}

bool cube_lacks_aperture(const Cube *cube, Cell cell) {
    double before, after;
    if (!cube->strip.partial_rows)
        return false;
    place_in_strip(cube, cell, &before, &after);
    return fmin(before, after) < (double)cube->strip.partial_rows;
}

bool cube_beyond_strip(const Cube *cube, Cell cell) {
    double before, after;
    place_in_strip(cube, cell, &before, &after);
    return fmin(before, after) < 0;
}

size_t cube_offset(const Cube *cube, Cell cell) {
    return (size_t)(cell.doppler_bin - cube->rows.first_bin) * cube->columns.length + (size_t)cell.range_bin;
}

double cube_power(const Cube *cube, const void *data, size_t cell) {
    if (cube->element == ELEMENT_FLOAT32)
        return ((const float *)data)[cell];
    return squared_magnitude(((const float complex *)data)[cell]);
}

double axis_position(const Axis *axis, double index) {
    return axis->origin + index * axis->step;
}

double axis_index(const Axis *axis, double position) {
    return (position - axis->origin) / axis->step;
}

int axis_decimals(const Axis *axis) {
    return (int)fmin(9, fmax(1, ceil(1 - log10(axis->step))));
}

PositionText cell_position(const Cube *cube, Cell cell) {
    PositionText position;
    Axis rows = cube_rows_at(cube, cell.cpi);
    snprintf(position.text, sizeof position.text, "%.8g %s, %.6g %s", axis_position(&cube->columns, cell.range_bin),
             cube->columns.unit, axis_position(&rows, cell.doppler_bin - rows.first_bin), rows.unit);
    return position;
}

void cell_describe(const Cube *cube, Cell cell, Error *text) {
    if (cube->rows.kind == AXIS_PAIR)
        error_set(text, "CPI %d, pair %d, lag %.6g s", cell.cpi, cell.doppler_bin,
                  axis_position(&cube->columns, cell.range_bin));
    else
        error_set(text, "CPI %d, channel %d, range bin %d, %s %d (%s)", cell.cpi, cell.channel, cell.range_bin,
                  axis_cell_name(&cube->rows), cell.doppler_bin, cell_position(cube, cell).text);
}

const char *axis_name(const Axis *axis) {
    return (const char *[]){"pulse", "doppler", "range", "sample", "pair", "lag", "azimuth"}[axis->kind];
}

const char *axis_cell_name(const Axis *axis) {
    return (const char *[]){"pulse", "Doppler bin", "range bin", "sample", "pair", "lag", "azimuth bin"}[axis->kind];
}

const char *quantity_name(Quantity quantity) {
    return (const char *[]){"nothing", "I/Q", "power"}[quantity];
}

static const struct {
    const char *name;
    size_t parts, bits;
    Element real, paired;
} elements[] = {
    [ELEMENT_COMPLEX64] = {"complex64", 2, 32, ELEMENT_REAL_FLOAT32, ELEMENT_COMPLEX64},
    [ELEMENT_FLOAT32] = {"float32", 1, 32, ELEMENT_REAL_FLOAT32, ELEMENT_COMPLEX64},
    [ELEMENT_INT8] = {"complex int8", 2, 8, ELEMENT_REAL_INT8, ELEMENT_INT8},
    [ELEMENT_INT16] = {"complex int16", 2, 16, ELEMENT_REAL_INT16, ELEMENT_INT16},
    [ELEMENT_INT32] = {"complex int32", 2, 32, ELEMENT_REAL_INT32, ELEMENT_INT32},
    [ELEMENT_REAL_INT8] = {"real int8", 1, 8, ELEMENT_REAL_INT8, ELEMENT_INT8},
    [ELEMENT_REAL_INT16] = {"real int16", 1, 16, ELEMENT_REAL_INT16, ELEMENT_INT16},
    [ELEMENT_REAL_INT32] = {"real int32", 1, 32, ELEMENT_REAL_INT32, ELEMENT_INT32},
    [ELEMENT_REAL_FLOAT32] = {"real float32", 1, 32, ELEMENT_REAL_FLOAT32, ELEMENT_COMPLEX64},
};

const char *element_name(Element element) {
    return elements[element].name;
}

size_t element_size(Element element) {
    return elements[element].parts * elements[element].bits / 8;
}

size_t element_parts(Element element) {
    return elements[element].parts;
}

size_t element_bits(Element element) {
    return elements[element].bits;
}

Element element_with_parts(Element element, size_t parts) {
    return parts == 2 ? elements[element].paired : elements[element].real;
}

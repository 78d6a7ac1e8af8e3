#include "pipeline/cube.h"

#include "pipeline/numeric.h"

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
        .noise = {.looks = 1},
        .channel_set = {.count = channels, .gain = 1},
        .cpi_step = pulses,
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

bool cube_is_float(const Cube *cube) {
    return cube->element == ELEMENT_COMPLEX64 || cube->element == ELEMENT_FLOAT32;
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

double cube_time_s(const Cube *cube, const Radar *radar, size_t cpi) {
    return (cube_first_pulse(cube, cpi) + (double)(cube->cpi_pulses - 1) / 2) / radar->prf_hz;
}

size_t cube_offset(const Cube *cube, Cell cell) {
    return (size_t)(cell.doppler_bin - cube->rows.first_bin) * cube->columns.length + (size_t)cell.range_bin;
}

double cube_power(const Cube *cube, const void *data, size_t cell) {
    if (cube->element == ELEMENT_FLOAT32)
        return ((const float *)data)[cell];
    double complex z = ((const float complex *)data)[cell];
    return creal(z) * creal(z) + cimag(z) * cimag(z);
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
    snprintf(position.text, sizeof position.text, "%.8g %s, %.6g %s", axis_position(&cube->columns, cell.range_bin),
             cube->columns.unit, axis_position(&cube->rows, cell.doppler_bin - cube->rows.first_bin), cube->rows.unit);
    return position;
}

const char *axis_name(const Axis *axis) {
    return (const char *[]){"pulse", "doppler", "range", "sample", "pair", "lag"}[axis->kind];
}

const char *quantity_name(Quantity quantity) {
    return (const char *[]){"nothing", "I/Q", "power", "detections", "plots", "delays", "fixes"}[quantity];
}

const char *element_name(Element element) {
    return (const char *[]){"complex64", "float32", "complex int8", "complex int16", "complex int32"}[element];
}

size_t element_size(Element element) {
    return (size_t[]){8, 4, 2, 4, 8}[element];
}

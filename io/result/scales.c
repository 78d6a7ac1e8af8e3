#include "io/result/scales.h"

#include "io/result/result.h"

#include <hdf5_hl.h>

// Scales live in the root, where netCDF readers look for them and /stages stays a list of stages. A second link in
// /labelled, beside a link to each cube, lets xarray open everything with its coordinates in one call.
Status link_labelled(hid_t file, hid_t dataset, const char *name, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t group;
    TRY(hdf5_hold(hdf5_exists(file, "labelled") ? H5Gopen2(file, "labelled", H5P_DEFAULT)
                                                : H5Gcreate2(file, "labelled", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                  &scratch, &group, error));
    const char *unique = name; // a stage may be called "range"
    while (hdf5_exists(group, unique))
        TRY(pool_printf(&scratch, &unique, error, "%s_", unique));
    return hdf5_check(H5Olink(dataset, group, unique, H5P_DEFAULT, H5P_DEFAULT), error);
}

static Status write_scale(hid_t file, const char *name, hid_t type, const void *values, size_t count, const char *unit,
                          Error *error) {
    SCOPED Pool scratch = {0};
    hid_t scale;
    TRY(hdf5_write_array(file, name, type, &(hsize_t){count}, 1, values, &scratch, &scale, error));
    TRY(hdf5_check(H5DSset_scale(scale, name), error));
    if (unit)
        TRY(hdf5_write_text(scale, "units", unit, error));
    return link_labelled(file, scale, name, error);
}

Status list_numbers(Numbering numbering, Pool *pool, int **numbers, Error *error) {
    TRY(NEW(*numbers, numbering.count, pool, error));
    for (size_t i = 0; i < numbering.count; i++)
        (*numbers)[i] = numbering_number(numbering, i);
    return OK;
}

static Status write_numbering(hid_t file, const char *name, Numbering numbering, Error *error) {
    SCOPED Pool scratch = {0};
    int *numbers;
    TRY(list_numbers(numbering, &scratch, &numbers, error));
    return write_scale(file, name, H5T_NATIVE_INT, numbers, numbering.count, NULL, error);
}

static Status write_axis(hid_t file, const char *name, const Axis *axis, Error *error) {
    SCOPED Pool scratch = {0};
    double *positions;
    TRY(NEW(positions, axis->length, &scratch, error));
    for (size_t i = 0; i < axis->length; i++)
        positions[i] = axis_position(axis, (double)i);
    return write_scale(file, name, H5T_NATIVE_DOUBLE, positions, axis->length, axis->unit, error);
}

// An axis is called by its kind, with the name of the last stage that has changed it since it took that kind.
// Gathering echoes into their ranges is no change, so samples that go on past a range gate are the ones to be named.
static Status scale_name(const Value *value, bool rows, Pool *pool, const char **name, Error *error) {
    const Axis *axis = rows ? &value->cube.rows : &value->cube.columns;
    *name = axis_name(axis);
    if (!rows && value->cube.gate_columns)
        return pool_printf(pool, name, error, "%s_input", *name);
    for (; value->producer; value = value->producer->in[0]) {
        const Cube *before = &value->producer->in[0]->cube;
        const Axis *earlier = rows ? &before->rows : &before->columns;
        if (earlier->kind != axis->kind)
            break;
        if (earlier->step != axis->step ||
            (rows && (earlier->length != axis->length || earlier->origin != axis->origin)))
            return pool_printf(pool, name, error, "%s_%s", *name, value->name);
    }
    return OK;
}

static Status write_scales(const StoredValue *self, const Value *value, Pool *pool, const char *names[4],
                           Error *error) {
    hid_t file = self->file;
    names[0] = "cpi";
    TRY(result_channel_scale(&value->cube, pool, &names[1], error));
    TRY(scale_name(value, true, pool, &names[2], error));
    TRY(scale_name(value, false, pool, &names[3], error));
    for (size_t d = 0; d < 4; d++)
        if (!hdf5_exists(file, names[d]))
            TRY(d < 2 ? write_numbering(file, names[d], d ? self->channels : self->cpis, error)
                      : write_axis(file, names[d],
                                   d == 2 ? &value->cube.rows : plan_labelled_columns(self->plan, &value->cube.columns),
                                   error));
    return OK;
}

// A value for each entry of a scale.
static Status write_coordinate(hid_t file, const char *name, const double *values, size_t count, const char *unit,
                               hid_t scale, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t dataset;
    TRY(hdf5_write_array(file, name, H5T_NATIVE_DOUBLE, &(hsize_t){count}, 1, values, &scratch, &dataset, error));
    TRY(hdf5_write_text(dataset, "units", unit, error));
    TRY(hdf5_check(H5DSattach_scale(dataset, scale, 0), error));
    return link_labelled(file, dataset, name, error);
}

static Status write_angles(const StoredValue *self, const Value *value, const char *name, hid_t channel_scale,
                           Error *error) {
    SCOPED Pool scratch = {0};
    Numbering beams = self->channels;
    double *angles_deg;
    TRY(NEW(angles_deg, beams.count, &scratch, error));
    for (size_t b = 0; b < beams.count; b++)
        angles_deg[b] = cube_angle_deg(&value->cube, numbering_number(beams, b));
    return write_coordinate(self->file, name, angles_deg, beams.count, "degree", channel_scale, error);
}

// Beams keep their numbers as their scale, so their angles are what netCDF calls an auxiliary coordinate.
static Status attach_angles(const StoredValue *self, const Value *value, const char *channel_scale, Error *names,
                            Error *error) {
    SCOPED Pool scratch = {0};
    const char *name;
    hid_t scale;
    TRY(pool_printf(&scratch, &name, error, "angle_%s", value->cube.channel_set.maker));
    TRY(hdf5_hold(H5Dopen2(self->file, channel_scale, H5P_DEFAULT), &scratch, &scale, error));
    if (!hdf5_exists(self->file, name))
        TRY(write_angles(self, value, name, scale, error));
    error_append(names, "%s%s", *names->message ? " " : "", name);
    return OK;
}

// Likewise the times of the CPIs, if they are known: of the middle, as in the tables, and of the first pulse, from
// which the pulse scale counts.
static Status attach_times(const StoredValue *self, Error *names, Error *error) {
    SCOPED Pool scratch = {0};
    size_t count = self->cpis.count;
    double *times_s;
    hid_t scale;
    if (isnan(self->plan->radar.prf_hz))
        return OK;
    error_append(names, "time start_time");
    if (hdf5_exists(self->file, "time"))
        return OK;
    TRY(NEW(times_s, 2 * count, &scratch, error));
    for (size_t c = 0; c < count; c++) {
        Cpi cpi = cpi_describe(self->listed, &self->plan->values[0].cube, &self->plan->radar,
                               numbering_number(self->cpis, c));
        times_s[c] = cpi.time_s;
        times_s[count + c] = cpi.start_s;
    }
    TRY(hdf5_hold(H5Dopen2(self->file, "cpi", H5P_DEFAULT), &scratch, &scale, error));
    TRY(write_coordinate(self->file, "time", times_s, count, "s", scale, error));
    return write_coordinate(self->file, "start_time", times_s + count, count, "s", scale, error);
}

// The azimuth scale is that of CPI 0, and every other block of the image lies an offset further on.
static Status describe_blocks(const StoredValue *self, const Value *value, Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &value->cube;
    Numbering cpis = self->cpis;
    int own_rows[] = {(int)cube->strip.margin, (int)(cube->strip.margin + cube->cpi_step)};
    double *offsets_m;
    TRY(hdf5_write_attribute(self->dataset, "own_rows", H5T_NATIVE_INT, own_rows, COUNT(own_rows), error));
    if (hdf5_exists(self->file, "azimuth_offset"))
        return OK;
    TRY(NEW(offsets_m, cpis.count, &scratch, error));
    for (size_t c = 0; c < cpis.count; c++)
        offsets_m[c] = cube_first_pulse(cube, (size_t)numbering_number(cpis, c)) * cube->rows.step;
    hid_t cpi_scale;
    TRY(hdf5_hold(H5Dopen2(self->file, "cpi", H5P_DEFAULT), &scratch, &cpi_scale, error));
    return write_coordinate(self->file, "azimuth_offset", offsets_m, cpis.count, "m", cpi_scale, error);
}

Status scales_attach(const StoredValue *self, const Value *value, Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &value->cube;
    const char *scales[4];
    hid_t scale;
    TRY(write_scales(self, value, &scratch, scales, error));
    const char *labels[] = {"cpi", "channel", axis_name(&cube->rows), axis_name(&cube->columns)};
    for (unsigned d = 0; d < 4; d++) {
        TRY(hdf5_hold(H5Dopen2(self->file, scales[d], H5P_DEFAULT), &scratch, &scale, error));
        TRY(hdf5_check(H5DSattach_scale(self->dataset, scale, d), error));
        TRY(hdf5_check(H5DSset_label(self->dataset, d, labels[d]), error));
    }
    if (cube->rows.kind == AXIS_AZIMUTH)
        TRY(describe_blocks(self, value, error));
    Error names = {""};
    TRY(attach_times(self, &names, error));
    if (cube->channel_set.angles_deg)
        TRY(attach_angles(self, value, scales[1], &names, error));
    return *names.message ? hdf5_write_text(self->dataset, "coordinates", names.message, error) : OK;
}

#include "io/result_writer.h"

#include "io/hdf5.h"
#include "io/result.h"
#include "io/tdoa_files.h"
#include "pipeline/version.h"

#include <hdf5_hl.h>

struct ResultWriter {
    ResultContents contents;
    Hdf5Output *file;
    hid_t cubes[MAX_VALUES], types[MAX_VALUES];
    Numbering channels[MAX_VALUES]; // that each cube keeps
    Hdf5Table tables[MAX_VALUES];
};

// Scales live in the root, where netCDF readers look for them and /stages stays a list of stages. A second link in
// /labelled, beside a link to each cube, lets xarray open everything with its coordinates in one call.
static Status link_labelled(hid_t file, hid_t dataset, const char *name, Error *error) {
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
    TRY(hdf5_create_array(file, name, type, &(hsize_t){count}, 1, &scratch, &scale, error));
    TRY(hdf5_check(H5Dwrite(scale, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), error));
    TRY(hdf5_check(H5DSset_scale(scale, name), error));
    if (unit)
        TRY(hdf5_write_text(scale, "units", unit, error));
    return link_labelled(file, scale, name, error);
}

static Status list_numbers(Numbering numbering, Pool *pool, int **numbers, Error *error) {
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
static Status scale_name(const Value *value, bool rows, Pool *pool, const char **name, Error *error) {
    const Axis *axis = rows ? &value->cube.rows : &value->cube.columns;
    *name = axis_name(axis);
    for (; value->producer; value = value->producer->in[0]) {
        const Cube *before = &value->producer->in[0]->cube;
        const Axis *earlier = rows ? &before->rows : &before->columns;
        if (earlier->kind != axis->kind)
            break;
        if (earlier->length != axis->length || earlier->origin != axis->origin || earlier->step != axis->step)
            return pool_printf(pool, name, error, "%s_%s", *name, value->name);
    }
    return OK;
}

static Status write_scales(const ResultWriter *self, const Value *value, Pool *pool, const char *names[4],
                           Error *error) {
    hid_t file = self->file->id;
    names[0] = "cpi";
    TRY(result_channel_scale(&value->cube, pool, &names[1], error));
    TRY(scale_name(value, true, pool, &names[2], error));
    TRY(scale_name(value, false, pool, &names[3], error));
    for (size_t d = 0; d < 4; d++)
        if (!hdf5_exists(file, names[d]))
            TRY(d < 2 ? write_numbering(file, names[d], d ? self->channels[value->index] : self->contents.cpis, error)
                      : write_axis(file, names[d], d == 2 ? &value->cube.rows : &value->cube.columns, error));
    return OK;
}

// A value for each entry of a scale.
static Status write_coordinate(hid_t file, const char *name, const double *values, size_t count, const char *unit,
                               hid_t scale, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t dataset;
    TRY(hdf5_create_array(file, name, H5T_NATIVE_DOUBLE, &(hsize_t){count}, 1, &scratch, &dataset, error));
    TRY(hdf5_check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), error));
    TRY(hdf5_write_text(dataset, "units", unit, error));
    TRY(hdf5_check(H5DSattach_scale(dataset, scale, 0), error));
    return link_labelled(file, dataset, name, error);
}

static Status write_angles(const ResultWriter *self, const Value *value, const char *name, hid_t channel_scale,
                           Error *error) {
    SCOPED Pool scratch = {0};
    Numbering beams = self->channels[value->index];
    double *angles_deg;
    TRY(NEW(angles_deg, beams.count, &scratch, error));
    for (size_t b = 0; b < beams.count; b++)
        angles_deg[b] = cube_angle_deg(&value->cube, numbering_number(beams, b));
    return write_coordinate(self->file->id, name, angles_deg, beams.count, "degree", channel_scale, error);
}

// Beams keep their numbers as their scale, so their angles are what netCDF calls an auxiliary coordinate.
static Status attach_angles(const ResultWriter *self, const Value *value, const char *channel_scale, Error *error) {
    SCOPED Pool scratch = {0};
    const char *name;
    hid_t scale;
    TRY(pool_printf(&scratch, &name, error, "angle_%s", value->cube.channel_set.maker));
    TRY(hdf5_hold(H5Dopen2(self->file->id, channel_scale, H5P_DEFAULT), &scratch, &scale, error));
    if (!hdf5_exists(self->file->id, name))
        TRY(write_angles(self, value, name, scale, error));
    return hdf5_write_text(self->cubes[value->index], "coordinates", name, error);
}

// The azimuth scale is that of CPI 0, and every other block of the image lies an offset further on.
static Status describe_blocks(const ResultWriter *self, const Value *value, Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &value->cube;
    Numbering cpis = self->contents.cpis;
    int own_rows[] = {(int)cube->strip.margin, (int)(cube->strip.margin + cube->cpi_step)};
    double *offsets_m;
    TRY(hdf5_write_attribute(self->cubes[value->index], "own_rows", H5T_NATIVE_INT, own_rows, COUNT(own_rows), error));
    if (hdf5_exists(self->file->id, "azimuth_offset"))
        return OK;
    TRY(NEW(offsets_m, cpis.count, &scratch, error));
    for (size_t c = 0; c < cpis.count; c++)
        offsets_m[c] = cube_first_pulse(cube, (size_t)numbering_number(cpis, c)) * cube->rows.step;
    hid_t cpi_scale;
    TRY(hdf5_hold(H5Dopen2(self->file->id, "cpi", H5P_DEFAULT), &scratch, &cpi_scale, error));
    return write_coordinate(self->file->id, "azimuth_offset", offsets_m, cpis.count, "m", cpi_scale, error);
}

static Status choose_channels(ResultWriter *self, const Value *value, Pool *pool, Error *error) {
    Numbering *kept = &self->channels[value->index];
    TRY(numbering_common(cube_channels(&value->cube), self->contents.channels, pool, kept, error));
    if (!kept->count)
        *kept = cube_channels(&value->cube);
    return OK;
}

static Status create_cube(ResultWriter *self, const Value *value, Pool *pool, Error *error) {
    const Cube *cube = &value->cube;
    TRY(choose_channels(self, value, pool, error));
    hsize_t shape[] = {self->contents.cpis.count, self->channels[value->index].count, cube->rows.length,
                       cube->columns.length};
    hid_t file = self->file->id, *dataset = &self->cubes[value->index], scale;
    const char *path, *scales[4];
    TRY(value_name(value, pool, &path, error));
    TRY(pool_printf(pool, &path, error, "stages/%s", path));
    TRY(hdf5_element_type(cube->element, pool, &self->types[value->index], error));
    TRY(hdf5_create_array(file, path, self->types[value->index], shape, 4, pool, dataset, error));
    TRY(hdf5_write_text(*dataset, "quantity", quantity_name(cube->quantity), error));
    TRY(write_scales(self, value, pool, scales, error));
    const char *labels[] = {"cpi", "channel", axis_name(&cube->rows), axis_name(&cube->columns)};
    for (unsigned d = 0; d < 4; d++) {
        TRY(hdf5_hold(H5Dopen2(file, scales[d], H5P_DEFAULT), pool, &scale, error));
        TRY(hdf5_check(H5DSattach_scale(*dataset, scale, d), error));
        TRY(hdf5_check(H5DSset_label(*dataset, d, labels[d]), error));
    }
    if (cube->rows.kind == AXIS_AZIMUTH)
        TRY(describe_blocks(self, value, error));
    return cube->channel_set.angles_deg ? attach_angles(self, value, scales[1], error) : OK;
}

// After all scales, which keep their names if a stage has the same.
static Status label_cubes(const ResultWriter *self, Pool *pool, Error *error) {
    for (size_t v = 0; v < MAX_VALUES; v++) {
        const Value *value = &self->contents.plan->values[v];
        const char *name;
        if (!self->cubes[v])
            continue;
        TRY(pool_printf(pool, &name, error, value->part ? "%s_%s" : "%s", value->name, value->part));
        TRY(link_labelled(self->file->id, self->cubes[v], name, error));
    }
    return OK;
}

static Status write_inputs(hid_t file, const Source *source, Error *error) {
    SCOPED Pool scratch = {0};
    SourceFile only = {source->path, numbering_number(source->cpis, 0), (int)source->cpis.count};
    hid_t text, row, dataset;
    TRY(hdf5_text_type(&scratch, &text, error));
    TRY(hdf5_hold(H5Tcreate(H5T_COMPOUND, sizeof only), &scratch, &row, error));
    TRY(hdf5_check(H5Tinsert(row, "path", offsetof(SourceFile, path), text), error));
    TRY(hdf5_check(H5Tinsert(row, "first_cpi", offsetof(SourceFile, first_cpi), H5T_NATIVE_INT), error));
    TRY(hdf5_check(H5Tinsert(row, "cpis", offsetof(SourceFile, cpis), H5T_NATIVE_INT), error));
    TRY(hdf5_create_array(file, "inputs", row, &(hsize_t){source->files ? source->file_count : 1}, 1, &scratch,
                          &dataset, error));
    return hdf5_check(H5Dwrite(dataset, row, H5S_ALL, H5S_ALL, H5P_DEFAULT, source->files ? source->files : &only),
                      error);
}

static Status write_table(hid_t file, const TableType *type, Rows rows, Pool *pool, Error *error) {
    Hdf5Table table;
    if (!rows.count)
        return OK;
    TRY(hdf5_create_table(file, type, pool, &table, error));
    return hdf5_append(&table, rows, error);
}

static Status write_provenance(const ResultWriter *self, Pool *pool, Error *error) {
    const ResultContents *contents = &self->contents;
    const Cube *input = &contents->plan->values[0].cube;
    int shape[] = {(int)input->channel_set.count, (int)input->rows.length, (int)input->columns.length};
    hid_t file = self->file->id;
    TRY(hdf5_write_attribute(file, "format_version", H5T_NATIVE_INT, &(int){RESULT_FORMAT_VERSION}, 1, error));
    TRY(hdf5_write_text(file, "version", RADARCHAIN_VERSION, error));
    TRY(hdf5_write_text(file, "config", contents->config, error));
    TRY(hdf5_write_text(file, "device", contents->device, error));
    TRY(hdf5_write_attribute(file, "cpi_shape", H5T_NATIVE_INT, shape, COUNT(shape), error));
    TRY(write_inputs(file, contents->source, error));
    TRY(write_table(file, &cpi_run_table, (Rows){input->cpi_runs.items, input->cpi_runs.count}, pool, error));
    TRY(stations_write(file, &contents->plan->radar, error));
    TRY(write_table(file, emitter_table_of(&contents->plan->radar), contents->emitters, pool, error));
    return write_table(file, &truth_table, contents->truth, pool, error);
}

static Status write_processed(hid_t file, const char *path, Numbering numbering, Error *error) {
    SCOPED Pool scratch = {0};
    int *numbers;
    hid_t dataset;
    TRY(list_numbers(numbering, &scratch, &numbers, error));
    TRY(hdf5_create_array(file, path, H5T_NATIVE_INT, &(hsize_t){numbering.count}, 1, &scratch, &dataset, error));
    return hdf5_check(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers), error);
}

static Status lay_out(ResultWriter *self, Pool *pool, Error *error) {
    const Plan *plan = self->contents.plan;
    hid_t stages;
    TRY(write_provenance(self, pool, error));
    TRY(write_processed(self->file->id, "processed/cpi", self->contents.source->cpis, error));
    TRY(write_processed(self->file->id, "processed/channel", cube_channels(&plan->values[plan->value_count - 1].cube),
                        error));
    TRY(hdf5_hold(H5Gcreate2(self->file->id, "stages", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), pool, &stages, error));
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++)
        if (self->contents.values & value_bit(value))
            TRY(value->table ? hdf5_create_table(self->file->id, value->table, pool, &self->tables[value->index], error)
                             : create_cube(self, value, pool, error));
    return label_cubes(self, pool, error);
}

Status result_writer_create(const char *path, const ResultContents *contents, Pool *pool, ResultWriter **writer,
                            Error *error) {
    TRY(NEW(*writer, 1, pool, error));
    (*writer)->contents = *contents;
    TRY(hdf5_create(path, pool, &(*writer)->file, error));
    TRY_WRITING(lay_out(*writer, pool, error), (*writer)->file, error);
    return OK;
}

static Status write_maps(const ResultWriter *self, const Value *value, size_t first, const Batch *batch, Error *error) {
    const Source *source = self->contents.source;
    const Cube *cube = &value->cube;
    const hsize_t count[] = {1, 1, cube->rows.length, cube->columns.length};
    for (size_t map = 0; map < batch->cpis * cube->channels; map++) {
        size_t cpi, channel;
        const char *data = (char *)batch->data[value->index] + map * cube_map_cells(cube) * element_size(cube->element);
        if (numbering_find(self->contents.cpis, numbering_number(source->cpis, first + map / cube->channels), &cpi) &&
            numbering_find(self->channels[value->index], numbering_number(cube_channels(cube), map % cube->channels),
                           &channel))
            TRY(hdf5_write_box(self->cubes[value->index], self->types[value->index], (hsize_t[4]){cpi, channel}, count,
                               data, error));
    }
    return OK;
}

Status result_writer_write(ResultWriter *writer, size_t first, const Batch *batch, Error *error) {
    const Plan *plan = writer->contents.plan;
    for (size_t v = 0; v < plan->value_count; v++)
        if (writer->contents.values >> v & 1)
            TRY_WRITING(plan->values[v].table ? hdf5_append(&writer->tables[v], table_rows(batch->data[v]), error)
                                              : write_maps(writer, &plan->values[v], first, batch, error),
                        writer->file, error);
    return OK;
}

Status result_writer_close(ResultWriter *writer, const char *timings, OutputFile **file, Error *error) {
    TRY_WRITING(hdf5_write_text(writer->file->id, "timings", timings, error), writer->file, error);
    TRY_WRITING(hdf5_close(writer->file, error), writer->file, error);
    *file = writer->file->output;
    return OK;
}

#include "io/result/writer.h"

#include "io/hdf5/hdf5.h"
#include "io/hdf5/stations.h"
#include "io/result/learnt.h"
#include "io/result/result.h"
#include "io/result/scales.h"
#include "pipeline/base/version.h"
#include "pipeline/model/truth.h"

// Where modes take turns, a batch may be one CPI. HDF5 takes as long over its few rows as over thousands.
enum { ROWS_WORTH_WRITING = 4096 };

// The cubes of one mode.
typedef struct {
    const Plan *plan;
    hid_t group;
    Numbering cpis;
    hid_t datasets[MAX_VALUES], types[MAX_VALUES];
    Numbering channels[MAX_VALUES]; // that each cube keeps
} StoredCubes;

struct ResultWriter {
    ResultContents contents;
    const Source *whole;
    Hdf5Output *file;
    StoredCubes *modes;
    Hdf5Table tables[MAX_VALUES];
    Vector unwritten[MAX_VALUES]; // rows of those
    Vector overflows;
    Pool *pool;
};

static Status create_cube(StoredCubes *self, const Value *value, Numbering channels, Cpis listed, Pool *pool,
                          Error *error) {
    const Cube *cube = &value->cube;
    Numbering *kept = &self->channels[value->index];
    TRY(numbering_common(cube_channels(cube), channels, pool, kept, error));
    if (!kept->count)
        *kept = cube_channels(cube);
    hsize_t shape[] = {self->cpis.count, kept->count, cube->rows.length, cube->columns.length};
    hid_t *dataset = &self->datasets[value->index];
    const char *path;
    TRY(result_path(value, false, pool, &path, error));
    TRY(hdf5_element_type(cube->element, pool, &self->types[value->index], error));
    TRY(hdf5_create_array(self->group, path, self->types[value->index], shape, 4, pool, dataset, error));
    TRY(hdf5_write_text(*dataset, "quantity", quantity_name(cube->quantity), error));
    return scales_attach(&(StoredValue){self->group, *dataset, self->cpis, *kept, self->plan, listed}, value, error);
}

static Status create_table(ResultWriter *self, const Value *value, Pool *pool, Error *error) {
    Hdf5Table *table = &self->tables[value->index];
    const char *path;
    TRY(result_path(value, plan_is_last_table(self->contents.modes->plan, self->contents.values, value), pool, &path,
                    error));
    TRY(hdf5_create_table(self->file->id, path, table_exported(value->table), pool, table, error));
    return hdf5_write_text(table->dataset, "stage", value->name, error);
}

// After all scales, which keep their names if a stage has the same.
static Status label_cubes(const StoredCubes *self, Pool *pool, Error *error) {
    for (size_t v = 0; v < MAX_VALUES; v++) {
        const Value *value = &self->plan->values[v];
        const char *name;
        if (!self->datasets[v])
            continue;
        TRY(pool_printf(pool, &name, error, value->part ? "%s_%s" : "%s", value->name, value->part));
        TRY(link_labelled(self->group, self->datasets[v], name, error));
    }
    return OK;
}

static Status create_cubes(const ResultWriter *writer, size_t mode, Pool *pool, Error *error) {
    const ResultContents *contents = &writer->contents;
    StoredCubes *self = &writer->modes[mode];
    const Plan *plan = self->plan = contents->modes[mode].plan;
    const char *path;
    hid_t stages;
    self->group = writer->file->id;
    TRY(result_mode_group(mode, contents->mode_count, pool, &path, error));
    if (contents->mode_count > 1)
        TRY(hdf5_hold(H5Gcreate2(self->group, path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), pool, &self->group, error));
    TRY(hdf5_hold(H5Gcreate2(self->group, "stages", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), pool, &stages, error));
    TRY(modes_select(writer->whole->listed, contents->cpis, mode, pool, &self->cpis, error));
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++)
        if (contents->values & value_bit(value) && !value->table)
            TRY(create_cube(self, value, contents->channels, writer->whole->listed, pool, error));
    return label_cubes(self, pool, error);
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
    return hdf5_write_array(file, "inputs", row, &(hsize_t){source->files ? source->file_count : 1}, 1,
                            source->files ? source->files : &only, &scratch, &dataset, error);
}

static Status write_table(hid_t file, const TableType *type, Rows rows, Pool *pool, Error *error) {
    Hdf5Table table;
    if (!rows.count)
        return OK;
    TRY(hdf5_create_table(file, type->name, type, pool, &table, error));
    return hdf5_append(&table, rows, error);
}

static Status write_modes(const ResultWriter *self, Pool *pool, Error *error) {
    const Mode *modes = self->contents.modes;
    Cpis listed = self->whole->listed;
    ModeShape shapes[MAX_MODES];
    for (size_t m = 0; m < self->contents.mode_count; m++)
        shapes[m] = (ModeShape){modes[m].plan->radar.prf_hz, (int)modes[m].plan->values[0].cube.cpi_pulses};
    TRY(write_table(self->file->id, &cpi_table, (Rows){listed.items, listed.count}, pool, error));
    return write_table(self->file->id, &mode_table, (Rows){shapes, listed.count ? self->contents.mode_count : 0}, pool,
                       error);
}

static Status write_provenance(const ResultWriter *self, Pool *pool, Error *error) {
    const ResultContents *contents = &self->contents;
    const Plan *plan = contents->modes->plan;
    const Cube *input = &plan->values[0].cube;
    int shape[] = {(int)input->channel_set.count, (int)input->rows.length, (int)input->columns.length};
    hid_t file = self->file->id;
    TRY(hdf5_write_attribute(file, "format_version", H5T_NATIVE_INT, &(int){RESULT_FORMAT_VERSION}, 1, error));
    TRY(hdf5_write_text(file, "version", RADARCHAIN_VERSION, error));
    TRY(hdf5_write_text(file, "config", contents->config, error));
    TRY(hdf5_write_text(file, "device", contents->device, error));
    TRY(hdf5_write_attribute(file, "cpi_shape", H5T_NATIVE_INT, shape, COUNT(shape), error));
    TRY(write_inputs(file, self->whole, error));
    TRY(write_modes(self, pool, error));
    TRY(write_table(file, &cpi_run_table, (Rows){input->cpi_runs.items, input->cpi_runs.count}, pool, error));
    TRY(stations_write(file, &plan->radar, error));
    TRY(write_table(file, emitter_table_of(&plan->radar), contents->emitters, pool, error));
    return write_table(file, &truth_table, contents->truth, pool, error);
}

static Status write_processed(hid_t file, const char *path, Numbering numbering, Error *error) {
    SCOPED Pool scratch = {0};
    int *numbers;
    hid_t dataset;
    TRY(list_numbers(numbering, &scratch, &numbers, error));
    return hdf5_write_array(file, path, H5T_NATIVE_INT, &(hsize_t){numbering.count}, 1, numbers, &scratch, &dataset,
                            error);
}

static Status lay_out(ResultWriter *self, Pool *pool, Error *error) {
    const Plan *plan = self->contents.modes->plan;
    TRY(write_provenance(self, pool, error));
    TRY(write_processed(self->file->id, "processed/channel", cube_channels(&plan->values[plan->value_count - 1].cube),
                        error));
    TRY(NEW(self->modes, self->contents.mode_count, pool, error));
    for (size_t m = 0; m < self->contents.mode_count; m++)
        TRY(create_cubes(self, m, pool, error));
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++)
        if (self->contents.values & value_bit(value) && value->table)
            TRY(create_table(self, value, pool, error));
    return OK;
}

Status result_writer_create(const char *path, const ResultContents *contents, Pool *pool, ResultWriter **writer,
                            Error *error) {
    TRY(NEW(*writer, 1, pool, error));
    (*writer)->contents = *contents;
    (*writer)->whole = source_whole(contents->modes->source);
    (*writer)->pool = pool;
    TRY(hdf5_create(path, pool, &(*writer)->file, error));
    TRY_WRITING(lay_out(*writer, pool, error), (*writer)->file, error);
    return OK;
}

static Status write_maps(const StoredCubes *self, const Value *value, const Batch *batch, Error *error) {
    const Cube *cube = &value->cube;
    const hsize_t count[] = {1, 1, cube->rows.length, cube->columns.length};
    for (size_t map = 0; map < batch->cpis * cube->channels; map++) {
        size_t cpi, channel;
        const char *data = (char *)batch->data[value->index] + map * cube_map_cells(cube) * element_size(cube->element);
        if (numbering_find(self->cpis, batch->cpi[map / cube->channels].number, &cpi) &&
            numbering_find(self->channels[value->index], numbering_number(cube_channels(cube), map % cube->channels),
                           &channel))
            TRY(hdf5_write_box(self->datasets[value->index], self->types[value->index], (hsize_t[4]){cpi, channel},
                               count, data, error));
    }
    return OK;
}

static Status flush_rows(ResultWriter *self, size_t value, Error *error) {
    Rows rows = {self->unwritten[value].items, self->unwritten[value].count};
    self->unwritten[value].count = 0;
    return hdf5_append(&self->tables[value], rows, error);
}

static Status write_rows(ResultWriter *self, const Value *value, const Batch *batch, Error *error) {
    SCOPED Pool scratch = {0};
    Rows rows;
    TRY(rows_export(value, cpis_of_batch(batch), table_rows(batch->data[value->index]), &scratch, &rows, error));
    Hdf5Table *table = &self->tables[value->index];
    if (self->unwritten[value->index].count + rows.count >= ROWS_WORTH_WRITING)
        TRY(flush_rows(self, value->index, error));
    if (rows.count >= ROWS_WORTH_WRITING)
        return hdf5_append(table, rows, error);
    return vector_append(&self->unwritten[value->index], rows.rows, rows.count, table->type->row_size, self->pool,
                         error);
}

Status result_writer_write(ResultWriter *writer, const Batch *batch, Error *error) {
    const StoredCubes *cubes = &writer->modes[batch->cpi->mode];
    const Plan *plan = cubes->plan;
    for (size_t v = 0; v < plan->value_count; v++)
        if (writer->contents.values >> v & 1)
            TRY_WRITING(plan->values[v].table ? write_rows(writer, &plan->values[v], batch, error)
                                              : write_maps(cubes, &plan->values[v], batch, error),
                        writer->file, error);
    return vector_append(&writer->overflows, batch->overflows, batch->overflow_count, sizeof(Overflow), writer->pool,
                         error);
}

Status result_writer_add_learnt(ResultWriter *writer, const OrderedStages *ordered, Error *error) {
    for (size_t m = 0; m < writer->contents.mode_count; m++) {
        const Plan *plan = writer->modes[m].plan;
        for (const Stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
            const float *values[MAX_LEARNT_ARRAYS] = {0};
            for (size_t a = 0; stage->learnt && a < stage->learnt->count; a++)
                values[a] = ordered_learnt(ordered, stage, m, a);
            if (values[0])
                TRY_WRITING(learnt_write(writer->file->id, stage, m, values, error), writer->file, error);
        }
    }
    return OK;
}

// The tables cover every CPI but those that overflowed.
static Status write_coverage(const ResultWriter *self, Error *error) {
    SCOPED Pool scratch = {0};
    const Overflow *overflows = self->overflows.items;
    Numbering all = self->whole->cpis;
    size_t left_out = 0;
    int *kept;
    TRY(NEW(kept, all.count, &scratch, error));
    for (size_t c = 0; c < all.count; c++) {
        if (left_out < self->overflows.count && overflows[left_out].cpi == numbering_number(all, c))
            left_out++;
        else
            kept[c - left_out] = numbering_number(all, c);
    }
    TRY(write_processed(self->file->id, "processed/cpi", (Numbering){all.count - left_out, kept}, error));
    return write_table(self->file->id, &overflow_table, (Rows){overflows, left_out}, &scratch, error);
}

Status result_writer_close(ResultWriter *writer, const char *timings, const char *warnings, const char *input_warnings,
                           OutputFile **file, Error *error) {
    for (size_t v = 0; v < MAX_VALUES; v++)
        TRY_WRITING(flush_rows(writer, v, error), writer->file, error);
    TRY_WRITING(write_coverage(writer, error), writer->file, error);
    TRY_WRITING(hdf5_write_text(writer->file->id, "warnings", warnings, error), writer->file, error);
    TRY_WRITING(hdf5_write_text(writer->file->id, "input_warnings", input_warnings, error), writer->file, error);
    TRY_WRITING(hdf5_write_text(writer->file->id, "timings", timings, error), writer->file, error);
    TRY_WRITING(hdf5_close(writer->file, error), writer->file, error);
    *file = writer->file->output;
    return OK;
}

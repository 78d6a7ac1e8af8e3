#include "io/result/result.h"

#include "io/hdf5/hdf5.h"
#include "io/hdf5/stations.h"
#include "io/table/table_source.h"
#include "pipeline/base/version.h"
#include "pipeline/engine/overflow.h"
#include "pipeline/model/truth.h"

#include <string.h>

bool is_result_file(const char *path) {
    SCOPED Pool scratch = {0};
    Error ignored;
    hid_t file;
    return hdf5_open(path, &scratch, &file, &ignored) == OK && H5Aexists(file, "format_version") > 0 &&
           H5Aexists(file, "config") > 0 && H5Aexists(file, "cpi_shape") > 0;
}

static Status read_numbering(hid_t file, const char *name, Pool *pool, Numbering *numbering, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t scale;
    Shape shape;
    int *numbers;
    if (!hdf5_exists(file, name))
        return OK;
    TRY(hdf5_hold(H5Dopen2(file, name, H5P_DEFAULT), &scratch, &scale, error));
    TRY(hdf5_shape(scale, &shape, error));
    if (shape.rank != 1)
        return FAIL(error, "/%s is not a list", name);
    TRY(NEW(numbers, shape.length[0], pool, error));
    *numbering = (Numbering){shape.length[0], numbers};
    return hdf5_check(H5Dread(scale, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers), error);
}

static Status text_attribute(const cJSON *attributes, const char *name, const char **text, Error *error) {
    *text = cJSON_GetStringValue(json_get(attributes, name));
    return *text ? OK : FAIL(error, "the attribute \"%s\" is missing", name);
}

static const char *text_or_empty(const cJSON *attributes, const char *name) {
    const char *text = cJSON_GetStringValue(json_get(attributes, name));
    return text ? text : "";
}

static Status read_header(Result *self, Pool *pool, Error *error) {
    cJSON *attributes;
    TRY(hdf5_read_attributes(self->file, pool, &attributes, error));
    double format = cJSON_GetNumberValue(json_get(attributes, "format_version"));
    if (isnan(format))
        return FAIL(error, "not a result file; `radarchain run -o` writes those");
    if (format != RESULT_FORMAT_VERSION)
        return FAIL(error, "format version %g is newer than this release, which reads %d", format,
                    RESULT_FORMAT_VERSION);
    TRY(text_attribute(attributes, "config", &self->config, error));
    TRY(text_attribute(attributes, "device", &self->device, error));
    TRY(text_attribute(attributes, "version", &self->version, error));
    TRY(text_attribute(attributes, "timings", &self->timings, error));
    self->warnings = text_or_empty(attributes, "warnings");
    self->input_warnings = text_or_empty(attributes, "input_warnings");

    size_t pulses, *lengths[] = {&self->channels, &pulses, &self->samples};
    for (int d = 0; d < 3; d++) {
        double length = cJSON_GetNumberValue(cJSON_GetArrayItem(json_get(attributes, "cpi_shape"), d));
        if (!(length >= 1 && length <= INT32_MAX))
            return FAIL(error, "the attribute \"cpi_shape\" is not three lengths");
        *lengths[d] = (size_t)length;
    }
    self->shapes = (ModeShapes){{{NAN, (int)pulses}}, 1};
    TRY(read_numbering(self->file, "processed/cpi", pool, &self->processed_cpis, error));
    TRY(read_numbering(self->file, "processed/channel", pool, &self->processed_channels, error));
    if (!self->processed_cpis.count || !self->processed_channels.count)
        return FAIL(error, "/processed is missing");
    if (hdf5_exists(self->file, overflow_table.name))
        TRY(hdf5_read_table(self->file, overflow_table.name, &overflow_table, pool, &self->overflows, error));
    if (hdf5_exists(self->file, cpi_run_table.name))
        TRY(hdf5_read_table(self->file, cpi_run_table.name, &cpi_run_table, pool, &self->cpi_runs, error));
    return OK;
}

static Status read_modes(Result *self, Pool *pool, Error *error) {
    Rows cpis, modes;
    if (!hdf5_exists(self->file, cpi_table.name))
        return OK;
    TRY(hdf5_read_table(self->file, cpi_table.name, &cpi_table, pool, &cpis, error));
    TRY(hdf5_read_table(self->file, mode_table.name, &mode_table, pool, &modes, error));
    if (modes.count < 1 || modes.count > MAX_MODES)
        return FAIL(error, "/modes has %zu rows", modes.count);
    self->listed = (Cpis){cpis.rows, cpis.count};
    self->shapes.count = modes.count;
    memcpy(self->shapes.items, modes.rows, modes.count * sizeof(ModeShape));
    for (const ModeShape *mode = self->shapes.items; mode < self->shapes.items + modes.count; mode++)
        if (mode->pulses < 1 || mode->prf_hz <= 0 || isinf(mode->prf_hz))
            return FAIL(error, "/modes has %d pulses at %g Hz", mode->pulses, mode->prf_hz);
    for (const Cpi *cpi = cpis.rows; cpi < self->listed.items + cpis.count; cpi++)
        if ((size_t)cpi->mode >= modes.count || cpi->number <= (cpi == cpis.rows ? -1 : cpi[-1].number))
            return FAIL(error, "/cpis has CPI %d out of order, or in a mode that /modes lacks", cpi->number);
    return OK;
}

Status result_mode_group(size_t mode, size_t modes, Pool *pool, const char **path, Error *error) {
    return pool_printf(pool, path, error, modes > 1 ? "/mode_%zu" : "/", mode);
}

Status result_join_stored_cpis(Result *modes, Pool *pool, Error *error) {
    Numbering all = modes->stored_cpis;
    size_t index, stored = 0;
    int *numbers;
    if (modes->listed.count) {
        TRY(NEW(numbers, modes->listed.count, pool, error));
        all = (Numbering){0, numbers};
        for (const Cpi *cpi = modes->listed.items; cpi < modes->listed.items + modes->listed.count; cpi++)
            if (numbering_find(modes[cpi->mode].stored_cpis, cpi->number, &index))
                numbers[all.count++] = cpi->number;
    }
    for (size_t m = 0; m < modes->shapes.count; m++) {
        modes[m].tapped_cpis = all;
        stored += modes[m].stored_cpis.count;
    }
    return stored == all.count ? OK : FAIL(error, "its cubes have CPIs that /cpis lacks");
}

static Status open_modes(Result *common, Pool *pool, Error *error) {
    TRY(read_header(common, pool, error));
    TRY(read_modes(common, pool, error));
    TRY(NEW(common->modes, common->shapes.count, pool, error));
    for (size_t m = 0; m < common->shapes.count; m++) {
        Result *self = &common->modes[m];
        const char *group;
        *self = *common;
        TRY(result_mode_group(m, common->shapes.count, pool, &group, error));
        TRY(hdf5_hold(H5Gopen2(self->file, group, H5P_DEFAULT), pool, &self->cubes, error));
        TRY(read_numbering(self->cubes, "cpi", pool, &self->stored_cpis, error));
    }
    return result_join_stored_cpis(common->modes, pool, error);
}

Status result_open(const char *path, Pool *pool, Result **result, Error *error) {
    Result common = {path};
    TRY(hdf5_open(path, pool, &common.file, error));
    TRY_AT(open_modes(&common, pool, error), error, "%s: ", path);
    *result = common.modes;
    return OK;
}

const Result *result_of_cpi(const Result *result, int cpi) {
    const Cpi *listed = cpis_find(result->listed, cpi);
    return &result->modes[listed ? listed->mode : 0];
}

Cpi result_cpi(const Result *result, int number) {
    const Plan *plan = result_of_cpi(result, number)->plan;
    return cpi_describe(result->listed, &plan->values[0].cube, &plan->radar, number);
}

Cube result_cube(const Result *result, const Value *value, int cpi) {
    const Plan *plan = result_of_cpi(result, cpi)->plan;
    Cube cube = plan->values[value->index].cube;
    double ratio = result_cpi(result, cpi).prf_hz / plan->radar.prf_hz;
    double stretch = cube.rows.kind == AXIS_DOPPLER ? ratio : cube.rows.kind == AXIS_PULSE ? 1 / ratio : 1;
    if (isfinite(stretch)) {
        cube.rows.origin *= stretch;
        cube.rows.step *= stretch;
    }
    return cube;
}

Status result_channel_scale(const Cube *cube, Pool *pool, const char **name, Error *error) {
    const char *maker = cube->channel_set.maker;
    return pool_printf(pool, name, error, maker ? "channel_%s" : "channel", maker);
}

static Status read_channels(Result *self, const Value *value, Pool *pool, Error *error) {
    Numbering *stored = &self->stored_channels[value->index];
    const char *scale;
    TRY(result_channel_scale(&value->cube, pool, &scale, error));
    TRY(read_numbering(self->cubes, scale, pool, stored, error));
    if (stored->count == 0 || stored->count > value->cube.channels)
        return FAIL(error, "/%s lists %zu channels, but the file's config gives %zu", scale, stored->count,
                    value->cube.channels);
    return OK;
}

Status result_take_plan(Result *result, const Plan *plan, Pool *pool, Error *error) {
    result->plan = plan;
    result->emitters = emitters_read(result->file, &plan->radar, pool);
    result->truth = result->modes->truth;
    if (result == result->modes && !result->emitters.count && hdf5_exists(result->file, truth_table.name))
        TRY_AT(hdf5_read_table(result->file, truth_table.name, &truth_table, pool, &result->truth, error), error,
               "%s: ", result->path);
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++)
        if (!value->table && result_has(result, value))
            TRY_AT(read_channels(result, value, pool, error), error, "%s: ", result->path);
    return OK;
}

Status result_path(const Value *value, bool last_table, Pool *pool, const char **path, Error *error) {
    if (last_table)
        return pool_printf(pool, path, error, "%s", value->table->name);
    TRY(value_name(value, pool, path, error));
    bool beside_parts = (value->table || !value->part) && value->producer && value->producer->out[1];
    return pool_printf(pool, path, error, beside_parts ? "stages/%s/%s" : "stages/%s", *path, value_content(value));
}

// A run may have ended before the chain's last table of a type, so the table names its stage. In files of release
// 0.1.0 it does not, and chains have only one of each.
static bool has_type_name(const Result *result, const Value *value) {
    SCOPED Pool scratch = {0};
    Error ignored;
    hid_t dataset;
    cJSON *stage;
    if (!value->table || !hdf5_exists(result->file, value->table->name))
        return false;
    if (hdf5_hold(H5Dopen2(result->file, value->table->name, H5P_DEFAULT), &scratch, &dataset, &ignored) == OK &&
        hdf5_read_attribute(dataset, "stage", &scratch, &stage, &ignored) == OK && cJSON_IsString(stage))
        return strcmp(stage->valuestring, value->name) == 0;
    return value == plan_newest_table(result->plan, value->table);
}

static Status stored_path(const Result *result, const Value *value, Pool *pool, const char **path, Error *error) {
    return result_path(value, has_type_name(result, value), pool, path, error);
}

bool result_has(const Result *result, const Value *value) {
    SCOPED Pool scratch = {0};
    Error ignored;
    const char *path;
    const Value *named;
    if (result->in_memory)
        return result->in_memory[value->index].count != UNSET;
    // The recorded samples share their name with what unpacking makes of them, and only that is ever stored.
    bool storable = plan_find(result->plan, value->name, &named, &ignored) == OK && named->producer == value->producer;
    return storable && stored_path(result, value, &scratch, &path, &ignored) == OK &&
           hdf5_exists(value->table ? result->file : result->cubes, path);
}

Status result_require(const Result *result, const Value *value, Error *error) {
    if (!result_has(result, value))
        return FAIL(error, "%s: \"%s\" is not stored in it; run with --tap %s", result->path, value->name, value->name);
    return OK;
}

const Value *result_last_table(const Result *result, const TableType *type) {
    for (const Value *value = result->plan->values + result->plan->value_count; value-- > result->plan->values;)
        if (table_is(value->table, type) && result_has(result, value))
            return value;
    return NULL;
}

static Status read_table(const Result *result, const Value *value, const TableType *type, Pool *pool, Rows *rows,
                         Error *error) {
    const char *path;
    TRY(stored_path(result, value, pool, &path, error));
    TRY_AT(hdf5_read_table(result->file, path, type, pool, rows, error), error, "%s: ", result->path);
    return OK;
}

Status result_table(const Result *result, const Value *value, Pool *pool, Rows *rows, Error *error) {
    if (!result->in_memory)
        return read_table(result, value, value->table, pool, rows, error);
    *rows = result->in_memory[value->index];
    return OK;
}

Status result_exported_table(const Result *result, const Value *value, Pool *pool, Rows *rows, Error *error) {
    return read_table(result, value, table_exported(value->table), pool, rows, error);
}

static Status read_map(const Result *result, const Value *value, const char *path, const hsize_t start[4], void *data,
                       Error *error) {
    SCOPED Pool scratch = {0};
    const Cube *cube = &value->cube;
    hid_t dataset, type;
    Shape shape;
    TRY(hdf5_hold(H5Dopen2(result->cubes, path, H5P_DEFAULT), &scratch, &dataset, error));
    TRY(hdf5_shape(dataset, &shape, error));
    if (shape.rank != 4 || shape.length[2] != cube->rows.length || shape.length[3] != cube->columns.length)
        return FAIL(error, "its shape, %s, is not the one that the file's config gives", shape_text(&shape).text);
    TRY(hdf5_element_type(cube->element, &scratch, &type, error));
    return hdf5_read_box(dataset, type, start, (hsize_t[]){1, 1, cube->rows.length, cube->columns.length}, data, error);
}

static Status find_stored(const Result *result, Numbering stored, const char *what, int number, hsize_t *place,
                          Error *error) {
    size_t index;
    if (!numbering_find(stored, number, &index))
        return FAIL(error, "%s: its cubes do not include %s %d", result->path, what, number);
    *place = index;
    return OK;
}

Status result_require_cpi(const Result *result, int cpi, Error *error) {
    return find_stored(result, result->tapped_cpis, "CPI", cpi, &(hsize_t){0}, error);
}

Status result_map(const Result *result, const Value *value, int cpi, int channel, void *data, Error *error) {
    SCOPED Pool scratch = {0};
    hsize_t start[4] = {0};
    const char *path;
    TRY(result_require(result, value, error));
    TRY(find_stored(result, result->stored_cpis, "CPI", cpi, &start[0], error));
    TRY(find_stored(result, result->stored_channels[value->index], "channel", channel, &start[1], error));
    if (result->in_memory) {
        size_t bytes = cube_map_cells(&value->cube) * element_size(value->cube.element);
        size_t map = start[0] * result->stored_channels[value->index].count + start[1];
        memcpy(data, (const char *)result->in_memory[value->index].rows + map * bytes, bytes);
        return OK;
    }
    TRY(stored_path(result, value, &scratch, &path, error));
    TRY_AT(read_map(result, value, path, start, data, error), error, "%s: /%s: ", result->path, path);
    return OK;
}

typedef struct {
    Source source;
    const Result *result;
    const Value *value;
} StoredCube;

// Only an edit can make power negative, as when it is turned into decibels. Detectors rely on its sign.
static Status check_power(const StoredCube *self, int cpi, const float *power, Error *error) {
    size_t cells = cube_cells(&self->source.cube), negative = 0;
    for (size_t i = 0; i < cells; i++)
        negative += power[i] < 0;
    if (!negative)
        return OK;
    return FAIL(error, "%s: \"%s\" is negative in %zu cell%s of CPI %d; a replay needs linear power, not decibels",
                self->result->path, self->value->name, negative, plural(negative), cpi);
}

static Status read_cpi(Source *source, size_t index, void *data, Error *error) {
    const StoredCube *self = (StoredCube *)source;
    size_t map_bytes = cube_bytes(&source->cube) / source->channels.count;
    int cpi = numbering_number(source->cpis, index);
    for (size_t c = 0; c < source->channels.count; c++)
        TRY(result_map(self->result, self->value, cpi, numbering_number(source->channels, c),
                       (char *)data + c * map_bytes, error));
    return source->cube.quantity == QUANTITY_POWER ? check_power(self, cpi, data, error) : OK;
}

static Status cube_source(const Result *result, const Value *value, Pool *pool, Source **source, Error *error) {
    StoredCube *self;
    TRY(result_require(result, value, error));
    TRY(NEW(self, 1, pool, error));
    Numbering channels = result->stored_channels[value->index];
    *self = (StoredCube){{result->path, value->cube, result->stored_cpis, channels, read_cpi}, result, value};
    self->source.cube.channels = channels.count;
    self->source.cube.channel_set.held = channels.numbers;
    self->source.listed = result->listed;
    *source = &self->source;
    return OK;
}

static Status join_modes(const Result *result, Source **sources, Pool *pool, Error *error) {
    Source *whole;
    TRY(NEW(whole, 1, pool, error));
    *whole = (Source){result->path, .cpis = result->tapped_cpis, .listed = result->listed};
    for (size_t m = 0; m < result->shapes.count; m++)
        sources[m]->whole = whole;
    return OK;
}

Status result_sources(const Result *result, const Value *value, Pool *pool, Source **sources, Error *error) {
    if (value->table) {
        TRY(result_require(result, value, error));
        if (result->shapes.count > 1)
            return FAIL(error, "%s: has several modes, so a replay must start from a cube", result->path);
        TableFile from = {result->path, result->file};
        TRY(stored_path(result, value, pool, &from.dataset, error));
        TRY(pool_printf(pool, &from.dataset, error, "/%s", from.dataset));
        return table_source_open(from, value->table, &result->plan->radar, pool, sources, error);
    }
    for (size_t m = 0; m < result->shapes.count; m++)
        TRY(cube_source(&result->modes[m], &result->modes[m].plan->values[value->index], pool, &sources[m], error));
    return result->shapes.count > 1 ? join_modes(result, sources, pool, error) : OK;
}

#include "run/simulate/simulate.h"

#include "api/tool.h"
#include "io/hdf5/hdf5.h"
#include "io/hdf5/stations.h"

typedef struct {
    const char *scene, *path;
} SimulateCall;

// Each column is a list, beside the name that NumPy has for its type.
static void add_table(cJSON *table, const TableType *type, Rows rows) {
    static const char *const types[] = {
        [COLUMN_INT32] = "int32", [COLUMN_FLOAT32] = "float32", [COLUMN_FLOAT64] = "float64"};
    for (const Column *column = type->columns; column->name; column++) {
        cJSON *json = cJSON_AddObjectToObject(table, column->name), *values = cJSON_AddArrayToObject(json, "values");
        cJSON_AddStringToObject(json, "type", types[column->type]);
        for (size_t r = 0; r < rows.count; r++)
            cJSON_AddItemToArray(values, cJSON_CreateNumber(column_value(column, row_at(type, rows, r))));
    }
}

// The samples lie in one piece, so a caller can map them from the file.
static Status add_samples(cJSON *json, const Recording *recording, Pool *pool, Error *error) {
    const Array *samples = recording->array;
    hid_t dataset;
    TRY(hdf5_hold(H5Dopen2(recording->capture->file, samples->name, H5P_DEFAULT), pool, &dataset, error));
    cJSON_AddStringToObject(json, "type", element_name(samples->element));
    cJSON_AddNumberToObject(json, "offset", (double)H5Dget_offset(dataset));
    cJSON *shape = cJSON_AddArrayToObject(json, "shape");
    for (size_t d = 0; d < samples->shape.rank; d++)
        cJSON_AddItemToArray(shape, cJSON_CreateNumber((double)samples->shape.length[d]));
    return OK;
}

static Status describe_capture(Tool *self, const char *path, Error *error) {
    cJSON *no_config;
    Recording recording;
    TRY(json_hold(cJSON_CreateObject(), &self->pool, &no_config, error));
    TRY(chain_inspect(no_config, path, (Origin){path}, self->caller.registry, &self->pool, &recording, error));
    Rows emitters = emitters_read(recording.capture->file, &recording.radar, &self->pool);
    add_table(cJSON_AddObjectToObject(self->answer, "truth"),
              emitters.count ? emitter_table_of(&recording.radar) : &truth_table,
              emitters.count ? emitters : recording.truth);
    return add_samples(cJSON_AddObjectToObject(self->answer, "iq"), &recording, &self->pool, error);
}

static Status simulate(Tool *self, void *arguments, Error *error) {
    const SimulateCall *call = arguments;
    cJSON *scene;
    if (!call->path)
        return FAIL(error, "the path is NULL");
    TRY(tool_config(self, call->scene, tool_label(self, "scene"), &scene, error));
    TRY(guard_claim_output(&self->guard, call->path, FILE_SIMULATED_CAPTURE, error));
    Simulation simulation = {&self->caller, scene, tool_label(self, "scene"), call->path};
    TRY(simulate_scene(&simulation, error));
    TRY(json_hold(cJSON_CreateObject(), &self->pool, &self->answer, error));
    cJSON_AddStringToObject(self->answer, "summary", simulation.summary.message);
    json_set(self->answer, "radar", cJSON_Duplicate(json_get(scene, "radar"), true));
    return describe_capture(self, call->path, error);
}

char *rc_simulate(const char *scene, const char *path, const char *options, const rc_watcher *watcher) {
    static const char *const shared[] = {"set", "backend", "device", "batch", "force", "config_file", NULL};
    return tool_call(&(ToolType){NULL, shared, simulate}, options, watcher, &(SimulateCall){scene, path});
}

#include "api/kept_result.h"

#include "api/chain.h"
#include "api/process_state.h"
#include "config/params.h"
#include "pipeline/base/version.h"
#include "pipeline/engine/overflow.h"
#include "pipeline/model/truth.h"

#include <float.h>

// A description is a config, and these. With them it can be planned again, as a result file's is.
typedef struct {
    size_t channels, samples;
    List values;             // that the chain gives, counted from its last, since the new plan may unpack no samples
    List prfs_hz, pulses;    // of the modes; a PRF that is not known is 0
    List cpi_runs;           // four numbers each
    List processed_channels; // that the tables cover
    bool has_truth;
    const char *version;
    const cJSON *config;
} Description;

#define LIST(field, kind, most) FIELD(Description, field, kind), .max = (most)

static const Param params[] = {
    {FIELD(Description, channels, COUNT), .required = true, .min = 1, .max = INT32_MAX},
    {FIELD(Description, samples, COUNT), .required = true, .min = 1, .max = INT32_MAX},
    {LIST(values, COUNT, MAX_VALUES), .min = 1, .list_max = MAX_VALUES},
    {LIST(prfs_hz, REAL, DBL_MAX), .required = true, .list_max = MAX_MODES},
    {LIST(pulses, COUNT, INT32_MAX), .required = true, .min = 1, .list_max = MAX_MODES},
    {LIST(cpi_runs, REAL, DBL_MAX), .min = -DBL_MAX, .list_max = INT32_MAX},
    {LIST(processed_channels, COUNT, INT32_MAX), .required = true, .list_max = INT32_MAX},
    {FIELD(Description, has_truth, FLAG)},
    {FIELD(Description, version, TEXT)},
    {FIELD(Description, config, JSON), .required = true},
    {0},
};

// Describing

static void add_number(cJSON *json, const char *key, double number) {
    cJSON *list = json_get(json, key) ? json_get(json, key) : cJSON_AddArrayToObject(json, key);
    cJSON_AddItemToArray(list, cJSON_CreateNumber(number));
}

static const Plan *plan_of(const rc_chain *chain, size_t mode) {
    return chain->file ? chain->file->modes[mode].plan : run_chain(chain->run)->modes[mode].plan;
}

static void describe(const rc_chain *chain, cJSON *json) {
    const Plan *plan = plan_of(chain, 0);
    const Cube *input = &plan->values[0].cube;
    Numbering channels =
        chain->file ? chain->file->processed_channels : cube_channels(&plan->values[plan->value_count - 1].cube);
    cJSON_AddNumberToObject(json, "channels", (double)input->channel_set.count);
    cJSON_AddNumberToObject(json, "samples", (double)input->columns.length);
    for (const Output *output = chain->results.items; output < chain->results.items + chain->results.count; output++)
        if (output->value == &plan->values[output->value->index])
            add_number(json, "values", (double)(plan->value_count - output->value->index));
    for (size_t m = 0; m < rc_chain_modes(chain); m++) {
        add_number(json, "prfs_hz", fmax(plan_of(chain, m)->radar.prf_hz, 0));
        add_number(json, "pulses", (double)plan_of(chain, m)->values[0].cube.cpi_pulses);
    }
    for (size_t r = 0; r < input->cpi_runs.count; r++)
        for (const Column *column = cpi_run_table.columns; column->name; column++)
            add_number(json, "cpi_runs", column_value(column, &input->cpi_runs.items[r]));
    for (size_t c = 0; c < channels.count; c++)
        add_number(json, "processed_channels", numbering_number(channels, c));
    cJSON_AddBoolToObject(json, "has_truth", chain->results.truth.table == &truth_table);
    cJSON_AddStringToObject(json, "version", chain->file ? chain->file->version : RADARCHAIN_VERSION);
    cJSON_AddRawToObject(json, "config", chain->resolved_config);
}

static Status print_description(const rc_chain *chain, char **text, Error *error) {
    SCOPED Pool scratch = {0};
    cJSON *json;
    const char *printed;
    if (!chain)
        return FAIL(error, "the chain is NULL");
    TRY(process_plain_locale(&scratch, error));
    TRY(json_hold(cJSON_CreateObject(), &scratch, &json, error));
    describe(chain, json);
    TRY(json_print(json, false, &scratch, &printed, error));
    return (*text = strdup(printed)) ? OK : FAIL(error, "out of memory");
}

char *rc_chain_describe(const rc_chain *chain) {
    char *text;
    return print_description(chain, &text, api_error()) == OK ? text : NULL;
}

// Planning again

static Status plan_described(Tool *tool, const Description *described, Chain *chain, Result *common, Error *error) {
    size_t columns = table_column_count(&cpi_run_table), runs = described->cpi_runs.count / columns;
    CpiRun *cpi_runs;
    int *channels;
    TRY(NEW(cpi_runs, runs, &tool->pool, error));
    for (size_t i = 0; i < runs * columns; i++)
        column_set(&cpi_run_table.columns[i % columns], &cpi_runs[i / columns], described->cpi_runs.items[i]);
    TRY(NEW(channels, described->processed_channels.count, &tool->pool, error));
    for (size_t c = 0; c < described->processed_channels.count; c++)
        channels[c] = (int)described->processed_channels.items[c];
    common->processed_channels = (Numbering){described->processed_channels.count, channels};
    common->version = described->version;
    common->shapes.count = min_size(described->prfs_hz.count, described->pulses.count);
    for (size_t m = 0; m < common->shapes.count; m++) {
        double prf_hz = described->prfs_hz.items[m];
        common->shapes.items[m] = (ModeShape){prf_hz > 0 ? prf_hz : NAN, (int)described->pulses.items[m]};
    }
    StoredShape shape = {described->channels, described->samples, common->shapes, {cpi_runs, runs}};
    return chain_plan_stored(described->config, tool->caller.registry, &shape, NULL, NULL, &tool->pool, chain, error);
}

// Taking the caller's tables and cubes

static const rc_kept *find_kept(const rc_result *given, const char *name, bool is_cube, size_t mode) {
    for (const rc_kept *kept = given->kept; kept < given->kept + given->count; kept++)
        if (kept->name && strcmp(kept->name, name) == 0 && (kept->channels > 0) == is_cube && kept->mode == mode)
            return kept;
    return NULL;
}

// The caller's rows may have columns that only files have. A table that was not kept has no rows.
static Status take_table(const rc_kept *kept, const TableType *type, Pool *pool, Rows *rows, Error *error) {
    const TableType *exported = table_exported(type);
    *rows = (Rows){kept ? kept->data : NULL, kept ? kept->bytes / exported->row_size : 0};
    if (kept && kept->bytes % exported->row_size)
        return FAIL(error, "%s: %zu bytes are not whole rows of %zu", kept->name, kept->bytes, exported->row_size);
    if (exported == type)
        return OK;
    char *own = pool_alloc(pool, rows->count, type->row_size, error);
    if (!own)
        return FAILED;
    for (const Column *to = type->columns; to->name; to++)
        for (const Column *from = exported->columns; from->name; from++)
            for (size_t r = 0; r < rows->count && strcmp(from->name, to->name) == 0; r++)
                column_set(to, own + r * type->row_size, column_value(from, row_at(exported, *rows, r)));
    rows->rows = own;
    return OK;
}

static Status take_cube(const rc_kept *kept, const Value *value, Result *mode, Rows *cpis, Error *error) {
    size_t bytes = kept->cpis * kept->channels * cube_map_cells(&value->cube) * element_size(value->cube.element);
    if (kept->bytes != bytes)
        return FAIL(error, "%s: has %zu bytes, and its CPIs take %zu", kept->name, kept->bytes, bytes);
    mode->stored_cpis = (Numbering){kept->cpis, kept->cpi_numbers};
    mode->stored_channels[value->index] = (Numbering){kept->channels, kept->channel_numbers};
    *cpis = (Rows){kept->data, kept->cpis};
    return OK;
}

static Status take_cpis(const rc_result *given, Pool *pool, Result *common, Error *error) {
    Rows rows;
    int *whole;
    TRY(take_table(find_kept(given, overflow_table.name, false, 0), &overflow_table, pool, &common->overflows, error));
    TRY(take_table(find_kept(given, cpi_table.name, false, 0), &cpi_table, pool, &rows, error));
    const Cpi *cpis = rows.rows;
    common->listed = (Cpis){cpis, rows.count};
    TRY(NEW(whole, rows.count, pool, error));
    common->processed_cpis = (Numbering){0, whole};
    for (size_t c = 0; c < rows.count; c++) {
        if ((size_t)cpis[c].mode >= common->shapes.count || cpis[c].number <= (c ? cpis[c - 1].number : -1))
            return FAIL(error, "cpis: CPI %d is out of order, or in a mode that the chain lacks", cpis[c].number);
        if (!overflow_has(common->overflows, cpis[c].number))
            whole[common->processed_cpis.count++] = cpis[c].number;
    }
    return common->processed_cpis.count ? OK : FAIL(error, "has no CPIs");
}

// `named` has the chain's own name for each table and cube.
static Status take_values(const rc_result *given, const Results *named, size_t mode, Result *result, Error *error) {
    Rows *values;
    TRY(NEW(values, MAX_VALUES, named->pool, error));
    for (size_t v = 0; v < MAX_VALUES; v++)
        values[v] = mode && result->plan->values[v].table ? result->modes->in_memory[v] : (Rows){NULL, UNSET};
    for (const Output *output = named->items; output < named->items + named->count; output++) {
        const Value *value = output->value;
        const rc_kept *kept = find_kept(given, output->name, !value->table, mode);
        if (kept && value == &result->plan->values[value->index])
            TRY(value->table ? take_table(kept, value->table, named->pool, &values[value->index], error)
                             : take_cube(kept, value, result, &values[value->index], error));
    }
    result->in_memory = values;
    return OK;
}

static Status take_result(Tool *tool, const rc_result *given, Result *common, Error *error) {
    Pool *pool = &tool->pool;
    Description described;
    cJSON *json;
    Chain chain;
    Results named;
    ValueSet values = 0;
    TRY_AT(json_parse_unlimited(given->description, pool, &json, error), error, "description: ");
    TRY_AT(params_parse(json, params, NULL, &described, pool, error), error, "description");
    TRY(plan_described(tool, &described, &chain, common, error));
    TRY(take_cpis(given, pool, common, error));
    if (described.has_truth)
        TRY(take_table(find_kept(given, truth_table.name, false, 0), &truth_table, pool, &common->truth, error));
    for (size_t v = 0, count = chain.modes->plan->value_count; v < described.values.count; v++)
        values |= value_bit(&chain.modes->plan->values[count - min_size((size_t)described.values.items[v], count)]);
    TRY(results_create(&chain, values, pool, &named, error));
    TRY(NEW(common->modes, chain.mode_count, pool, error));
    for (size_t m = 0; m < chain.mode_count; m++) {
        common->modes[m] = *common;
        common->modes[m].plan = chain.modes[m].plan;
        TRY(take_values(given, &named, m, &common->modes[m], error));
    }
    return result_join_stored_cpis(common->modes, pool, error);
}

Status tool_result(Tool *self, const rc_result *given, const char *name, const Result **result, Error *error) {
    Result common = {name};
    if (!given || (given->file ? !given->file->file : !given->description || !given->kept))
        return FAIL(error, "%s: expected a chain from rc_chain_open_result, or a description and what was kept", name);
    if (!given->file)
        TRY_AT(take_result(self, given, &common, error), error, "%s: ", name);
    *result = given->file ? given->file->file : common.modes;
    warnings_add_overflows(&self->warnings, (*result)->plan, (*result)->overflows);
    return OK;
}

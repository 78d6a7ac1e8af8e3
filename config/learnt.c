#include "config/learnt.h"

#include "config/params.h"
#include "io/result/learnt.h"

// A mode's PRF is the median of its CPIs', so it differs a little between recordings.
#define PRF_TOLERANCE 0.002

static const char *const radar_keys[] = {
    "carrier_hz",        "sample_rate_hz", "bandwidth_hz",        "pulse_width_s",           "sweep", "beamwidth_deg",
    "element_spacing_m", "slope_hz_per_s", "element_positions_m", "transmitter_positions_m", NULL};
static const char *const input_keys[] = {"scale",   "conjugate",           "invert_doppler",
                                         "swap_iq", "frequency_offset_hz", NULL};

static void add_chosen(const Param *params, const void *settings, const char *const *keys, cJSON *section) {
    for (const Param *param = params; param->name; param++)
        if (index_of(param->name, keys) != NO_CHOICE)
            params_write((Param[]){*param, {0}}, settings, section);
}

// The stages that made the cube from which a stage learns, from the first on.
static void add_filters(const Value *cube, cJSON *types, cJSON *conditions) {
    const Stage *stage = cube->producer;
    if (!stage)
        return;
    add_filters(stage->in[0], types, conditions);
    if (!stage->type->params)
        return;
    cJSON_AddItemToArray(types, cJSON_CreateString(stage->type->name));
    Error key;
    error_set(&key, "%s", stage->type->name);
    while (json_get(conditions, key.message))
        error_append(&key, "'");
    params_write(stage->type->params, stage->settings, cJSON_AddObjectToObject(conditions, key.message));
}

// Doppler is left out, since it follows from the PRF and the filters.
static void add_axes(const Learnt *learnt, cJSON *grid) {
    for (const LearntArray *array = learnt->arrays; array < learnt->arrays + learnt->count; array++) {
        for (const LearntAxis *axis = array->axes; axis < array->axes + array->rank; axis++) {
            Error text;
            if (!axis->unit || strcmp(axis->unit, "Hz") == 0)
                continue;
            error_set(&text, "%zu cells of %.6g %s from %.7g", axis->length, axis->step, axis->unit, axis->origin);
            json_set(grid, axis->name, cJSON_CreateString(text.message));
        }
    }
}

static Status describe_conditions(const Plan *plan, const Stage *stage, const InputSettings *input, Pool *pool,
                                  cJSON **conditions, Error *error) {
    const Value *cube = stage->in[0];
    while (cube->table && cube->producer)
        cube = cube->producer->in[0];
    TRY(json_hold(cJSON_CreateObject(), pool, conditions, error));
    add_chosen(radar_params, &plan->radar, radar_keys, cJSON_AddObjectToObject(*conditions, "radar"));
    cJSON *read = cJSON_AddObjectToObject(*conditions, "input");
    add_chosen(input_params, input, input_keys, read);
    cJSON *channels = cJSON_AddArrayToObject(read, "channels");
    for (size_t c = 0; c < cube->cube.channels; c++)
        cJSON_AddItemToArray(channels, cJSON_CreateNumber(numbering_number(cube_channels(&cube->cube), c)));
    add_filters(cube, cJSON_AddArrayToObject(cJSON_AddObjectToObject(*conditions, "chain"), "stages"), *conditions);
    add_axes(stage->learnt, cJSON_AddObjectToObject(*conditions, "grid"));
    return OK;
}

static Status refuse(const char *section, const char *key, const cJSON *then, const cJSON *now, Error *error) {
    SCOPED Pool scratch = {0};
    const char *texts[] = {"not set", "not set"};
    if (then)
        TRY(json_print(then, false, &scratch, &texts[0], error));
    if (now)
        TRY(json_print(now, false, &scratch, &texts[1], error));
    return FAIL(error, "does not fit this run: %s.%s was %.200s there, and is %.200s here", section, key, texts[0],
                texts[1]);
}

static Status check_conditions(const cJSON *stored, const cJSON *own, Error *error) {
    for (const cJSON *now = own->child; now; now = now->next) {
        const cJSON *then = json_get(stored, now->string);
        for (const cJSON *item = now->child; item; item = item->next)
            if (!cJSON_Compare(json_get(then, item->string), item, true))
                return refuse(now->string, item->string, json_get(then, item->string), item, error);
        for (const cJSON *item = cJSON_IsObject(then) ? then->child : NULL; item; item = item->next)
            if (!json_get(now, item->string))
                return refuse(now->string, item->string, item, NULL, error);
    }
    return OK;
}

// Two recordings may start at different places in the cycle of PRFs, and so number their modes differently.
static Status find_mode(const Result *result, const Stage *stage, const Plan *plan, Pool *pool, size_t *mode,
                        cJSON **conditions, Error *error) {
    Error others = {""};
    size_t pulses = plan->values[0].cube.cpi_pulses;
    for (*mode = 0; *mode < result->shapes.count; ++*mode) {
        TRY(result_learnt_conditions(result, stage, *mode, pool, conditions, error));
        double prf_hz = cJSON_GetNumberValue(json_get(*conditions, "prf_hz"));
        int stored_pulses = result->shapes.items[*mode].pulses;
        if (fabs(prf_hz / plan->radar.prf_hz - 1) <= PRF_TOLERANCE && (size_t)stored_pulses == pulses)
            return OK;
        error_append(&others, "%s%d at %g Hz", *mode ? ", " : "", stored_pulses, prf_hz);
    }
    return FAIL(error, "%s: has nothing for CPIs of %zu pulses at %g Hz, only for %s", result->path, pulses,
                plan->radar.prf_hz, others.message);
}

static Status load(const Plan *plan, const Stage *stage, const cJSON *conditions, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    Learnt *learnt = stage->learnt;
    Result *result;
    cJSON *stored;
    size_t mode;
    TRY(result_open(learnt->load, &scratch, &result, error));
    if (!result_has_learnt(result, stage))
        return FAIL(error, "%s: was made without a stage called \"%s\", or stopped before it", learnt->load,
                    stage->name);
    TRY(find_mode(result, stage, plan, &scratch, &mode, &stored, error));
    TRY_AT(check_conditions(stored, conditions, error), error, "%s: ", learnt->load);
    for (size_t a = 0; a < learnt->count; a++)
        TRY(result_learnt(result, stage, mode, a, pool, &learnt->arrays[a].loaded, error));
    return OK;
}

static Status prepare_stage(const Plan *plan, const Stage *stage, const InputSettings *input, Pool *pool,
                            Error *error) {
    SCOPED Pool scratch = {0};
    cJSON *conditions;
    TRY(describe_conditions(plan, stage, input, &scratch, &conditions, error));
    if (stage->learnt->load)
        TRY_AT(load(plan, stage, conditions, pool, error), error, "%s.load: ", stage->place);
    cJSON_AddNumberToObject(conditions, "prf_hz", plan->radar.prf_hz);
    return json_print(conditions, false, pool, &stage->learnt->conditions, error);
}

Status learnt_prepare(const Mode *modes, size_t mode_count, const InputSettings *input, Pool *pool, Error *error) {
    for (const Mode *mode = modes; mode < modes + mode_count; mode++)
        for (const Stage *stage = mode->plan->stages; stage < mode->plan->stages + mode->plan->stage_count; stage++)
            if (stage->learnt)
                TRY(prepare_stage(mode->plan, stage, input, pool, error));
    return OK;
}

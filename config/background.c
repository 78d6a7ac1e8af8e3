#include "config/background.h"

#include "config/params.h"
#include "config/stage_list.h"
#include "pipeline/base/cache.h"

#include "pipeline/engine/executor.h"
#include "stages/cfar/survey.h"

#include <inttypes.h>

static bool has_text(const cJSON *object, const char *key, const char *text) {
    const char *own = cJSON_GetStringValue(json_get(object, key));
    return own && strcmp(own, text) == 0;
}

static bool asks_to_measure(const cJSON *stage) {
    return has_text(stage, "type", cfar_stage.name) && has_text(stage, "calibration", "measured");
}

bool background_may_be_wanted(const cJSON *config, const Registry *registry) {
    const cJSON *stage;
    cJSON_ArrayForEach(stage, json_get(config, "stages")) {
        if (asks_to_measure(stage))
            return true;
    }
    return chain_traits(config, registry) & TRAIT_MAY_CHANGE_NOISE;
}

static cJSON *stage_named(const cJSON *config, const char *name) {
    cJSON *stages = json_get(config, "stages"), *stage;
    cJSON_ArrayForEach(stage, stages) {
        if (strcmp(stage_name(stages, stage).text, name) == 0)
            return stage;
    }
    return NULL;
}

void background_copy(const cJSON *from, cJSON *config, bool replace) {
    cJSON *stages = json_get(config, "stages"), *stage;
    cJSON_ArrayForEach(stage, stages) {
        const cJSON *measured = json_get(stage_named(from, stage_name(stages, stage).text), "measured");
        if (measured && (replace || (asks_to_measure(stage) && !json_get(stage, "measured"))))
            json_set(stage, "measured", cJSON_Duplicate(measured, true));
    }
}

// Scales hold only for the settings that they were measured with

typedef struct {
    char text[20];
} Digest;

static CacheKey digest_json(CacheKey key, const cJSON *json) {
    static const char *const immaterial[] = {"name", "backend", "max_detections", "measured", NULL};
    const char *const texts[] = {json->string, json->valuestring};
    if (json->string && index_of(json->string, immaterial) != NO_CHOICE)
        return key;
    for (size_t t = 0; t < COUNT(texts); t++)
        key = texts[t] ? cache_key(key, texts[t], strlen(texts[t])) : key;
    double number = cJSON_IsNumber(json) ? json->valuedouble : cJSON_IsTrue(json);
    key = cache_key(key, &number, sizeof number);
    for (const cJSON *item = json->child; item; item = item->next)
        key = digest_json(key, item);
    return key;
}

// Of a stage and those before it.
static Digest settings_digest(const cJSON *resolved, const char *name) {
    const cJSON *last = stage_named(resolved, name);
    CacheKey key = {0};
    Digest digest;
    for (const cJSON *stage = json_get(resolved, "stages")->child; stage != last->next; stage = stage->next)
        key = digest_json(key, stage);
    snprintf(digest.text, sizeof digest.text, "%016" PRIx64, key.hash);
    return digest;
}

static bool lacks_scales(PlannedModes planned, size_t index) {
    const Stage *stage = &planned.modes->plan->stages[index];
    const Cfar *cfar = stage->settings;
    if (stage->type != &cfar_stage || !cfar_is_measured(cfar))
        return false;
    for (const Mode *mode = planned.modes; mode < planned.modes + planned.mode_count; mode++)
        if (!((const Cfar *)mode->plan->stages[index].settings)->found.scales)
            return true;
    return !has_text(cfar->measured, "settings", settings_digest(planned.resolved, stage->name).text);
}

// The first such stage from `index` on, of those that are to run; or else the number of stages.
static size_t next_lacking(PlannedModes planned, size_t index) {
    const Plan *plan = planned.modes->plan;
    index = max_size(index, plan_stages_before(plan, planned.modes->start));
    while (index < plan->stage_count && !lacks_scales(planned, index))
        index++;
    return index;
}

bool background_is_missing(PlannedModes planned) {
    return next_lacking(planned, 0) < planned.modes->plan->stage_count;
}

Status background_require(PlannedModes planned, Error *error) {
    if (!background_is_missing(planned))
        return OK;
    const Stage *stage = &planned.modes->plan->stages[next_lacking(planned, 0)];
    const char *cause = stage->in[0]->cube.noise.unknown_after;
    error_set(error,
              "%s.calibration: there are no samples to measure here. Give some, or the \"measured\" key of a run "
              "with the same stages and modes",
              stage->place);
    if (cause)
        error_append(error,
                     ". It is measured since the noise after \"%s\" is not known; else give a scale, or say that the "
                     "stage keeps_noise",
                     cause);
    else
        error_append(error, ", or choose \"correlated\"");
    return FAILED;
}

// Measuring

// On the CPU, so that every back end and rank gets the same scales. A CPI that cannot be read is for the run to report.
static Status sample_mode(const Mode *mode, const Stage *stage, Survey *survey, Error *error) {
    SCOPED Pool scratch = {0};
    const Plan *plan = mode->plan;
    const Value *power = stage->in[0];
    Request request = {plan_stages_before(plan, mode->start),
                       plan_stages_before(plan, power),
                       value_bit(power),
                       SIDE_HOST,
                       .one_side = true,
                       .cpis = 1,
                       .batch_cpis = 1,
                       .no_overlap = true};
    Executor *executor = NULL;
    Schedule *schedule;
    char *stored = NULL;
    if (power == mode->start) {
        TRY(NEW(stored, value_bytes(power, 1), &scratch, error));
    } else {
        TRY(schedule_create(plan, &request, &scratch, &schedule, error));
        TRY(executor_create(schedule, NULL, false, &scratch, &executor, error));
    }
    for (size_t i = 0; i < survey->wanted_cpis; i++) {
        size_t index = (2 * i + 1) * mode->source->cpis.count / (2 * survey->wanted_cpis);
        Cpi cpi = source_cpi(mode->source, plan, index);
        Batch batch = {0};
        batch.data[mode->start->index] = executor ? executor_input(executor, mode->start) : stored;
        if (source_peek(mode->source, index, 1, batch.data[mode->start->index], &(Error){""}) != OK)
            continue;
        if (executor) {
            *executor_next_cpis(executor) = cpi;
            TRY(executor_submit(executor, 1, error));
            TRY(executor_collect(executor, &batch, error));
        }
        survey_add(survey, cpi.number, batch.data[power->index]);
    }
    return OK;
}

static Status measure_mode(const Mode *mode, size_t modes, const Stage *stage, cJSON *entries, Error *error) {
    SCOPED Pool scratch = {0};
    Survey survey;
    MeasuredScales found;
    TRY(survey_create(stage, mode->source->cpis.count, modes, &scratch, &survey, error));
    TRY(sample_mode(mode, stage, &survey, error));
    TRY_AT(survey_finish(&survey, &scratch, &found, error), error, "in CPIs of %zu pulses at %g Hz, ",
           stage->in[0]->cube.cpi_pulses, stage->radar->prf_hz);
    cfar_write_measured(stage, found, entries);
    return OK;
}

static Status measure_stage(PlannedModes planned, size_t index, cJSON *config, Error *error) {
    SCOPED Pool scratch = {0};
    const Stage *stage = &planned.modes->plan->stages[index];
    cJSON *measured;
    TRY(json_hold(cJSON_CreateObject(), &scratch, &measured, error));
    cJSON_AddStringToObject(measured, "settings", settings_digest(planned.resolved, stage->name).text);
    cJSON *entries = cJSON_AddArrayToObject(measured, "modes");
    for (const Mode *mode = planned.modes; mode < planned.modes + planned.mode_count; mode++)
        TRY_AT(measure_mode(mode, planned.mode_count, &mode->plan->stages[index], entries, error), error,
               "%s.calibration: ", stage->place);
    json_set(stage_named(config, stage->name), "measured", cJSON_Duplicate(measured, true));
    return OK;
}

Status background_measure(PlannedModes planned, cJSON *config, Error *error) {
    for (size_t s = next_lacking(planned, 0); s < planned.modes->plan->stage_count; s = next_lacking(planned, s + 1))
        TRY(measure_stage(planned, s, config, error));
    return OK;
}

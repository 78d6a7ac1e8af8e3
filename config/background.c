#include "config/background.h"

#include "config/params.h"
#include "config/stage_list.h"
#include "pipeline/base/cache.h"

#include "pipeline/engine/executor.h"
#include "stages/cfar/survey.h"

#include <inttypes.h>

#define STAND_IN_TOLERANCE 0.01 // of a cell's power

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
        if (asks_to_measure(stage) || json_get(stage, "function"))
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

static void set_measured(cJSON *stage, const cJSON *measured) {
    json_set(stage, "calibration", cJSON_CreateString("measured"));
    json_set(stage, "measured", cJSON_Duplicate(measured, true));
}

void background_copy(const cJSON *from, cJSON *config, bool replace) {
    cJSON *stages = json_get(config, "stages"), *stage;
    cJSON_ArrayForEach(stage, stages) {
        if (!replace && json_get(stage, "function"))
            return;
        const cJSON *namesake = stage_named(from, stage_name(stages, stage).text),
                    *measured = json_get(namesake, "measured");
        if (measured && asks_to_measure(namesake) &&
            (replace || (asks_to_measure(stage) && !json_get(stage, "measured"))))
            set_measured(stage, measured);
    }
}

// Scales hold only for the settings that they were measured with

typedef struct {
    char text[20];
} Digest;

static CacheKey digest_json(CacheKey key, const cJSON *json) {
    static const char *const immaterial[] = {"name", "backend", "max_detections", "calibration", "measured", NULL};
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

// A function's mask needs only a rough threshold.
static bool is_in_doubt(const Stage *stage) {
    return stage->type == &cfar_stage && !stage->function.name && cfar_is_in_doubt(stage->settings);
}

// The first stage of either kind from `index` on, of those that are to run; or else the number of stages.
static size_t next_lacking(PlannedModes planned, size_t index) {
    const Plan *plan = planned.modes->plan;
    index = max_size(index, plan_stages_before(plan, planned.modes->start));
    while (index < plan->stage_count && !lacks_scales(planned, index) && !is_in_doubt(&plan->stages[index]))
        index++;
    return index;
}

bool background_is_missing(PlannedModes planned) {
    return next_lacking(planned, 0) < planned.modes->plan->stage_count;
}

Status background_require(PlannedModes planned, Error *error) {
    const Plan *plan = planned.modes->plan;
    size_t index = next_lacking(planned, 0);
    while (index < plan->stage_count && is_in_doubt(&plan->stages[index]))
        index = next_lacking(planned, index + 1);
    if (index == plan->stage_count)
        return OK;
    const Stage *stage = &plan->stages[index];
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

// Gives a detector's input for any CPI of a mode. It runs on the CPU, so that every back end and rank gets the same.
typedef struct {
    const Mode *mode;
    const Value *power;
    Executor *executor; // NULL if the power is what is stored
    char *stored;
} Sampler;

static Status sampler_create(const Mode *mode, const Stage *detector, bool is_built_in, Pool *pool, Sampler *self,
                             Error *error) {
    *self = (Sampler){mode, detector->in[0]};
    if (self->power == mode->start)
        return NEW(self->stored, value_bytes(self->power, 1), pool, error);
    Request request = {plan_stages_before(mode->plan, mode->start),
                       plan_stages_before(mode->plan, self->power),
                       value_bit(self->power),
                       SIDE_HOST,
                       .one_side = true,
                       .cpis = 1,
                       .batch_cpis = 1,
                       .no_overlap = true};
    Schedule *schedule;
    TRY(schedule_create(mode->plan, &request, pool, &schedule, error));
    for (Step *step = schedule->steps; is_built_in && step < schedule->steps + schedule->step_count; step++)
        if (step->stages->function.replaced)
            step->implementation = step->stages->function.replaced;
    return executor_create(schedule, NULL, UNTIMED, pool, &self->executor, error);
}

// The power is NULL for a CPI that cannot be read, which is for the run to report.
static Status sampler_read(const Sampler *self, size_t index, const float **power, Error *error) {
    const Mode *mode = self->mode;
    Batch batch = {0};
    *power = NULL;
    batch.data[mode->start->index] = self->executor ? executor_input(self->executor, mode->start) : self->stored;
    if (source_peek(mode->source, index, 1, batch.data[mode->start->index], &(Error){""}) != OK)
        return OK;
    if (self->executor) {
        *executor_next_cpis(self->executor) = source_cpi(mode->source, mode->plan, index);
        TRY(executor_submit(self->executor, 1, error));
        TRY(executor_collect(self->executor, &batch, error));
    }
    *power = batch.data[self->power->index];
    return OK;
}

static Status sample_mode(const Mode *mode, const Stage *stage, Survey *survey, Error *error) {
    SCOPED Pool scratch = {0};
    Sampler sampler;
    TRY(sampler_create(mode, stage, false, &scratch, &sampler, error));
    for (size_t i = 0; i < survey->wanted_cpis; i++) {
        size_t index = (2 * i + 1) * mode->source->cpis.count / (2 * survey->wanted_cpis);
        const float *power;
        TRY(sampler_read(&sampler, index, &power, error));
        if (power)
            survey_add(survey, source_cpi(mode->source, mode->plan, index).number, power);
    }
    return OK;
}

// Cells far below the typical one, as in a filter's notch, are mostly rounding error. Silence proves nothing.
static bool differs_only_by_gain(const float *power, const float *planned, size_t cells) {
    double sum = 0, planned_sum = 0, log_sum = 0, count = 0;
    for (size_t c = 0; c < cells; c++) {
        sum += power[c];
        planned_sum += planned[c];
        log_sum += planned[c] > 0 ? logf(planned[c]) : 0;
        count += planned[c] > 0;
    }
    double gain = sum / planned_sum, typical = exp(log_sum / count);
    for (size_t c = 0; c < cells; c++)
        if (!(fabs(power[c] / gain - planned[c]) <= STAND_IN_TOLERANCE * (planned[c] + typical)))
            return false;
    return true;
}

// Tries the functions against the stages that they stand in for, on the middle CPI. A replay may start too late for
// that.
static Status try_stand_ins(const Mode *mode, const Stage *detector, bool *keeps_plan, Error *error) {
    SCOPED Pool scratch = {0};
    Sampler sampler;
    const float *power[2];
    *keeps_plan = false;
    for (size_t s = 0; s < plan_stages_before(mode->plan, mode->start); s++)
        if (mode->plan->stages[s].function.replaced)
            return OK;
    for (int is_built_in = 0; is_built_in < 2; is_built_in++) {
        TRY(sampler_create(mode, detector, is_built_in, &scratch, &sampler, error));
        TRY(sampler_read(&sampler, mode->source->cpis.count / 2, &power[is_built_in], error));
    }
    *keeps_plan = power[0] && power[1] && differs_only_by_gain(power[0], power[1], cube_cells(&detector->in[0]->cube));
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
    bool keeps_plan = is_in_doubt(stage);
    for (const Mode *mode = planned.modes; keeps_plan && mode < planned.modes + planned.mode_count; mode++)
        if (mode->source->cpis.count)
            TRY(try_stand_ins(mode, &mode->plan->stages[index], &keeps_plan, error));
    if (keeps_plan)
        return OK;
    cJSON *measured;
    TRY(json_hold(cJSON_CreateObject(), &scratch, &measured, error));
    cJSON_AddStringToObject(measured, "settings", settings_digest(planned.resolved, stage->name).text);
    cJSON *entries = cJSON_AddArrayToObject(measured, "modes");
    for (const Mode *mode = planned.modes; mode < planned.modes + planned.mode_count; mode++)
        TRY_AT(measure_mode(mode, planned.mode_count, &mode->plan->stages[index], entries, error), error,
               "%s.calibration: ", stage->place);
    set_measured(stage_named(config, stage->name), measured);
    return OK;
}

Status background_measure(PlannedModes planned, cJSON *config, Error *error) {
    for (size_t s = next_lacking(planned, 0); s < planned.modes->plan->stage_count; s = next_lacking(planned, s + 1))
        TRY(measure_stage(planned, s, config, error));
    return OK;
}

#include "api/own_stage.h"

#include "api/results.h"
#include "config/params.h"

#include <stdarg.h>

enum { MAX_KEYS = 48, MAX_WORD_BYTES = 64 };

typedef struct {
    StageType type;
    rc_stage_type described;
    Param params[MAX_KEYS + 1];
} OwnType;

typedef struct {
    rc_stage shown;
    const OwnType *own;
    const cJSON *given[MAX_KEYS];
    cJSON *settings;
    CubeView input;
    rc_axis rows, columns;
    Error misread; // of the first setting that was not of the kind asked for
} OwnStage;

// Settings

static _Thread_local Error reason; // why the callback that is running fails

int rc_stage_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason.message, sizeof reason.message, format ? format : "", arguments);
    va_end(arguments);
    return -1;
}

static const cJSON *setting(rc_stage *stage, const char *key, cJSON_bool (*is_right)(const cJSON *), const char *kind) {
    OwnStage *self = (OwnStage *)stage;
    const cJSON *item = json_get(self->settings, key);
    if (item && !is_right(item) && !*self->misread.message)
        error_set(&self->misread, ".%s: expected %s", key, kind);
    return is_right(item) ? item : NULL;
}

static cJSON_bool is_finite_number(const cJSON *item) {
    return isfinite(cJSON_GetNumberValue(item));
}

double rc_stage_number(rc_stage *stage, const char *key, double fallback) {
    const cJSON *item = setting(stage, key, is_finite_number, "a number");
    return item ? item->valuedouble : fallback;
}

const char *rc_stage_text(rc_stage *stage, const char *key, const char *fallback) {
    const cJSON *item = setting(stage, key, cJSON_IsString, "text");
    return item ? item->valuestring : fallback;
}

void callback_begin(void) {
    *reason.message = '\0';
}

Status callback_status(const char *callback, int code, Error *error) {
    if (code == 0)
        return OK;
    return *reason.message ? FAIL(error, "%s", reason.message) : FAIL(error, "its %s returned %d", callback, code);
}

// Planning

static void release_state(void *thing) {
    const OwnStage *self = thing;
    if (self->shown.state && self->own->described.release)
        self->own->described.release(self->shown.state);
}

static Status ask_caller(Stage *stage, Pool *pool, Error *error) {
    OwnStage *self = stage->settings;
    const rc_stage_type *described = &self->own->described;
    cube_view_describe(&stage->in[0]->cube, &self->input);
    self->rows = self->input.rows;
    self->columns = self->input.columns;
    self->shown = (rc_stage){.context = described->context,
                             .name = stage->name,
                             .input = &self->input.cube,
                             .carrier_hz = stage->radar->carrier_hz,
                             .sample_rate_hz = stage->radar->sample_rate_hz,
                             .prf_hz = stage->radar->prf_hz,
                             .type = described->input,
                             .channels = self->input.cube.channels,
                             .rows = &self->rows,
                             .columns = &self->columns};
    TRY(json_hold(cJSON_CreateObject(), pool, &self->settings, error));
    params_write(self->own->params, self, self->settings);
    TRY(json_print(self->settings, false, pool, &self->shown.settings, error));
    TRY(pool_hold(pool, self, release_state, error));
    callback_begin();
    int code = described->plan ? described->plan(&self->shown) : 0;
    if (*self->misread.message)
        return FAIL(error, "%s", self->misread.message);
    return callback_status("plan", code, error);
}

static bool is_changed(const Axis *axis, const rc_axis *planned) {
    return planned->length != axis->length || planned->origin != axis->origin || planned->step != axis->step;
}

static Status take_axis(const rc_axis *planned, Axis *axis, Error *error) {
    if (!is_changed(axis, planned))
        return OK;
    double first_bin = axis->kind == AXIS_DOPPLER ? round(planned->origin / planned->step) : 0;
    if (!planned->length || !isfinite(planned->origin) || !(planned->step > 0) || isinf(planned->step) ||
        fabs(first_bin) > 1e9)
        return FAIL(error, "its plan gives %zu %ss from %g in steps of %g", planned->length, axis_cell_name(axis),
                    planned->origin, planned->step);
    if (axis->kind == AXIS_DOPPLER && fabs(first_bin - planned->origin / planned->step) > 1e-6)
        return FAIL(error, "its plan starts Doppler at %g, which is no multiple of its step of %g", planned->origin,
                    planned->step);
    double span = (double)axis->length * axis->step;
    axis->wraps &= fabs((double)planned->length * planned->step - span) < 1e-9 * span;
    axis->first_bin = (int)first_bin;
    axis->length = planned->length;
    axis->origin = planned->origin;
    axis->step = planned->step;
    return OK;
}

// How many of the new columns lie within the first `count` of the old.
static size_t columns_within(const Axis *old, size_t count, const Axis *columns) {
    double end = ceil(axis_index(columns, axis_position(old, (double)count)) - 1e-6);
    return count == old->length ? columns->length : (size_t)fmin(fmax(end, 1), (double)columns->length);
}

static Status take_axes(const OwnStage *self, const Cube *in, Cube *out, Error *error) {
    if (in->strip.in_blocks && is_changed(&in->rows, &self->rows))
        return FAIL(error, "its plan changes the rows of a strip's blocks, which then would not join");
    if (in->rows.kind == AXIS_PULSE && self->rows.step != in->rows.step)
        return FAIL(error, "its plan changes the time between pulses, which later stages take from the PRF");
    TRY(take_axis(&self->rows, &out->rows, error));
    TRY(take_axis(&self->columns, &out->columns, error));
    out->sample_rate_hz *= in->columns.step / out->columns.step;
    out->whole_columns = in->whole_columns ? columns_within(&in->columns, in->whole_columns, &out->columns) : 0;
    out->gate_columns = in->gate_columns ? columns_within(&in->columns, in->gate_columns, &out->columns) : 0;
    return OK;
}

static Status take_output(Stage *stage, Error *error) {
    const OwnStage *self = stage->settings;
    const rc_stage *shown = &self->shown;
    const Cube *in = &stage->in[0]->cube;
    Cube *out = &stage->out[0]->cube;
    bool is_power = shown->type == RC_FLOAT32;
    if (!is_power && shown->type != RC_COMPLEX_FLOAT32)
        return FAIL(error, "its plan gives type %d, which is neither RC_COMPLEX_FLOAT32 nor RC_FLOAT32", shown->type);
    if (!shown->channels)
        return FAIL(error, "its plan gives no channels");
    out->quantity = is_power ? QUANTITY_POWER : QUANTITY_IQ;
    out->element = is_power ? ELEMENT_FLOAT32 : ELEMENT_COMPLEX64;
    TRY(take_axes(self, in, out, error));
    if (shown->channels != in->channels) {
        TRY(stage_require_all_channels(stage, error));
        stage_form_channels(stage, shown->channels, NULL);
    }
    bool is_reshaped = shown->channels != in->channels || is_changed(&in->rows, &self->rows) ||
                       is_changed(&in->columns, &self->columns) || (!is_power && in->quantity == QUANTITY_POWER);
    if (shown->keeps_noise && is_reshaped)
        return FAIL(error, "its plan sets keeps_noise, but changes the channels or axes, or makes I/Q of power");
    if (is_reshaped)
        out->noise = (Noise){.looks = in->noise.looks, .is_reshaped = true};
    if (!shown->keeps_noise)
        out->noise.unknown_after = stage->name;
    return OK;
}

static Status plan(Stage *stage, Pool *pool, Error *error) {
    OwnStage *self = stage->settings;
    self->own = (const OwnType *)stage->type;
    if (stage->side == SIDE_DEVICE)
        return FAIL(error, ".backend: a registered stage runs on the cpu");
    stage->side = SIDE_HOST;
    TRY(ask_caller(stage, pool, error));
    DESCRIBE(stage, "registered by the caller");
    return take_output(stage, error);
}

// Running

static Status run(void *state, const Job *job, Error *error) {
    (void)state;
    const Stage *stage = job->stage;
    const OwnStage *self = stage->settings;
    for (size_t c = 0; c < job->cpis; c++) {
        callback_begin();
        int code = self->own->described.run(&self->shown, (char *)job->in[0].host + c * cube_bytes(&stage->in[0]->cube),
                                            (char *)job->out[0].host + c * cube_bytes(&stage->out[0]->cube));
        TRY(callback_status("run", code, error));
    }
    return OK;
}

static const Implementation own_cpu = {.method = "the caller's function", .run = run};

// Describing

static Status copy_word(const char *word, Pool *pool, const char **copy, Error *error) {
    size_t length = word ? strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") : 0;
    if (!length || word[length] || length > MAX_WORD_BYTES)
        return FAIL(error, "expected 1 to %d letters, digits and underscores", MAX_WORD_BYTES);
    return pool_printf(pool, copy, error, "%s", word);
}

static Status add_key(OwnType *self, size_t index, const char *key, Pool *pool, Error *error) {
    bool is_taken = strcmp(key, "type") == 0;
    const Param *tables[] = {stage_params, self->params};
    for (size_t t = 0; t < COUNT(tables); t++)
        for (const Param *param = tables[t]; param->name; param++)
            is_taken |= strcmp(key, param->name) == 0;
    if (is_taken)
        return FAIL(error, "the stage has a key called \"%s\" already", key);
    if (index == MAX_KEYS)
        return FAIL(error, "a stage has at most %d keys", MAX_KEYS);
    self->params[index] = (Param){.offset = offsetof(OwnStage, given) + index * sizeof(cJSON *), .type = PARAM_JSON};
    return copy_word(key, pool, &self->params[index].name, error);
}

Status own_stage_create(const rc_stage_type *described, Pool *pool, const StageType **type, Error *error) {
    OwnType *self;
    if (!described || described->size != sizeof *described)
        return FAIL(error, "size: expected an rc_stage_type whose size is %zu", sizeof *described);
    if (described->input != RC_COMPLEX_FLOAT32 && described->input != RC_FLOAT32)
        return FAIL(error, "input: expected RC_COMPLEX_FLOAT32 or RC_FLOAT32");
    if (!described->run)
        return FAIL(error, "run: is NULL");
    TRY(NEW(self, 1, pool, error));
    self->described = *described;
    self->type = (StageType){.summary = "",
                             .params = self->params,
                             .settings_size = sizeof(OwnStage),
                             .inputs = {{"cube", described->input == RC_FLOAT32 ? QUANTITY_POWER : QUANTITY_IQ}},
                             .traits = TRAIT_MAY_CHANGE_NOISE,
                             .plan = plan,
                             .on = {&own_cpu}};
    TRY_AT(copy_word(described->name, pool, &self->type.name, error), error, "name: ");
    for (size_t k = 0; described->keys && described->keys[k]; k++)
        TRY_AT(add_key(self, k, described->keys[k], pool, error), error, "keys[%zu]: ", k);
    *type = &self->type;
    return OK;
}

#include "stages/function/function.h"

#include "stages/cfar/cfar.h"

static const Param params[] = {
    {FIELD(FunctionSettings, gives, CHOICE), CHOICES("iq", "power", "detections"),
     .help = "By default what the next stage takes, or else what the function returns. With detections it takes the "
             "keys of `cfar` in place of those below."},
    {FIELD(FunctionSettings, channels, COUNT), .min = 1, .max = 1 << 20,
     .help = "How many it gives, if it forms new ones from those of its input."},
    {FIELD(FunctionSettings, keeps_noise, FLAG), .fallback = "false",
     .help = "The noise comes out as it went in, but for a gain or a square law, so CFAR need not measure it."},
    {0},
};

static Status plan(Stage *stage, Pool *pool, Error *error) {
    (void)pool;
    const FunctionSettings *self = stage->settings;
    Cube *out = &stage->out[0]->cube;
    out->quantity = self->gives == GIVES_POWER ? QUANTITY_POWER : QUANTITY_IQ;
    out->element = self->gives == GIVES_POWER ? ELEMENT_FLOAT32 : ELEMENT_COMPLEX64;
    if (self->channels != UNSET) {
        TRY(stage_require_all_channels(stage, error));
        stage_form_channels(stage, self->channels, NULL);
        out->noise.channels_dependent = false;
        out->noise.channel_covariance = NULL;
    }
    if (!self->keeps_noise)
        out->noise.unknown_after = stage->name;
    return OK;
}

const StageType function_stage = {
    .name = "function",
    .summary = "Runs your own `function`, from [Python](python.md#your-own-stage) or "
               "[C](library.md#a-function-of-your-own).",
    .params = params,
    .settings_size = sizeof(FunctionSettings),
    .inputs = {{"cube"}},
    .traits = TRAIT_MAY_CHANGE_NOISE,
    .plan = plan,
};

Status function_take_over(Stage *stage, Error *error) {
    bool is_detector = stage->type == &cfar_stage;
    if (!is_detector && (stage->out[0]->table || stage->out[1] || stage->in[1]))
        return FAIL(error, ".function: can stand in for cfar or for a stage from one cube to another, and not for %s",
                    stage->type->name);
    if (stage->side == SIDE_DEVICE)
        return FAIL(error, ".backend: a function runs on the cpu");
    stage->function.replaced = stage->on[SIDE_HOST];
    stage->on[SIDE_HOST] = is_detector ? &function_detector : &function_cpu;
    stage->on[SIDE_DEVICE] = NULL;
    DESCRIBE(stage, "the function %.300s", stage->function.name);
    if (is_detector) // its warnings are of CFAR's own threshold
        *stage->warning = '\0';
    return OK;
}

#include "config/functions.h"

#include "config/params.h"
#include "stages/cfar/detection_table.h"
#include "stages/function/function.h"

const Function *function_find(const Registry *registry, const char *name) {
    for (const Function *function = registry->functions; name && function && function->name; function++)
        if (strcmp(function->name, name) == 0)
            return function;
    return NULL;
}

static int taken_by(const StageType *type) {
    if (!type)
        return NO_CHOICE;
    if (type->inputs->table == &detection_table)
        return GIVES_DETECTIONS;
    Quantity quantity = type->inputs->quantity;
    return quantity == QUANTITY_IQ ? GIVES_IQ : quantity == QUANTITY_POWER ? GIVES_POWER : NO_CHOICE;
}

Status function_choose_gives(const cJSON *json, const Stage *stage, const StageType *next, const Plan *plan,
                             Gives *gives, Error *error) {
    SCOPED Pool scratch = {0};
    const Value *input = plan->stage_count ? plan->stages[plan->stage_count - 1].out[0] : plan->values;
    const Function *code = stage->function.code;
    FunctionSettings given;
    if (!stage->function.name)
        return FAIL(error, ".function: is required");
    TRY(params_read(json, function_stage.params, &given, &scratch, error));
    int chosen = given.gives != NO_CHOICE ? given.gives : taken_by(next);
    *gives = chosen != NO_CHOICE ? (Gives)chosen : input->cube.quantity == QUANTITY_POWER ? GIVES_POWER : GIVES_IQ;
    if (chosen == NO_CHOICE && code && !input->table)
        TRY_AT(code->gives(code, stage->name, &input->cube, gives, error), error, " (%s): ", stage->name);
    return OK;
}

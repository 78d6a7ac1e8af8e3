#include "config/front_end.h"

#include "config/stage_list.h"

static Status plan_alone(const cJSON *stages, const Registry *registry, const Radar *radar, Cube cube, Pool *pool,
                         const Stage **stage, Error *error) {
    Radar in_mode = radar_in_mode(radar, 1 / cube.rows.step);
    cJSON *alone, *resolved;
    Plan *plan;
    cube.element = ELEMENT_COMPLEX64;
    TRY(json_hold(cJSON_CreateArray(), pool, &alone, error));
    TRY(json_hold(cJSON_CreateArray(), pool, &resolved, error));
    TRY(plan_create(registry, &in_mode, &cube, pool, &plan, error));
    for (const cJSON *json = stages ? stages->child : NULL; json; json = json->next) {
        plan->traits |= stage_traits(json, registry);
        if (stage_traits(json, registry) & TRAIT_FRONT_END)
            cJSON_AddItemToArray(alone, cJSON_Duplicate(json, true));
    }
    *stage = stage_list_plan(alone, NULL, plan, resolved, pool, &(Error){0}) == OK ? plan->stages : NULL;
    return OK;
}

Status front_end_create(const cJSON *stages, const Registry *registry, const Radar *radar, const Cube *recorded,
                        Pool *pool, FrontEnd *self, Error *error) {
    *self = (FrontEnd){.cube = *recorded};
    TRY(plan_alone(stages, registry, radar, *recorded, pool, &self->stage, error));
    if (!self->stage)
        return OK;
    const Implementation *twin = self->stage->type->on[SIDE_HOST];
    self->cube = self->stage->out[0]->cube;
    TRY(NEW(self->samples, cube_cells(&self->cube), pool, error));
    if (!(self->state = pool_alloc(pool, 1, twin->state_size, error)))
        return FAILED;
    return twin->prepare(self->state, &(Setup){self->stage, 1, 1, .pool = pool}, error);
}

Status front_end_run(const FrontEnd *self, const float complex **samples, Error *error) {
    if (!self->stage)
        return OK;
    Cpi cpi = {.prf_hz = self->stage->radar->prf_hz};
    Job job = {self->stage, 1, &cpi, .in = {{.host = (void *)*samples}}, .out = {{.host = self->samples}}};
    *samples = self->samples;
    return self->stage->type->on[SIDE_HOST]->run(self->state, &job, error);
}

size_t front_end_ringing(const FrontEnd *self) {
    const Stage *stage = self->stage;
    return stage ? (size_t)((double)stage->column_reach * self->cube.sample_rate_hz / stage->radar->sample_rate_hz) : 0;
}

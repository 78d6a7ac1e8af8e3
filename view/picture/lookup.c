#include "view/picture/lookup.h"

#include <math.h>
#include <string.h>

static const Value *stage_part(const Stage *stage, const char *part) {
    for (size_t o = 1; stage && o < MAX_OUTPUTS && stage->out[o]; o++)
        if (strcmp(stage->out[o]->part, part) == 0)
            return stage->out[o];
    return NULL;
}

Status lookup_value(const Result *result, const char *name, const Value **value, Error *error) {
    SCOPED Pool scratch = {0};
    const char *stage_name, *slash = strchr(name, '/');
    TRY(pool_printf(&scratch, &stage_name, error, "%.*s", (int)strcspn(name, "/"), name));
    TRY_AT(plan_find(result->plan, stage_name, value, error), error, "%s: ", result->path);
    if (!slash)
        return OK;
    const Stage *stage = (*value)->producer;
    if ((*value = stage_part(stage, slash + 1)))
        return OK;
    error_set(error, "%s: \"%s\" has no map called \"%s\"", result->path, stage_name, slash + 1);
    for (size_t o = 1; stage && o < MAX_OUTPUTS && stage->out[o]; o++)
        error_append(error, o == 1 ? "; it has %s" : ", %s", stage->out[o]->part);
    return FAILED;
}

Status lookup_default(const Result *result, const Value **value, Error *error) {
    const Value *last = NULL;
    for (size_t v = result->plan->value_count; v-- > 0;) {
        *value = &result->plan->values[v];
        if ((*value)->table || (*value)->part)
            continue;
        if (result_has(result, *value))
            return OK;
        last = last || (*value)->is_reduced ? last : *value;
    }
    return result_require(result, last, error);
}

const Value *lookup_cube(const Value *value) {
    while (value->table && value->producer)
        value = value->producer->in[0];
    return value;
}

const Value *lookup_detector_map(const Plan *plan, const Value *power, const char *part) {
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++)
        if (stage->in[0] == power)
            return stage_part(stage, part);
    return NULL;
}

Status lookup_table(const Result *result, const TableType *type, Pool *pool, const Value **value, Rows *rows,
                    Error *error) {
    *value = result_last_table(result, type);
    *rows = (Rows){0};
    return *value ? result_table(result, *value, pool, rows, error) : OK;
}

Status lookup_cells(const Axis *axis, Limits limits, Extent *cells, Error *error) {
    double last = (double)axis->length - 1;
    double from = fmax(round(axis_index(axis, limits.from)), 0), to = fmin(round(axis_index(axis, limits.to)), last);
    if (from > to)
        return FAIL(error, "the map covers only %.8g to %.8g %s", axis->origin, axis_position(axis, last), axis->unit);
    *cells = (Extent){(size_t)from, (size_t)to + 1};
    return OK;
}

Status lookup_ranges(const PictureRequest *request, const Cube *cube, Extent *columns, Error *error) {
    Limits ranges_m = {request->range_from_m, request->range_to_m};
    if (!isnan(ranges_m.from) && cube->columns.kind != AXIS_RANGE)
        return FAIL(error, "--range-m: this map has %ss across it, not ranges", axis_cell_name(&cube->columns));
    if (!isnan(ranges_m.from))
        TRY_AT(RADAR_REQUIRE(&request->result->plan->radar, sample_rate_hz, error), error, "--range-m: ");
    TRY_AT(lookup_cells(&cube->columns, ranges_m, columns, error), error, "--range-m: ");
    return OK;
}

int lookup_number(size_t asked, Numbering stored) {
    return asked != UNSET ? (int)asked : stored.count ? numbering_number(stored, 0) : 0;
}

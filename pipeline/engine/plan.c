#include "pipeline/engine/plan.h"

#include "pipeline/base/spelling.h"

#include <string.h>

static Status check_size(const Cube *cube, Error *error) {
    if ((double)cube->channels * (double)cube->rows.length * (double)cube->columns.length > (double)MAX_BATCH_CELLS)
        return FAIL(error, "a CPI of %zu x %zu x %zu cells is more than the limit of %zu; see input.pulses_per_cpi",
                    cube->channels, cube->rows.length, cube->columns.length, MAX_BATCH_CELLS);
    return OK;
}

Status plan_create(const Registry *registry, const Radar *radar, const Cube *input, Pool *pool, Plan **plan,
                   Error *error) {
    TRY(check_size(input, error));
    TRY(NEW(*plan, 1, pool, error));
    (*plan)->registry = registry;
    (*plan)->radar = *radar;
    (*plan)->values[(*plan)->value_count++] = (Value){.name = INPUT_NAME, .cube = *input};
    return OK;
}

const Value *plan_newest(const Plan *plan, Quantity quantity) {
    for (size_t v = plan->value_count; v-- > 0;)
        if (!plan->values[v].part && !plan->values[v].is_reduced && plan->values[v].cube.quantity == quantity)
            return &plan->values[v];
    return NULL;
}

const Value *plan_newest_table(const Plan *plan, const TableType *type) {
    for (size_t v = plan->value_count; v-- > 0;)
        if (table_is(plan->values[v].table, type))
            return &plan->values[v];
    return NULL;
}

const Value *plan_overflowing(const Plan *plan) {
    for (size_t v = plan->value_count; v-- > 0;)
        if (plan->values[v].may_overflow)
            return &plan->values[v];
    return NULL;
}

bool plan_is_last_table(const Plan *plan, ValueSet among, const Value *table) {
    for (const Value *later = table + 1; later < plan->values + plan->value_count; later++)
        if (among & value_bit(later) && table_is(later->table, table->table))
            return false;
    return true;
}

const Value *plan_batch_table(const Plan *plan, const TableType *type) {
    for (size_t v = plan->value_count; v-- > 0;)
        if (table_is(plan->values[v].table, type) && !value_is_ordered(&plan->values[v]))
            return &plan->values[v];
    return NULL;
}

static const Value *output_of_first(const Plan *plan, size_t stages) {
    return stages ? plan->stages[stages - 1].out[0] : &plan->values[0];
}

// The value that a config calls "NAME" or "NAME/PART". The newer of two comes first.
static Status find_wired(const Plan *plan, const char *name, const Value **value, Error *error) {
    SCOPED Pool scratch = {0};
    const char *names[MAX_VALUES + 1] = {0};
    for (size_t v = plan->value_count, count = 0; v-- > 0;) {
        *value = &plan->values[v];
        if (v == 0 && plan->stage_count && strcmp(plan->stages->name, INPUT_NAME) == 0)
            break;
        TRY(value_name(*value, &scratch, &names[count], error));
        if (strcmp(names[count++], name) == 0)
            return OK;
    }
    error_set(error, "no earlier stage is named \"%.100s\"", name);
    suggest(name, names, error);
    return FAILED;
}

static Status connect_input(const Plan *plan, Stage *stage, size_t i, Error *error) {
    const Input *input = &stage->type->inputs[i];
    size_t earlier = plan->stage_count - (stage->type->reducer != NULL), part = 0;
    const Value **value = &stage->in[i], *previous = output_of_first(plan, earlier);
    for (const Input *other = stage->type->inputs; other < input; other++)
        part += other->is_reduced;
    if (input->is_reduced)
        *value = plan->stages[earlier].out[part];
    else if (stage->wired[i])
        TRY(find_wired(plan, stage->wired[i], value, error));
    else
        *value = input->find ? input->find(previous) : i == 0 ? previous : NULL;
    if (!*value)
        return FAIL(error, "name the earlier stage whose %s this one takes", input_content(input));
    bool takes_any_cube = !input->table && !input->quantity;
    if (table_is((*value)->table, input->or_table) || (takes_any_cube && !(*value)->table))
        return OK;
    if (input->table ? !table_is((*value)->table, input->table)
                     : takes_any_cube || (*value)->cube.quantity != input->quantity)
        return FAIL(error, "needs %s%s%s, but \"%s\" gives %s", input_content(input), input->or_table ? " or " : "",
                    input->or_table ? input->or_table->name : "", (*value)->name, value_content(*value));
    return OK;
}

static Status connect_inputs(const Plan *plan, Stage *stage, Pool *pool, Error *error) {
    Radar *radar;
    for (size_t i = 0; i < MAX_INPUTS && stage->type->inputs[i].name; i++)
        TRY_AT(connect_input(plan, stage, i, error), error, input_has_key(stage->type, i) ? ".%s: " : "%.0s",
               stage->type->inputs[i].name);
    TRY(NEW(radar, 1, pool, error));
    *radar = cube_radar(&stage->in[0]->cube, &plan->radar);
    stage->radar = radar;
    return OK;
}

Status stage_require_pulses(const Stage *stage, Error *error) {
    if (stage->in[0]->cube.rows.kind != AXIS_PULSE)
        return FAIL(error, "needs pulses, but \"%s\" gives %ss", stage->in[0]->name,
                    axis_cell_name(&stage->in[0]->cube.rows));
    return OK;
}

Status stage_require_all_channels(const Stage *stage, Error *error) {
    const Cube *cube = &stage->in[0]->cube;
    if (cube->channels < cube->channel_set.count)
        return FAIL(error, "needs all %zu channels, but the stored cube has %zu; store it without --tap-channels",
                    cube->channel_set.count, cube->channels);
    return OK;
}

void stage_form_channels(Stage *stage, size_t count, const double *angles_deg) {
    stage->out[0]->cube.channels = count;
    stage->out[0]->cube.array = (ArrayLayout){1, count, stage->in[0]->cube.array.spacing_m};
    stage->out[0]->cube.channel_set =
        (ChannelSet){.maker = stage->name, .count = count, .angles_deg = angles_deg, .gain = 1};
}

static Status check_order(const Plan *plan, const Stage *stage, Error *error) {
    size_t first = plan_first_ordered(plan);
    if (!stage->type->ordered && first < plan->stage_count)
        return FAIL(error,
                    "cannot follow \"%s\", which keeps state from CPI to CPI; only such stages can. Put it earlier",
                    plan->stages[first].name);
    if (stage->type->ordered && stage->side == SIDE_DEVICE)
        return FAIL(error, ".backend: this stage keeps state from CPI to CPI, and always runs on the cpu");
    return OK;
}

static Status plan_stage(Plan *plan, Stage *stage, Pool *pool, Error *error) {
    TRY(check_order(plan, stage, error));
    TRY(connect_inputs(plan, stage, pool, error));
    for (size_t o = 0; o < MAX_OUTPUTS && (o == 0 || stage->type->parts[o - 1]); o++) {
        stage->out[o] = &plan->values[plan->value_count];
        *stage->out[o] = (Value){.index = plan->value_count++,
                                 .producer = stage,
                                 .name = stage->name,
                                 .part = o ? stage->type->parts[o - 1] : NULL,
                                 .cube = stage->in[0]->cube};
    }
    stage->out[0]->table = stage->type->table;
    if (stage->type->table)
        stage->out[0]->cube.quantity = QUANTITY_NONE;
    TRY(stage->type->plan(stage, pool, error));
    TRY(check_size(&stage->out[0]->cube, error));
    for (size_t o = 0; stage->type->ordered && o < MAX_OUTPUTS && stage->out[o]; o++)
        if (!stage->out[o]->table)
            return FAIL(error, "an ordered stage can give only tables");
    return OK;
}

static Status append(Plan *plan, const Stage *stage, Pool *pool, Error *error) {
    if (plan->stage_count == MAX_STAGES || plan->value_count + MAX_OUTPUTS > MAX_VALUES)
        return FAIL(error, "%s: a chain has at most %d stages", stage->place, MAX_STAGES);
    Stage *added = &plan->stages[plan->stage_count];
    *added = *stage;
    added->chain_traits = plan->traits;
    memcpy(added->on, stage->type->on, sizeof added->on);
    TRY_AT(plan_stage(plan, added, pool, error), error, error->message[0] == '.' ? "%s" : "%s (%s): ", stage->place,
           stage->name);
    plan->stage_count++;
    return OK;
}

// It gets its own name last, so that errors have the one that the user knows.
static Status append_reducer(Plan *plan, const Stage *stage, Pool *pool, Error *error) {
    Stage reducer = *stage;
    reducer.type = stage->type->reducer;
    memset((void *)reducer.wired, 0, sizeof reducer.wired);
    const Value *previous = output_of_first(plan, plan->stage_count), *taken;
    const Input *input = stage->type->inputs;
    const char *name;
    if (!table_is(previous->table, input->table))
        return FAIL(error, "%s (%s): needs %s, but \"%s\" gives %s", stage->place, stage->name, input_content(input),
                    previous->name, value_content(previous));
    TRY(pool_printf(pool, &name, error, "%s_cells", stage->name));
    if (plan_find(plan, name, &taken, error) == OK)
        return FAIL(error, "%s.name: an earlier stage is called \"%s\", which this one needs", stage->place, name);
    TRY(append(plan, &reducer, pool, error));
    Stage *added = &plan->stages[plan->stage_count - 1];
    added->name = name;
    for (size_t o = 0; o < MAX_OUTPUTS && added->out[o]; o++) {
        added->out[o]->name = name;
        added->out[o]->is_reduced = true;
    }
    return OK;
}

Status plan_append(Plan *plan, const Stage *stage, Pool *pool, Error *error) {
    Stage own = *stage;
    if (stage->type->reducer) {
        TRY(append_reducer(plan, stage, pool, error));
        own.side = NO_CHOICE;
    }
    return append(plan, &own, pool, error);
}

void plan_hold_channels(Plan *plan, size_t count, const int *numbers) {
    Cube *cube = plan->stage_count ? &plan->stages[plan->stage_count - 1].out[0]->cube : &plan->values[0].cube;
    cube->channels = count;
    cube->channel_set.held = numbers;
}

Status plan_find(const Plan *plan, const char *name, const Value **value, Error *error) {
    for (size_t s = plan->stage_count + 1; s-- > 0;) {
        *value = output_of_first(plan, s);
        if (strcmp((*value)->name, name) == 0)
            return OK;
    }
    error_set(error, "no stage is named \"%s\"; the chain has " INPUT_NAME, name);
    for (size_t s = 0; s < plan->stage_count; s++)
        if (strcmp(plan->stages[s].name, INPUT_NAME) != 0)
            error_append(error, ", %s", plan->stages[s].name);
    return FAILED;
}

size_t plan_first_ordered(const Plan *plan) {
    size_t first = 0;
    while (first < plan->stage_count && !plan->stages[first].type->ordered)
        first++;
    return first;
}

size_t plan_stages_before(const Plan *plan, const Value *value) {
    return value->producer ? (size_t)(value->producer - plan->stages) + 1 : 0;
}

ValueSet plan_results(const Plan *plan, size_t end) {
    ValueSet results = value_bit(output_of_first(plan, end));
    for (size_t s = end; s-- > 0;)
        if (output_of_first(plan, s)->table && plan_is_last_table(plan, results, output_of_first(plan, s)))
            results |= value_bit(output_of_first(plan, s));
    return results;
}

ValueSet plan_reads(const Plan *plan, size_t first, size_t end) {
    ValueSet reads = 0;
    for (const Stage *stage = plan->stages + first; stage < plan->stages + end; stage++)
        for (size_t i = 0; i < MAX_INPUTS && stage->in[i]; i++)
            reads |= value_bit(stage->in[i]);
    return reads;
}

ValueSet stage_outputs(const Stage *stage) {
    ValueSet outputs = 0;
    for (size_t o = 0; o < MAX_OUTPUTS && stage->out[o]; o++)
        outputs |= value_bit(stage->out[o]);
    return outputs;
}

ValueSet value_tap(const Value *value) {
    return value->producer ? stage_outputs(value->producer) : value_bit(value);
}

Status value_name(const Value *value, Pool *pool, const char **name, Error *error) {
    return pool_printf(pool, name, error, value->part ? "%s/%s" : "%s", value->name, value->part);
}

size_t value_bytes(const Value *value, size_t cpis) {
    if (value->table)
        return sizeof(TableHeader) + cpis * value->capacity * value->table->row_size;
    return cpis * cube_bytes(&value->cube);
}

size_t value_used_bytes(const Value *value, const void *data, size_t cpis) {
    return value->table ? sizeof(TableHeader) + table_rows(data).count * value->table->row_size
                        : value_bytes(value, cpis);
}

const Axis *plan_labelled_columns(const Plan *plan, const Axis *columns) {
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
        const Axis *later = &value->cube.columns;
        if (later->kind == columns->kind && later->length == columns->length && later->step == columns->step)
            columns = later;
    }
    return columns;
}

size_t plan_row_reach(const Plan *plan) {
    size_t reach = 0;
    for (size_t s = 0; s < plan->stage_count; s++)
        reach += plan->stages[s].row_reach;
    return reach;
}

size_t plan_column_reach(const Plan *plan) {
    size_t reach = 0;
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        double decimation = fmax(round(plan->radar.sample_rate_hz / stage->radar->sample_rate_hz), 1);
        reach += stage->column_reach * (size_t)decimation;
        if (stage->column_reach && !(stage->type->traits & TRAIT_FRONT_END))
            break; // it has gathered the echoes
    }
    return reach;
}

size_t plan_largest_cube(const Plan *plan) {
    size_t cells = 1;
    for (size_t v = 0; v < plan->value_count; v++)
        cells = max_size(cells, cube_cells(&plan->values[v].cube));
    return cells;
}

#include "analysis/compare_tables.h"

#include "analysis/runner.h"
#include "pipeline/model/modes.h"

static bool row_among(const Column *column, const void *row, Numbering numbering) {
    size_t index;
    return numbering_find(numbering, (int)column_value(column, row), &index);
}

// A table without a column of CPIs is taken whole, with the first mode.
static Status rows_in_mode(const TableType *type, Rows all, const Overlap *of_mode, size_t mode, Pool *pool, Rows *rows,
                           Error *error) {
    const Column *cpi = table_column(type, "cpi"), *channel = table_column(type, "channel");
    Vector kept = {0};
    for (const char *row = all.rows; all.count-- > 0; row += type->row_size)
        if ((cpi ? row_among(cpi, row, of_mode->cpis) : mode == 0) &&
            (!channel || row_among(channel, row, of_mode->channels)))
            TRY(vector_append(&kept, row, 1, type->row_size, pool, error));
    *rows = (Rows){kept.items, kept.count};
    return OK;
}

// A table's rules depend on the axes and the PRF of the mode that its rows are in.
Status judge_whole_table(const Comparison *comparison, Check *check, const Tables *tables, Overlap overlap,
                         TableTolerance tolerance, Error *error) {
    for (size_t mode = 0; mode < MAX_MODES && comparison->plans[mode]; mode++) {
        SCOPED Pool scratch = {0};
        const Value *value = &comparison->plans[mode]->values[check->value->index];
        const Stage *maker = value_origin(value)->producer;
        const Value *input = maker && maker->in[0]->table ? maker->in[0] : NULL;
        Overlap of_mode = overlap;
        Rows rows[VERSIONS], inputs[VERSIONS] = {0};
        TRY(modes_select(comparison->listed, overlap.cpis, mode, &scratch, &of_mode.cpis, error));
        for (int v = 0; v < VERSIONS; v++) {
            TRY(rows_in_mode(value->table, tables->of[value->index][v], &of_mode, mode, &scratch, &rows[v], error));
            if (input)
                TRY(rows_in_mode(input->table, tables->of[input->index][v], &of_mode, mode, &scratch, &inputs[v],
                                 error));
        }
        difference_add_table(&check->accumulated, value, rows, inputs, tolerance);
    }
    return OK;
}

void excuse_ordered(const Comparison *comparison, Check *check) {
    Difference *difference = &check->accumulated;
    size_t borderline = 0;
    for (const Check *earlier = comparison->checks; earlier < check; earlier++) {
        if (earlier->accumulated.failed)
            return;
        borderline += earlier->accumulated.borderline;
    }
    if (!borderline || !value_is_ordered(check->value))
        return;
    for (Finding *finding = difference->findings; finding < difference->findings + difference->finding_count; finding++)
        if (!finding->borderline) {
            finding->borderline = true;
            snprintf(finding->why, sizeof finding->why, "may follow from a borderline row of its input");
        }
    difference->borderline += difference->mismatched;
    difference->mismatched = 0;
    difference->failed = false;
}

static Status run_both(const Mode *modes, size_t mode_count, Request request, Device *device, Pool *pool,
                       Tables *tables, Error *error) {
    const Plan *plan = modes->plan;
    for (int v = 0; v < VERSIONS; v++) {
        GatheredTables gathered = {pool};
        Sink sink = gathering_sink(&gathered);
        request.side = v == TESTED ? SIDE_DEVICE : SIDE_HOST;
        request.one_side = v == REFERENCE;
        request.no_fuse |= v == REFERENCE;
        request.memory_cap = v == TESTED ? request.memory_cap : 0;
        TRY(run_recording(modes, mode_count, request, v == TESTED ? device : NULL, NULL, &sink, error));
        for (size_t index = 0; index < plan->value_count; index++)
            tables->of[index][v] = gathered_rows(&gathered, &plan->values[index]);
    }
    return OK;
}

Status compare_ordered(const Mode *modes, size_t mode_count, Device *device, bool no_fuse, size_t memory_cap,
                       Pool *pool, Comparison *comparison, Error *error) {
    SCOPED Pool scratch = {0};
    const Plan *plan = modes->plan;
    const Value *end = plan->values + plan->value_count;
    Tables tables = {0};
    Request request = {plan_stages_before(plan, modes->start), plan->stage_count, .no_fuse = no_fuse,
                       .memory_cap = memory_cap};
    if (plan_first_ordered(plan) == plan->stage_count || !comparison_passed(comparison))
        return OK;
    for (const Value *value = modes->start; value < end; value++)
        request.wanted |= value->table ? value_bit(value) : 0;
    TRY(run_both(modes, mode_count, request, device, &scratch, &tables, error));
    for (const Value *value = modes->start; value < end; value++) {
        if (!value_is_ordered(value))
            continue;
        Check *check = &comparison->checks[comparison->check_count++];
        Overlap all = {source_whole(modes->source)->cpis, cube_channels(&value->cube)};
        *check = (Check){.method = value->producer->type->ordered->method, .value = value, .stages = 1};
        TRY(value_name(value, pool, &check->name, error));
        TRY(judge_whole_table(comparison, check, &tables, all,
                              (TableTolerance){comparison->tolerances.borderline, INFINITY}, error));
        excuse_ordered(comparison, check);
    }
    return OK;
}

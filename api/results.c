#include "api/results.h"

#include "pipeline/model/truth.h"
#include "stages/plots/plot_table.h"

_Static_assert((int)RC_PLOT_PARTIAL_PULSE == PLOT_PARTIAL_PULSE && (int)RC_PLOT_EDGE_WINDOW == PLOT_EDGE_WINDOW &&
                   (int)RC_PLOT_PARTIAL_APERTURE == PLOT_PARTIAL_APERTURE &&
                   (int)RC_PLOT_BIASED_DOPPLER == PLOT_BIASED_DOPPLER,
               "flags are passed on as they are");

// A batch has these tables beside those of the plan.
static const Value overflows = {.table = &overflow_table}, cpis = {.table = &cpi_table};

static Status describe_table(Output *output, Pool *pool, Error *error) {
    static const rc_type types[] = {
        [COLUMN_INT32] = RC_INT32, [COLUMN_FLOAT32] = RC_FLOAT32, [COLUMN_FLOAT64] = RC_FLOAT64};
    const TableType *table = table_exported(output->value->table);
    size_t count = table_column_count(table);
    TRY(NEW(output->columns, count + 1, pool, error));
    for (size_t c = 0; c < count; c++) {
        const Column *column = &table->columns[c];
        output->columns[c] = (rc_column){column->name,         types[column->type],        .stride = table->row_size,
                                         .unit = column->unit, .meaning = column->meaning, .offset = column->offset};
    }
    output->name = table->name;
    return OK;
}

static rc_axis describe_axis(const Axis *axis) {
    return (rc_axis){axis_name(axis), axis->unit, axis->length, axis->origin, axis->step};
}

void cube_view_describe(const Cube *cube, CubeView *view) {
    rc_type type = cube->element == ELEMENT_FLOAT32 ? RC_FLOAT32 : RC_COMPLEX_FLOAT32;
    *view = (CubeView){{type, 0, cube->channels, &view->rows, &view->columns, NULL, cube->channel_set.held},
                       describe_axis(&cube->rows),
                       describe_axis(&cube->columns)};
    view->cube.angles_deg = cube->channel_set.angles_deg;
    if (cube->rows.kind == AXIS_AZIMUTH) {
        view->cube.first_own_row = cube->strip.margin;
        view->cube.own_rows = cube->cpi_step;
    }
}

static Status describe_cube(const Plan *plan, Output *output, Pool *pool, Error *error) {
    Cube cube = output->value->cube;
    cube.columns = *plan_labelled_columns(plan, &cube.columns);
    cube_view_describe(&cube, &output->view);
    return value_name(output->value, pool, &output->name, error);
}

static Status add_output(Results *results, const Chain *chain, const Value *value, size_t mode, Error *error) {
    Output *output = &results->items[results->count++];
    *output = (Output){value, mode};
    return value->table ? describe_table(output, results->pool, error)
                        : describe_cube(chain->modes[mode].plan, output, results->pool, error);
}

Status results_create(const Chain *chain, ValueSet wanted, Pool *pool, Results *results, Error *error) {
    const Plan *plan = chain->modes->plan;
    *results = (Results){.pool = pool};
    TRY(NEW(results->items, plan->value_count * chain->mode_count + EXTRA_TABLES, pool, error));
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
        if (!(wanted & value_bit(value)))
            continue;
        for (size_t m = 0; m < (value->table ? 1 : chain->mode_count); m++)
            TRY(add_output(results, chain, &chain->modes[m].plan->values[value->index], m, error));
        if (value->table && !plan_is_last_table(plan, wanted, value))
            TRY(result_path(value, false, pool, &results->items[results->count - 1].name, error));
    }
    if (plan_overflowing(plan))
        TRY(add_output(results, chain, &overflows, 0, error));
    TRY(add_output(results, chain, &cpis, 0, error));
    results->truth_rows = chain->emitters.count ? chain->emitters : chain->truth;
    if (!results->truth_rows.count)
        return OK;
    results->truth.table = chain->emitters.count ? emitter_table_of(&plan->radar) : &truth_table;
    return add_output(results, chain, &results->truth, 0, error);
}

static void update_views(Output *output) {
    const TableType *table = output->value->table ? table_exported(output->value->table) : NULL;
    const char *data = output->bytes.items;
    if (!table) {
        output->view.cube.cpis = output->cpi_numbers.count;
        output->view.cube.cpi_numbers = output->cpi_numbers.items;
        output->view.cube.azimuth_offsets_m = output->azimuth_offsets_m.items;
        output->view.cube.data = data;
        return;
    }
    for (size_t c = 0; output->columns[c].name; c++) {
        output->columns[c].rows = output->bytes.count / table->row_size;
        output->columns[c].data = data ? data + table->columns[c].offset : NULL;
    }
}

void results_clear(Results *results) {
    results->plots.count = results->cpis.count = 0;
    for (Output *output = results->items; output < results->items + results->count; output++) {
        output->bytes.count = output->cpi_numbers.count = output->azimuth_offsets_m.count = 0;
        update_views(output);
    }
}

static Status append_plots(Results *results, const TableType *type, Rows rows, Error *error) {
    for (size_t r = 0; r < rows.count; r++) {
        const Plot *row = row_at(type, rows, r);
        rc_plot plot = {.cpi = row->cell.cpi,
                        .channel = row->cell.channel,
                        .range_bin = row->cell.range_bin,
                        .doppler_bin = row->cell.doppler_bin,
                        .cells = row->cells,
                        .flags = row->flags,
                        .time_s = row->time_s,
                        .range_m = row->range_m,
                        .doppler_hz = row->doppler_hz,
                        .range_rate_mps = row->range_rate_mps,
                        .snr_db = row->snr_db,
                        .angle_deg = row->angle_deg,
                        .azimuth_m = row->azimuth_m,
                        .power = row->power,
                        .prf_hz = row->prf_hz,
                        .azimuth_deg = row->azimuth_deg};
        TRY(vector_append(&results->plots, &plot, 1, sizeof plot, results->pool, error));
    }
    return OK;
}

rc_cpi cpi_view(const Cpi *cpi) {
    return (rc_cpi){cpi->number,  cpi->mode,   cpi->pulses, cpi->scan,
                    cpi->start_s, cpi->time_s, cpi->prf_hz, cpi->azimuth_deg};
}

static Status append_cpis(Results *results, Rows rows, Error *error) {
    for (const Cpi *row = rows.rows; rows.count-- > 0; row++) {
        rc_cpi cpi = cpi_view(row);
        TRY(vector_append(&results->cpis, &cpi, 1, sizeof cpi, results->pool, error));
    }
    return OK;
}

// The rows are of the table's exported type.
static Status append_rows(Results *results, Output *output, Rows rows, Error *error) {
    size_t bytes = rows.count * table_exported(output->value->table)->row_size;
    TRY(vector_append(&output->bytes, rows.rows, bytes, 1, results->pool, error));
    update_views(output);
    if (output->value == &cpis)
        return append_cpis(results, rows, error);
    return output->name == plot_table.name ? append_plots(results, table_exported(output->value->table), rows, error)
                                           : OK;
}

static Status append_cube_cpi(Results *results, Output *output, int number, Error *error) {
    const Cube *cube = &output->value->cube;
    TRY(vector_append(&output->cpi_numbers, &number, 1, sizeof number, results->pool, error));
    if (cube->rows.kind == AXIS_AZIMUTH) {
        double offset_m = cube_first_pulse(cube, (size_t)number) * cube->rows.step;
        TRY(vector_append(&output->azimuth_offsets_m, &offset_m, 1, sizeof offset_m, results->pool, error));
    }
    update_views(output);
    return OK;
}

static Status append_value(Results *results, Output *output, const Batch *batch, Error *error) {
    SCOPED Pool scratch = {0};
    if (output->value == &results->truth)
        return OK;
    if (output->value == &overflows)
        return append_rows(results, output, batch_overflows(batch), error);
    if (output->value == &cpis)
        return append_rows(results, output, (Rows){batch->cpi, batch->cpis}, error);
    const Value *value = &batch->schedule->plan->values[output->value->index];
    const void *data = batch->data[value->index];
    if (value->table) {
        Rows rows;
        TRY(rows_export(value, cpis_of_batch(batch), table_rows(data), &scratch, &rows, error));
        return append_rows(results, output, rows, error);
    }
    if (value != output->value) // it is another mode's
        return OK;
    TRY(vector_append(&output->bytes, data, value_bytes(value, batch->cpis), 1, results->pool, error));
    for (size_t c = 0; c < batch->cpis; c++)
        TRY(append_cube_cpi(results, output, batch->cpi[c].number, error));
    return OK;
}

Status results_append(Results *self, const Batch *batch, Error *error) {
    for (Output *output = self->items; output < self->items + self->count; output++)
        TRY(append_value(self, output, batch, error));
    return OK;
}

Status results_append_truth(Results *self, Error *error) {
    return self->truth.table ? append_rows(self, &self->items[self->count - 1], self->truth_rows, error) : OK;
}

// From a file

// A file lists the CPIs that overflowed apart from the rest.
static Status read_cpis(Results *results, Output *output, const Result *file, Error *error) {
    const Overflow *overflow = file->overflows.rows;
    Numbering whole = file->processed_cpis;
    for (size_t w = 0, o = 0; w < whole.count || o < file->overflows.count;) {
        bool is_whole = o == file->overflows.count || (w < whole.count && numbering_number(whole, w) < overflow[o].cpi);
        Cpi cpi = result_cpi(file, is_whole ? numbering_number(whole, w++) : overflow[o++].cpi);
        TRY(append_rows(results, output, (Rows){&cpi, 1}, error));
    }
    return OK;
}

static Status read_output(Results *results, Output *output, const Result *file, Error *error) {
    SCOPED Pool scratch = {0};
    if (output->value == &results->truth)
        return results_append_truth(results, error);
    if (output->value == &overflows)
        return append_rows(results, output, file->overflows, error);
    if (output->value == &cpis)
        return read_cpis(results, output, file, error);
    if (output->value->table) {
        Rows rows;
        TRY(result_exported_table(file, output->value, &scratch, &rows, error));
        return append_rows(results, output, rows, error);
    }
    Numbering channels = file->stored_channels[output->value->index];
    output->view.cube.channels = channels.count;
    output->view.cube.channel_numbers = channels.numbers;
    for (size_t c = 0; c < file->stored_cpis.count; c++)
        TRY(append_cube_cpi(results, output, numbering_number(file->stored_cpis, c), error));
    return OK;
}

Status results_read(const Result *file, Pool *pool, Results *results, Error *error) {
    Chain chain = {{{file->plan}}, file->shapes.count, .truth = file->truth, .emitters = file->emitters};
    ValueSet stored = 0;
    for (size_t m = 1; m < chain.mode_count; m++)
        chain.modes[m].plan = file->modes[m].plan;
    for (const Value *value = file->plan->values; value < file->plan->values + file->plan->value_count; value++)
        stored |= result_has(file, value) ? value_bit(value) : 0;
    TRY(results_create(&chain, stored, pool, results, error));
    for (Output *output = results->items; output < results->items + results->count; output++)
        TRY(read_output(results, output, &file->modes[output->mode], error));
    return OK;
}

#include "cli/common/print.h"

#include "analysis/truth.h"
#include "io/tdoa/files.h"

Status print_json(const cJSON *json, Error *error) {
    SCOPED Pool scratch = {0};
    const char *text;
    TRY(json_print(json, true, &scratch, &text, error));
    puts(text);
    return OK;
}

void print_cell(const Cube *cube, Cell cell) {
    if (cube->rows.kind == AXIS_PAIR) {
        printf("CPI %d", cell.cpi);
        if (cube->quantity == QUANTITY_DELAYS)
            printf(", stations %d and %d", cell.range_bin, cell.doppler_bin);
        else if (cube->quantity == QUANTITY_IQ)
            printf(", pair %d, lag %.6g s", cell.doppler_bin, axis_position(&cube->columns, cell.range_bin));
        return;
    }
    printf("CPI %d, channel %d, range bin %d, %s %d (%s)", cell.cpi, cell.channel, cell.range_bin,
           axis_cell_name(&cube->rows), cell.doppler_bin, cell_position(cube, cell).text);
}

static void end_with_flags(const Plot *plot) {
    Error flags = {""};
    row_describe_flags(&plot_table, plot, "  ", &flags);
    puts(flags.message);
}

static void print_plots(const Value *table, Rows plots, Rows truth) {
    const Cube *cube = &table->cube;
    printf("%5s %7s %12s %14s %10s %6s %5s", "cpi", "channel", "range_m", "range_rate_mps", "doppler_hz", "snr_db",
           "cells");
    if (cube->channel_set.angles_deg)
        printf(" %9s", "angle_deg");
    printf(truth.count ? "  | %12s %14s\n" : "\n", "true range_m", "range_rate_mps");
    for (const Plot *plot = plots.rows; plots.count-- > 0; plot++) {
        printf("%5d %7d %12.*f %14.2f %10.2f %6.1f %5d", plot->cell.cpi, plot->cell.channel,
               axis_decimals(&cube->columns), plot->range_m, plot->range_rate_mps, plot->doppler_hz, plot->snr_db,
               plot->cells);
        if (cube->channel_set.angles_deg)
            printf(" %9.2f", plot->angle_deg);
        const Truth *target = truth_for_plot(table, plot, truth);
        if (target)
            printf("  | %12.1f %14.2f", target->range_m, target->range_rate_mps);
        else if (truth.count)
            printf("  | %12s %14s", "-", "-");
        end_with_flags(plot);
    }
}

static void print_image_plots(Rows plots) {
    printf("%5s %7s %12s %12s %6s %5s\n", "cpi", "channel", "range_m", "azimuth_m", "snr_db", "cells");
    for (const Plot *plot = plots.rows; plots.count-- > 0; plot++) {
        printf("%5d %7d %12.1f %12.1f %6.1f %5d", plot->cell.cpi, plot->cell.channel, plot->range_m, plot->azimuth_m,
               plot->snr_db, plot->cells);
        end_with_flags(plot);
    }
}

static void print_detections(Rows detections) {
    printf("%5s %7s %9s %11s %12s %12s\n", "cpi", "channel", "range_bin", "doppler_bin", "power", "threshold");
    for (const Detection *row = detections.rows; detections.count-- > 0; row++)
        printf("%5d %7d %9d %11d %12.5g %12.5g\n", row->cell.cpi, row->cell.channel, row->cell.range_bin,
               row->cell.doppler_bin, row->power, row->threshold);
}

// The columns that are `shown`, or with no row their names.
static void print_columns(const TableType *type, const void *row) {
    for (const Column *column = type->columns; column->name; column++) {
        int width = column->shown.width + (column != type->columns);
        if (!column->shown.width)
            continue;
        if (row && !isnan(column_value(column, row)))
            printf("%*.*f", width, column->shown.decimals, column_value(column, row));
        else
            printf("%*s", width, row ? "-" : column->name);
    }
}

static void print_table(const TableType *type, Rows rows, const TableType *truth_type, Rows emitters) {
    print_columns(type, NULL);
    if (emitters.count) {
        printf("  | true");
        print_columns(truth_type, NULL);
    }
    putchar('\n');
    for (const char *row = rows.rows; rows.count-- > 0; row += type->row_size) {
        const EmitterTruth *emitter = emitter_of(emitters, ((const Cell *)row)->cpi);
        Error flags = {""};
        print_columns(type, row);
        if (emitter) {
            printf("  |     ");
            print_columns(truth_type, emitter);
        }
        row_describe_flags(type, row, "; ", &flags);
        printf(*flags.message ? " %s\n" : "\n", flags.message + 1);
    }
}

void print_rows(const Value *table, Rows rows, size_t total, const Chain *chain) {
    if (total == 0)
        printf("no %s\n", table->table->name);
    else if (table->table == &plot_table && table->cube.rows.kind == AXIS_AZIMUTH)
        print_image_plots(rows);
    else if (table->table == &plot_table)
        print_plots(table, rows, chain->truth);
    else if (table->table == &detection_table)
        print_detections(rows);
    else
        print_table(table->table, rows, emitter_table_of(&chain->plan->radar),
                    table->cube.quantity == QUANTITY_FIXES ? chain->emitters : (Rows){0});
    if (total > rows.count)
        printf("... and %zu more %s\n", total - rows.count, table->table->name);
}

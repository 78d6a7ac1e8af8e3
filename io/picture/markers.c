#include "io/picture/markers.h"

#include "io/picture/lookup.h"
#include "pipeline/numeric.h"

#include <string.h>

enum { RADIUS = 8, LEGEND_RISE = 16, LEGEND_GAP = 22 };

static const Colour colours[MARKER_KINDS] = {COLOUR_DETECTION, COLOUR_TRUTH, COLOUR_PLOT};

double wrap_row(const Axis *rows, double row) {
    double middle = ((double)rows->length - 1) / 2;
    return middle + fold(row - middle, (double)rows->length);
}

static double doppler_row(const Axis *rows, double doppler_hz) {
    return strcmp(rows->unit, "Hz") == 0 ? wrap_row(rows, axis_index(rows, doppler_hz)) : NAN;
}

static Marker place(const Cube *map, const Value *table, const void *row) {
    const Cell *cell = row;
    bool same_rows = map->rows.kind == table->cube.rows.kind && map->rows.length == table->cube.rows.length;
    double peak_row = (double)cell->doppler_bin - map->rows.first_bin;
    Marker marker = {cell->range_bin, NAN};
    if (same_rows && peak_row >= 0 && peak_row < (double)map->rows.length)
        marker = (Marker){cell->range_bin, peak_row, .peak_row = (int)peak_row};
    if (table->table == &detection_table) {
        marker.strength = ((const Detection *)row)->power;
        return marker;
    }
    const Plot *plot = row;
    marker.column = axis_index(&map->columns, plot->range_m);
    marker.strength = plot->snr_db;
    if (!isnan(marker.row) && map->rows.kind == AXIS_DOPPLER)
        marker.row = doppler_row(&map->rows, plot->doppler_hz);
    return marker;
}

static Status add_table(const Result *result, Quantity quantity, const Cube *map, int cpi, int channel, Pool *pool,
                        Vector *markers, Error *error) {
    SCOPED Pool scratch = {0};
    const Value *table;
    Rows rows;
    TRY(lookup_table(result, quantity, &scratch, &table, &rows, error));
    if (!table)
        return OK;
    // A channel that is combined with others later has a part in all that is found in its CPI.
    rows = cube_same_channels(map, &table->cube)
               ? rows_of_map(rows, table->table, cpi, channel)
               : rows_between(rows, table->table, (Cell){cpi, INT32_MIN}, (Cell){cpi, INT32_MAX});
    for (size_t r = 0; r < rows.count; r++) {
        Marker marker = place(map, table, (const char *)rows.rows + r * table->table->row_size);
        TRY(vector_append(markers, &marker, 1, sizeof marker, pool, error));
    }
    return OK;
}

static Status add_truth(Rows truth, const Cube *map, int cpi, Pool *pool, Vector *markers, Error *error) {
    if (strcmp(map->columns.unit, "m") != 0)
        return OK;
    for (const Truth *target = truth.rows; truth.count-- > 0; target++) {
        Marker marker = {axis_index(&map->columns, target->range_m), doppler_row(&map->rows, target->doppler_hz)};
        if (target->cpi == cpi)
            TRY(vector_append(markers, &marker, 1, sizeof marker, pool, error));
    }
    return OK;
}

Status markers_find(const Result *result, const Value *value, int cpi, int channel, Pool *pool, Markers *markers,
                    Error *error) {
    const Cube *map = &value->cube;
    *markers = (Markers){0};
    if (map->columns.kind != AXIS_RANGE) // a beat is in every sample of its sweep
        return OK;
    TRY(add_truth(result->truth, map, cpi, pool, &markers->of[MARKER_TRUTH], error));
    if (value->table == &detection_table)
        return add_table(result, QUANTITY_DETECTIONS, map, cpi, channel, pool, &markers->of[MARKER_DETECTION], error);
    return add_table(result, QUANTITY_PLOTS, map, cpi, channel, pool, &markers->of[MARKER_PLOT], error);
}

// A dark edge keeps a light line visible on any ground.
static void stroke_with_edge(const Canvas *canvas, Colour colour) {
    canvas_colour(canvas, COLOUR_INK);
    cairo_set_line_width(canvas->cairo, 3.4);
    cairo_stroke_preserve(canvas->cairo);
    canvas_colour(canvas, colour);
    cairo_set_line_width(canvas->cairo, 1.6);
    cairo_stroke(canvas->cairo);
}

void marker_draw(const Canvas *canvas, MarkerKind kind, double x, double y) {
    cairo_t *cairo = canvas->cairo;
    if (kind == MARKER_DETECTION) {
        canvas_colour(canvas, colours[kind]);
        cairo_rectangle(cairo, floor(x) - 1, floor(y) - 1, 3, 3);
        cairo_fill(cairo);
        return;
    }
    if (kind == MARKER_PLOT)
        cairo_arc(cairo, x, y, RADIUS, 0, 2 * M_PI);
    for (int corner = 0; kind == MARKER_TRUTH && corner < 4; corner++)
        cairo_line_to(cairo, x + 2 * RADIUS * cos(corner * M_PI / 2), y + 2 * RADIUS * sin(corner * M_PI / 2));
    cairo_close_path(cairo);
    stroke_with_edge(canvas, colours[kind]);
}

static void draw_pointer(const Canvas *canvas, MarkerKind kind, double x, double tip) {
    double size = kind == MARKER_TRUTH ? 8 : 4;
    cairo_move_to(canvas->cairo, x, tip);
    cairo_line_to(canvas->cairo, x - size, tip - 9);
    cairo_line_to(canvas->cairo, x + size, tip - 9);
    cairo_close_path(canvas->cairo);
    canvas_colour(canvas, colours[kind]);
    cairo_fill_preserve(canvas->cairo);
    canvas_colour(canvas, COLOUR_INK);
    cairo_set_line_width(canvas->cairo, 1);
    cairo_stroke(canvas->cairo);
}

void marker_draw_range(const Canvas *canvas, MarkerKind kind, double x) {
    draw_pointer(canvas, kind, x, canvas->frame.top - 1);
}

static void legend_label(const Canvas *canvas, double *x, const char *label) {
    canvas_colour(canvas, COLOUR_INK);
    *x += LEGEND_GAP;
    *x += canvas_text(canvas, *x, canvas->height - LEGEND_RISE, ALIGN_LEFT, canvas->width - *x, label) + LEGEND_GAP;
}

void legend_markers(const Canvas *canvas, double *x, const Tally tallies[MARKER_KINDS]) {
    static const char *const names[] = {"detections", "truth", "plots"};
    for (MarkerKind kind = 0; kind < MARKER_KINDS; kind++) {
        char label[48];
        double size = (double[]){2, 0.55, 0.75}[kind];
        if (!tallies[kind].count)
            continue;
        cairo_save(canvas->cairo);
        cairo_translate(canvas->cairo, round(*x) + 8, canvas->height - LEGEND_RISE);
        if (tallies[kind].by_range) {
            draw_pointer(canvas, kind, 0, 5);
        } else {
            cairo_scale(canvas->cairo, size, size);
            marker_draw(canvas, kind, 0, 0);
        }
        cairo_restore(canvas->cairo);
        snprintf(label, sizeof label, "%s (%zu)", names[kind], tallies[kind].count);
        legend_label(canvas, x, label);
    }
}

void legend_swatch(const Canvas *canvas, double *x, Colour colour, double height, const char *label) {
    canvas_colour(canvas, colour);
    cairo_rectangle(canvas->cairo, round(*x), canvas->height - LEGEND_RISE - height / 2, 16, height);
    cairo_fill(canvas->cairo);
    legend_label(canvas, x, label);
}

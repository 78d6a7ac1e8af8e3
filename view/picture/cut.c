// One row of a map as a curve along range, with the detector's noise and threshold.
#include "pipeline/base/numeric.h"
#include "stages/cfar/detection_table.h"
#include "view/picture/figure.h"
#include "view/picture/lookup.h"

enum { RIGHT_MARGIN = 30 };
enum { CURVE_LEVEL, CURVE_NOISE, CURVE_THRESHOLD, CURVES };

#define BELOW_MEDIAN_DB 25.0
#define HEADROOM 0.07

static const char *const curve_names[CURVES] = {"power", "noise", "threshold"};
static const Colour curve_colours[CURVES] = {COLOUR_LEVEL, COLOUR_NOISE, COLOUR_THRESHOLD};

typedef struct {
    const Figure *figure;
    const Canvas *canvas;
    size_t row;
    size_t *cells; // of the map, that the curves pass through
    Levels curves; // a row for each; all -inf if it is not drawn
    bool drawn[CURVES];
    const Value *missing; // a threshold that was not stored
    Scale scale;
} Cut;

// Through the strongest plot or detection in view, or else the strongest cell.
static size_t strongest_row(const Figure *figure) {
    const Vector *found =
        &figure->markers.of[figure->named->table == &detection_table ? MARKER_DETECTION : MARKER_PLOT];
    const Marker *markers = found->items, *best = NULL;
    for (size_t m = 0; m < found->count && !figure->request->minus; m++)
        if (!isnan(markers[m].row) && figure_shows(figure, markers[m].column) &&
            (!best || markers[m].strength > best->strength))
            best = &markers[m];
    if (best)
        return (size_t)best->peak_row;
    return levels_peak(&figure->levels, (Extent){0, figure->levels.rows}, figure->columns) / figure->levels.columns;
}

static Status row_at_range_rate(const Figure *figure, size_t *row, Error *error) {
    const Radar *radar = &figure->request->result->plan->radar;
    const Axis *rows = &figure->cube.rows;
    if (rows->kind != AXIS_DOPPLER)
        return FAIL(error, "\"%s\" has %ss, not Doppler bins", figure->shown->name, axis_cell_name(rows));
    TRY(RADAR_REQUIRE(radar, carrier_hz, error));
    TRY(RADAR_REQUIRE(radar, prf_hz, error));
    if (fabs(figure->request->range_rate_mps) > SPEED_OF_LIGHT_MPS)
        return FAIL(error, "faster than light");
    double index = wrap_row(rows, axis_index(rows, radar_doppler_hz(radar, figure->request->range_rate_mps)));
    *row = (size_t)fmin(fmax(round(index), 0), (double)rows->length - 1);
    return OK;
}

static Status choose_row(const Figure *figure, size_t *row, Error *error) {
    const Axis *rows = &figure->cube.rows;
    double bin = figure->request->doppler_bin, last_bin = rows->first_bin + (double)rows->length - 1;
    if (!isnan(figure->request->range_rate_mps))
        TRY_AT(row_at_range_rate(figure, row, error), error, "--range-rate-mps: ");
    else if (isnan(bin))
        *row = strongest_row(figure);
    else if (bin != floor(bin) || bin < rows->first_bin || bin > last_bin)
        return FAIL(error, "--doppler-bin: expected a whole number from %d to %.0f", rows->first_bin, last_bin);
    else
        *row = (size_t)(bin - rows->first_bin);
    return OK;
}

static void sample(Cut *self, int curve, const Levels *levels) {
    self->drawn[curve] = levels != NULL;
    for (size_t p = 0; p < self->curves.columns; p++)
        self->curves.db[(size_t)curve * self->curves.columns + p] = levels ? levels->db[self->cells[p]] : -INFINITY;
}

static Status sample_detector(Cut *self, int curve, Error *error) {
    SCOPED Pool scratch = {0};
    const Figure *figure = self->figure;
    const Result *result = figure->request->result;
    const Value *map = lookup_detector_map(result->plan, figure->shown, curve_names[curve]);
    Levels levels;
    sample(self, curve, NULL);
    if (!map || figure->request->minus)
        return OK;
    // The threshold is the point of a detector's own cut, and elsewhere an extra.
    if (!result_has(result, map) && figure->named->producer != map->producer) {
        self->missing = map;
        return OK;
    }
    TRY(levels_read(result, map, figure->cpi, figure->channel, &scratch, &levels, error));
    sample(self, curve, &levels);
    return OK;
}

// Where cells share a pixel, every curve takes the strongest one's value, so that a crossing is a true one.
static Status sample_curves(Cut *self, Pool *pool, Error *error) {
    const Figure *figure = self->figure;
    size_t points = min_size(extent_length(figure->columns), (size_t)self->canvas->frame.width);
    self->curves = (Levels){CURVES, points};
    TRY(NEW(self->cells, points, pool, error));
    TRY(NEW(self->curves.db, CURVES * points, pool, error));
    for (size_t p = 0; p < points; p++)
        self->cells[p] =
            levels_peak(&figure->levels, (Extent){self->row, self->row + 1}, pixel_cells(figure->columns, p, points));
    sample(self, CURVE_LEVEL, &figure->levels);
    TRY(sample_detector(self, CURVE_NOISE, error));
    TRY(sample_detector(self, CURVE_THRESHOLD, error));
    self->scale = levels_scale(&self->curves, figure->request->dynamic_range_db, BELOW_MEDIAN_DB);
    self->scale.top_db += HEADROOM * (self->scale.top_db - self->scale.bottom_db);
    self->scale = request_scale(figure->request, self->scale);
    if (!isnan(figure->request->y.from))
        self->scale = (Scale){figure->request->y.from, figure->request->y.to};
    return OK;
}

// What is below the scale runs just inside the frame.
static double level_y(const Cut *self, double db) {
    double share = (db - self->scale.bottom_db) / (self->scale.top_db - self->scale.bottom_db);
    Box frame = self->canvas->frame;
    return frame.top + fmin((1 - fmin(share, 1)) * frame.height, frame.height - 1.5);
}

static double point_x(const Cut *self, size_t point) {
    return figure_x(self->figure, self->canvas->frame, (double)(self->cells[point] % self->figure->levels.columns));
}

// Shades the points at which a curve has no height. Returns whether there are any.
static bool shade_gaps(const Cut *self, bool nan, Colour colour) {
    Box frame = self->canvas->frame;
    size_t points = self->curves.columns;
    double width = frame.width / (double)points;
    bool any = false;
    canvas_colour(self->canvas, colour);
    for (size_t p = 0; p < CURVES * points; p++) {
        if (nan ? !isnan(self->curves.db[p]) : self->curves.db[p] != INFINITY)
            continue;
        double left = floor((double)(p % points) * width), right = ceil((double)(p % points + 1) * width);
        cairo_rectangle(self->canvas->cairo, frame.left + left, frame.top, right - left, frame.height);
        cairo_fill(self->canvas->cairo);
        any = true;
    }
    return any;
}

static void draw_curve(const Cut *self, int curve) {
    cairo_t *cairo = self->canvas->cairo;
    const float *db = self->curves.db + (size_t)curve * self->curves.columns;
    for (size_t p = 0; p < self->curves.columns; p++) {
        if (isnan(db[p]) || db[p] == INFINITY) {
            cairo_new_sub_path(cairo);
            continue;
        }
        if (!cairo_has_current_point(cairo)) // a point between two gaps still makes a dot
            cairo_move_to(cairo, point_x(self, p), level_y(self, db[p]));
        cairo_line_to(cairo, point_x(self, p), level_y(self, db[p]));
    }
    canvas_colour(self->canvas, curve_colours[curve]);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_width(cairo, self->curves.columns == 1 ? 6 : curve == CURVE_LEVEL ? 1.2 : 1.8);
    cairo_stroke(cairo);
}

// Marks the detections in the row, and the plots and truth within a bin of it.
static Tally draw_markers(const Cut *self, MarkerKind kind) {
    const Figure *figure = self->figure;
    const Axis *rows = &figure->cube.rows;
    const Marker *markers = figure->markers.of[kind].items;
    Tally drawn = {0};
    for (size_t m = 0; m < figure->markers.of[kind].count; m++) {
        double apart = markers[m].row - (double)self->row, column = markers[m].column;
        apart = fabs(rows->wraps ? fold(apart, (double)rows->length) : apart);
        if (!figure_shows(figure, column) || apart > (kind == MARKER_DETECTION ? 0 : 1))
            continue;
        size_t nearest = (size_t)fmin(fmax(round(column), 0), (double)figure->levels.columns - 1);
        double x = figure_x(figure, self->canvas->frame, column);
        drawn.by_range = isnan(apart) || kind == MARKER_TRUTH;
        if (drawn.by_range)
            marker_draw_range(self->canvas, kind, x);
        else
            marker_draw(self->canvas, kind, x,
                        level_y(self, figure->levels.db[self->row * figure->levels.columns + nearest]));
        drawn.count++;
    }
    return drawn;
}

static Status draw_heading(const Cut *self, Pool *pool, Error *error) {
    const Figure *figure = self->figure;
    const Axis *rows = &figure->cube.rows;
    const Radar *radar = &figure->request->result->plan->radar;
    const char *title, *caption = figure->caption;
    double position = axis_position(rows, (double)self->row), rate = radar_range_rate_mps(radar, position);
    bool doppler = rows->kind == AXIS_DOPPLER;
    TRY(pool_printf(pool, &title, error, "%s, %s %ld", figure->title, axis_cell_name(rows),
                    (long)self->row + rows->first_bin));
    if (doppler && !isnan(radar->prf_hz))
        TRY(pool_printf(pool, &title, error, isnan(rate) ? "%s (%.5g Hz)" : "%s (%.5g Hz, %.4g m/s)", title, position,
                        rate));
    TRY(pool_printf(pool, &title, error, "%s%s", title, figure->timing));
    if (self->missing)
        TRY(pool_printf(pool, &caption, error, "%s · run with --tap %s to see the threshold", caption,
                        self->missing->name));
    canvas_heading(self->canvas, title, caption);
    return OK;
}

static void draw(const Cut *self) {
    const Figure *figure = self->figure;
    const Canvas *canvas = self->canvas;
    const char *own_name = figure->request->minus ? "difference" : figure->shown->part;
    Ruler across = axis_ruler(&figure->cube.columns, figure->columns);
    Ruler up = {self->scale.bottom_db, self->scale.top_db};
    Tally tallies[MARKER_KINDS];
    double x = canvas->frame.left;
    snprintf(up.label, sizeof up.label, "%s", figure_quantity(figure));
    bool any_infinite = shade_gaps(self, false, COLOUR_GRID), any_nan = shade_gaps(self, true, COLOUR_NAN);
    canvas_ruler(canvas, canvas->frame, BORDER_BOTTOM, &across, true);
    canvas_ruler(canvas, canvas->frame, BORDER_LEFT, &up, true);
    canvas_outline(canvas, canvas->frame);
    for (int curve = 0; curve < CURVES; curve++) {
        if (!self->drawn[curve])
            continue;
        draw_curve(self, curve);
        legend_swatch(canvas, &x, curve_colours[curve], 2, own_name ? own_name : curve_names[curve]);
    }
    for (MarkerKind kind = 0; kind < MARKER_KINDS; kind++)
        tallies[kind] = draw_markers(self, kind);
    legend_markers(canvas, &x, tallies);
    if (any_infinite)
        legend_swatch(canvas, &x, COLOUR_GRID, 12, self->drawn[CURVE_THRESHOLD] ? "infinite (ignored)" : "infinite");
    if (any_nan)
        legend_swatch(canvas, &x, COLOUR_NAN, 12, "NaN");
}

Status figure_draw_cut(const Figure *figure, Pool *pool, Canvas *canvas, Error *error) {
    Cut self = {figure, canvas};
    TRY(choose_row(figure, &self.row, error));
    TRY(request_canvas(figure->request, RIGHT_MARGIN, pool, canvas, error));
    TRY(sample_curves(&self, pool, error));
    TRY(draw_heading(&self, pool, error));
    draw(&self);
    return OK;
}

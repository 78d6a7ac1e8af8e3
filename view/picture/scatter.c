#include "view/picture/scatter.h"

#include "pipeline/base/numeric.h"
#include "pipeline/model/truth.h"
#include "stages/cfar/detection_table.h"
#include "stages/plots/plot_table.h"
#include "view/picture/lookup.h"
#include "view/picture/symbols.h"

#include <stdlib.h>

enum { LEAST_SPAN_DB = 10, MANY_DOTS = 2000 };
#define RADIUS 4.5
#define CROWDED_RADIUS 2.0

// `up` is Doppler, or the azimuth in an image, or else the CPI's number.
typedef struct {
    double range, up, snr_db;
} Dot;

typedef struct {
    const PictureRequest *request;
    const Value *table;
    Vector dots, truth; // in view
    Limits x, y;
    int first_cpi, last_cpi;
} Scatter;

static const Value *table_to_draw(const Result *result, const Value *named) {
    if (named)
        return named->table == &plot_table || named->table == &detection_table ? named : NULL;
    const Value *plots = result_last_table(result, &plot_table);
    return plots ? plots : result_last_table(result, &detection_table);
}

static Dot dot_of(const Scatter *self, const void *row) {
    const Cell *cell = row;
    const Plot *plot = row;
    const Detection *detection = row;
    AxisKind kind = self->table->cube.rows.kind;
    Dot dot;
    if (self->table->table == &plot_table) {
        dot = (Dot){plot->range_m, kind == AXIS_AZIMUTH ? plot->azimuth_m : plot->doppler_hz, plot->snr_db};
    } else {
        dot = (Dot){NAN, NAN, decibels(detection->power / detection->noise)};
    }
    Cube cube = result_cube(self->request->result, self->table, cell->cpi);
    Axis rows = cube_rows_at(&cube, cell->cpi);
    if (isnan(dot.range)) // as also for a plot, where the radar leaves an axis without its unit
        dot.range = axis_position(&cube.columns, cell->range_bin);
    if (isnan(dot.up))
        dot.up = kind == AXIS_PULSE ? cell->cpi : axis_position(&rows, cell->doppler_bin - rows.first_bin);
    return dot;
}

// What the maps of all the chosen CPIs cover.
static Limits cover_rows(const Scatter *self) {
    const Result *result = self->request->result;
    Limits limits = {INFINITY, -INFINITY};
    if (self->table->cube.rows.kind == AXIS_PULSE)
        return (Limits){self->first_cpi - 0.5, self->last_cpi + 0.5};
    for (size_t c = 0; c < result->processed_cpis.count; c++) {
        int cpi = numbering_number(result->processed_cpis, c);
        if (cpi < self->first_cpi || cpi > self->last_cpi)
            continue;
        Cube cube = result_cube(result, self->table, cpi);
        Axis rows = cube_rows_at(&cube, cpi);
        Limits own = axis_limits(&rows, (Extent){0, rows.length});
        limits = (Limits){fmin(limits.from, own.from), fmax(limits.to, own.to)};
    }
    return limits;
}

static Status choose_view(Scatter *self, Error *error) {
    const PictureRequest *request = self->request;
    const Result *result = request->result;
    const Axis *columns = &self->table->cube.columns;
    Numbering cpis = result->processed_cpis;
    size_t index;
    if (!cpis.count)
        return FAIL(error, "%s: its tables cover no CPI", result->path);
    if (request->cpi != UNSET && !numbering_find(cpis, (int)request->cpi, &index))
        return FAIL(error, "%s: has no CPI %zu", result->path, request->cpi);
    if (request->channel != UNSET && !numbering_find(result->processed_channels, (int)request->channel, &index))
        return FAIL(error, "%s: has no channel %zu", result->path, request->channel);
    if (!isnan(request->x.from) && !isnan(request->range_from_m))
        return FAIL(error, "give either --range-m or --xlim, not both");
    self->first_cpi = lookup_number(request->cpi, cpis);
    self->last_cpi = request->cpi == UNSET ? numbering_number(cpis, cpis.count - 1) : self->first_cpi;
    Limits all = axis_limits(columns, (Extent){0, columns->length}), asked = limits_or(request_ranges(request), all);
    self->x = (Limits){isinf(asked.from) ? all.from : asked.from, isinf(asked.to) ? all.to : asked.to};
    self->y = limits_or(request->y, cover_rows(self));
    return OK;
}

static Status keep(const Scatter *self, int cpi, Dot dot, Pool *pool, Vector *dots, Error *error) {
    bool is_shown = cpi >= self->first_cpi && cpi <= self->last_cpi && limits_include(self->x, dot.range) &&
                    limits_include(self->y, dot.up);
    return vector_append(dots, &dot, is_shown, sizeof dot, pool, error);
}

static int compare_snr(const void *a, const void *b) {
    double first = ((const Dot *)a)->snr_db, second = ((const Dot *)b)->snr_db;
    return (first > second) - (first < second);
}

// The strongest come last, and so lie on top.
static Status gather_dots(Scatter *self, Pool *pool, Error *error) {
    const PictureRequest *request = self->request;
    Rows rows;
    TRY(result_table(request->result, self->table, pool, &rows, error));
    for (size_t r = 0; r < rows.count; r++) {
        const Cell *cell = row_at(self->table->table, rows, r);
        if (request->channel == UNSET || (size_t)cell->channel == request->channel)
            TRY(keep(self, cell->cpi, dot_of(self, cell), pool, &self->dots, error));
    }
    if (self->dots.count)
        qsort(self->dots.items, self->dots.count, sizeof(Dot), compare_snr);
    return OK;
}

static Status gather_truth(Scatter *self, Pool *pool, Error *error) {
    const Result *result = self->request->result;
    AxisKind kind = self->table->cube.rows.kind;
    Rows truth = result->truth;
    for (const Truth *target = truth.rows; kind != AXIS_AZIMUTH && truth.count-- > 0; target++) {
        double folded_hz = fold(target->doppler_hz, result_cpi(result, target->cpi).prf_hz);
        Dot dot = {target->range_m, kind == AXIS_PULSE ? target->cpi : folded_hz};
        TRY(keep(self, target->cpi, dot, pool, &self->truth, error));
    }
    return OK;
}

static MapPoint pixel_of(const Scatter *self, Box frame, const Dot *dot) {
    return (MapPoint){frame.left + frame.width * limits_share(self->x, dot->range),
                      frame.top + frame.height * (1 - limits_share(self->y, dot->up))};
}

static Scale choose_scale(const Scatter *self) {
    const Dot *dots = self->dots.items;
    double low_db = INFINITY, top_db = -INFINITY, depth_db = self->request->dynamic_range_db;
    for (size_t d = 0; d < self->dots.count; d++) {
        low_db = fmin(low_db, isfinite(dots[d].snr_db) ? dots[d].snr_db : NAN);
        top_db = fmax(top_db, isfinite(dots[d].snr_db) ? dots[d].snr_db : NAN);
    }
    depth_db = isnan(depth_db) ? fmax(top_db - low_db, LEAST_SPAN_DB) : depth_db;
    top_db = isfinite(top_db) ? top_db : depth_db;
    return request_scale(self->request, (Scale){top_db - depth_db, top_db});
}

static void draw_dot(const Canvas *canvas, MapPoint at, double radius, Colour colour) {
    cairo_arc(canvas->cairo, at.x, at.y, radius, 0, 2 * M_PI);
    canvas_colour(canvas, colour);
    cairo_fill_preserve(canvas->cairo);
    canvas_colour(canvas, COLOUR_INK);
    cairo_set_line_width(canvas->cairo, radius / 6);
    cairo_stroke(canvas->cairo);
}

static void draw_marks(const Scatter *self, const Canvas *canvas, Scale scale) {
    const Dot *dots = self->dots.items, *truth = self->truth.items;
    Tally tallies[MARKER_KINDS] = {[MARKER_TRUTH] = {self->truth.count}};
    double x = canvas->frame.left;
    char label[48];
    for (size_t t = 0; t < self->truth.count; t++) {
        MapPoint at = pixel_of(self, canvas->frame, &truth[t]);
        marker_draw(canvas, MARKER_TRUTH, at.x, at.y);
    }
    for (size_t d = 0; d < self->dots.count; d++)
        draw_dot(canvas, pixel_of(self, canvas->frame, &dots[d]),
                 self->dots.count < MANY_DOTS ? RADIUS : CROWDED_RADIUS, level_colour(scale, dots[d].snr_db));
    legend_markers(canvas, &x, tallies);
    snprintf(label, sizeof label, "%s (%zu)", self->table->table->name, self->dots.count);
    draw_dot(canvas, legend_entry(canvas, &x, label), RADIUS, level_colour(scale, scale.top_db));
}

static bool is_in_hertz(const Scatter *self) {
    return strcmp(self->table->cube.rows.unit, "Hz") == 0;
}

static void draw_axes(const Scatter *self, const Canvas *canvas) {
    const Result *result = self->request->result;
    const Cube *cube = &self->table->cube;
    Ruler across = unit_ruler("Range", cube->columns.unit, self->x);
    Ruler up = unit_ruler(cube->rows.kind == AXIS_AZIMUTH ? "Azimuth" : "Doppler", cube->rows.unit, self->y);
    Error title, caption;
    if (cube->rows.kind == AXIS_PULSE)
        up = (Ruler){self->y.from, self->y.to, "CPI", .whole = true};
    canvas_ruler(canvas, canvas->frame, BORDER_BOTTOM, &across, true);
    if (is_in_hertz(self))
        canvas_doppler_rulers(canvas, &result->plan->radar, self->y, true);
    else
        canvas_ruler(canvas, canvas->frame, BORDER_LEFT, &up, true);
    canvas_outline(canvas, canvas->frame);
    error_set(&title, self->first_cpi < self->last_cpi ? "%s: CPIs %d to %d" : "%s: CPI %d", self->table->name,
              self->first_cpi, self->last_cpi);
    error_set(&caption, "%s · run with --tap %s to see the map as well", basename(result->path),
              lookup_cube(self->table)->name);
    canvas_heading(canvas, title.message, caption.message);
}

static Status draw(const PictureRequest *request, const Value *named, Pool *pool, Canvas *canvas, Error *error) {
    Scatter self = {request, table_to_draw(request->result, named)};
    if (!self.table)
        return FAIL(error, "%s: has no plots or detections", request->result->path);
    bool has_rates = is_in_hertz(&self) && !isnan(request->result->plan->radar.carrier_hz);
    TRY(result_require(request->result, self.table, error));
    TRY(choose_view(&self, error));
    TRY(gather_dots(&self, pool, error));
    TRY(gather_truth(&self, pool, error));
    TRY(request_canvas(request, COLOUR_BAR_MARGIN + (has_rates ? RATE_MARGIN : 0), pool, canvas, error));
    if (self.table->cube.rows.kind == AXIS_AZIMUTH && request->aspect != ASPECT_AUTO)
        canvas_shape_frame(canvas, (self.x.to - self.x.from) / (self.y.to - self.y.from), request->may_trim);
    else if (request->aspect == ASPECT_EQUAL)
        return FAIL(error, "--aspect: the axes of this picture have no common scale");
    Scale scale = choose_scale(&self);
    draw_axes(&self, canvas);
    canvas_colour_bar(canvas, scale, "SNR (dB)");
    draw_marks(&self, canvas, scale);
    return OK;
}

// A cut or a difference needs the cube, and its own picture says what to tap.
static bool suits(const PictureRequest *request, const Value *named) {
    const Result *result = request->result;
    const Value *table = table_to_draw(result, named), *cube;
    if (!table || request->cut || request->minus || result->plan->values[0].table)
        return false;
    return named ? !result_has(result, lookup_cube(named)) : lookup_default(result, &cube, &(Error){0}) != OK;
}

const PictureKind scatter_picture = {
    .suits = suits,
    .draw = draw,
    .width = 1280,
    .height = 720,
    .choices = ~(unsigned)CHOICE_SCANS,
    .refusal = "--scans is for a picture of reports or tracks, and this one is of plots",
};

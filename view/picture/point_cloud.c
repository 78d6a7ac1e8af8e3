#include "view/picture/point_cloud.h"

#include "pipeline/base/numeric.h"
#include "stages/plots/plot_table.h"
#include "stages/plots/truth.h"
#include "view/picture/symbols.h"

enum { WIDTH = 1280, HEIGHT = 720, RIGHT_MARGIN = 24, MOST_LARGE_DOTS = 5000 };
#define ROOM 1.1 // the frame's span over that of the points

typedef struct {
    double x_m, y_m, range_rate_mps;
} Dot;

typedef struct {
    Vector points, truth;                                     // of Dot
    double low_x_m, high_x_m, low_y_m, high_y_m, fastest_mps; // of both, and the radar
    Canvas *canvas;
    Ruler across, ahead; // in metres
} Cloud;

static bool is_wanted(const PictureRequest *request, int cpi, double range_m) {
    return (request->cpi == UNSET || request->cpi == (size_t)cpi) &&
           !(range_m < request->range_from_m || range_m > request->range_to_m);
}

static Status add_dot(Cloud *self, Vector *layer, ArrayPlace at, double range_rate_mps, Pool *pool, Error *error) {
    if (!isfinite(at.x_m + at.y_m))
        return OK;
    self->low_x_m = fmin(self->low_x_m, at.x_m), self->high_x_m = fmax(self->high_x_m, at.x_m);
    self->low_y_m = fmin(self->low_y_m, at.y_m), self->high_y_m = fmax(self->high_y_m, at.y_m);
    self->fastest_mps = fmax(self->fastest_mps, fabs(range_rate_mps));
    return vector_append(layer, &(Dot){at.x_m, at.y_m, range_rate_mps}, 1, sizeof(Dot), pool, error);
}

static Status read_dots(Cloud *self, const PictureRequest *request, const Value *table, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    const Result *result = request->result;
    Rows plots, truth = result->truth;
    size_t index;
    TRY(result_table(result, table, &scratch, &plots, error));
    for (const Plot *plot = plots.rows; plots.count-- > 0; plot++)
        if (is_wanted(request, plot->cell.cpi, plot->range_m))
            TRY(add_dot(self, &self->points, direction_place(plot_direction(table, plot), plot->range_m),
                        plot->range_rate_mps, pool, error));
    for (const Truth *target = truth.rows; truth.count-- > 0; target++)
        if (is_wanted(request, target->cpi, target->range_m) &&
            numbering_find(result->processed_cpis, target->cpi, &index))
            TRY(add_dot(self, &self->truth,
                        direction_place(truth_direction(target, plots_have_elevations(table)), target->range_m), NAN,
                        pool, error));
    return OK;
}

// A metre is as long across as ahead, so one axis may show more than its limits. By default broadside runs up the
// middle.
static void draw_rulers(Cloud *self, const PictureRequest *request) {
    Box frame = self->canvas->frame;
    double span_x_m = 2 * fmax(-self->low_x_m, self->high_x_m), span_y_m = self->high_y_m - self->low_y_m;
    double pixel_m = ROOM * fmax(span_x_m / frame.width, (span_y_m > 0 ? span_y_m : 1) / frame.height);
    double bottom_m = self->low_y_m - (ROOM - 1) / 2 / ROOM * frame.height * pixel_m;
    Limits x = {-frame.width * pixel_m / 2, frame.width * pixel_m / 2},
           y = {bottom_m, bottom_m + frame.height * pixel_m};
    limits_zoom(request->x, request->y, &x, &y);
    self->across = (Ruler){x.from, x.to};
    self->ahead = (Ruler){y.from, y.to};
    bool km = x.to - x.from >= 5000;
    double unit_m = km ? 1000 : 1;
    Ruler across = {self->across.from / unit_m, self->across.to / unit_m},
          ahead = {self->ahead.from / unit_m, self->ahead.to / unit_m};
    snprintf(across.label, sizeof across.label, "x, along the array (%s)", km ? "km" : "m");
    snprintf(ahead.label, sizeof ahead.label, "y, along broadside (%s)", km ? "km" : "m");
    canvas_ruler(self->canvas, frame, BORDER_BOTTOM, &across, true);
    canvas_ruler(self->canvas, frame, BORDER_LEFT, &ahead, true);
    canvas_outline(self->canvas, frame);
}

static MapPoint pixel_of(const Cloud *self, const Dot *dot) {
    Box frame = self->canvas->frame;
    double per_m = frame.width / (self->across.to - self->across.from);
    return canvas_drawable((MapPoint){frame.left + (dot->x_m - self->across.from) * per_m,
                                      frame.top + (self->ahead.to - dot->y_m) * per_m});
}

static void draw_disc(const Canvas *canvas, MapPoint at, double radius, Colour colour) {
    cairo_arc(canvas->cairo, at.x, at.y, radius, 0, 2 * M_PI);
    canvas_colour(canvas, colour);
    cairo_fill(canvas->cairo);
}

static void draw_radar(const Canvas *canvas, MapPoint at) {
    cairo_rectangle(canvas->cairo, at.x - 8, at.y - 2, 16, 4);
    canvas_colour(canvas, COLOUR_INK);
    cairo_fill(canvas->cairo);
}

// All the dark edges come first, so that none covers a neighbour's dot.
static void draw_dots(const Cloud *self, bool has_rates, Scale rates) {
    const Dot *points = self->points.items;
    double radius = self->points.count > MOST_LARGE_DOTS ? 1.5 : 3.5;
    canvas_clip(self->canvas, self->canvas->frame);
    draw_radar(self->canvas, pixel_of(self, &(Dot){0}));
    for (size_t t = 0; t < self->truth.count; t++)
        draw_disc(self->canvas, pixel_of(self, (const Dot *)self->truth.items + t), radius + 4, COLOUR_TRUTH);
    for (size_t p = 0; p < self->points.count; p++)
        draw_disc(self->canvas, pixel_of(self, &points[p]), radius + 0.8, COLOUR_INK);
    for (size_t p = 0; p < self->points.count; p++)
        draw_disc(self->canvas, pixel_of(self, &points[p]), radius,
                  has_rates && !isnan(points[p].range_rate_mps) ? level_colour(rates, points[p].range_rate_mps)
                                                                : colour_ramp(0.5));
    cairo_restore(self->canvas->cairo);
}

static void draw_words(const Cloud *self, const PictureRequest *request, const Value *table) {
    const Canvas *canvas = self->canvas;
    size_t cpis = request->result->processed_cpis.count;
    double x = canvas->frame.left;
    Error title, caption, label;
    if (request->cpi == UNSET)
        error_set(&title, "%s: %zu CPI%s", table->name, cpis, plural(cpis));
    else
        error_set(&title, "%s: CPI %zu", table->name, request->cpi);
    error_set(&caption, "%s · the point cloud from above", basename(request->result->path));
    canvas_heading(canvas, title.message, caption.message);
    draw_radar(canvas, legend_entry(canvas, &x, "radar"));
    error_set(&label, "plots (%zu)", self->points.count);
    draw_disc(canvas, legend_entry(canvas, &x, label.message), 4, colour_ramp(0.5));
    if (self->truth.count)
        draw_disc(canvas, legend_entry(canvas, &x, "truth"), 7, COLOUR_TRUTH);
}

bool has_point_cloud(const Result *result) {
    const Value *table = result_last_table(result, &plot_table);
    return table && plots_have_angles(table);
}

static Status draw(const PictureRequest *request, const Value *named, Pool *pool, Canvas *canvas, Error *error) {
    const Result *result = request->result;
    const Value *table = named ? named : result_last_table(result, &plot_table);
    bool has_rates = table->cube.rows.kind == AXIS_DOPPLER;
    Cloud self = {.canvas = canvas,
                  .fastest_mps = fabs(radar_range_rate_mps(table->producer->radar, table->cube.rows.step))};
    size_t index;
    if (request->cpi != UNSET &&
        !numbering_find(result->processed_cpis, (int)min_size(request->cpi, INT32_MAX), &index))
        return FAIL(error, "%s: has no CPI %zu", result->path, request->cpi);
    TRY(result_require(result, table, error));
    TRY(read_dots(&self, request, table, pool, error));
    TRY(request_canvas(request, has_rates ? COLOUR_BAR_MARGIN : RIGHT_MARGIN, pool, canvas, error));
    Scale rates = request_scale(request, (Scale){-self.fastest_mps, self.fastest_mps});
    draw_rulers(&self, request);
    draw_dots(&self, has_rates, rates);
    if (has_rates)
        canvas_colour_bar(canvas, rates, "Range rate (m/s)");
    draw_words(&self, request, table);
    return OK;
}

Status point_cloud_draw(const Result *result, Pool *pool, Canvas *canvas, Error *error) {
    PictureRequest all = {result, REQUEST_DEFAULTS, .width = WIDTH, .height = HEIGHT};
    return draw(&all, NULL, pool, canvas, error);
}

enum { CHOICES = CHOICE_CPI | CHOICE_RANGES | CHOICE_ZOOM | CHOICE_COLOURS };

// Where the result has cubes, a choice such as --cut asks for one of those.
static bool suits(const PictureRequest *request, const Value *named) {
    if (request_choices(request) & ~(unsigned)CHOICES && request->result->tapped_cpis.count)
        return false;
    return named ? plots_have_angles(named) : has_point_cloud(request->result);
}

const PictureKind point_cloud_picture = {
    .suits = suits,
    .draw = draw,
    .width = WIDTH,
    .height = HEIGHT,
    .choices = CHOICES,
    .refusal =
        "a picture of a point cloud takes only --cpi, --range-m and the options for its title, limits, colours and "
        "size; for a map, run with --tap",
};

#include "view/picture/ppi.h"

#include "pipeline/base/numeric.h"
#include "view/picture/scope.h"
#include "view/picture/symbols.h"

enum { RIGHT_MARGIN = 24, LEAST_TAIL_SCANS = 10, MOST_LABELS = 300, LABEL_HEIGHT = 12 };
#define NEWEST_RADIUS 2.8
#define OLDER_RADIUS 2.0
#define OLDEST_OPACITY 0.65
#define MOST_RADIUS 5e5    // of a ring, in pixels
#define FARTHEST_PIXEL 1e5 // cairo's coordinates are fixed-point

typedef struct {
    Traffic traffic;
    Clutter clutter;
    Scans scans;
    Scope scope;
    size_t drawn[LAYERS];         // reports, tracks and targets in view
    MapPoint labels[MOST_LABELS]; // where tracks' numbers have been written
    size_t label_count;
} Ppi;

// The positions of one track or target in the scans on show, oldest first.
typedef struct {
    const Position *first, *last;
} Trail;

static bool is_drawable(MapPoint pixel) {
    return fabs(pixel.x) < FARTHEST_PIXEL && fabs(pixel.y) < FARTHEST_PIXEL;
}

static bool is_shown(const Ppi *self, const Position *position) {
    return scans_include(self->scans, position->scan) && position->range_m >= self->scope.near_m &&
           position->range_m <= self->scope.far_m && scope_shows(&self->scope, scope_pixel(&self->scope, position, 0));
}

static void draw_dot(const Canvas *canvas, MapPoint at, double radius, Colour colour, double opacity) {
    cairo_arc(canvas->cairo, at.x, at.y, radius, 0, 2 * M_PI);
    canvas_tint(canvas, colour, opacity);
    cairo_fill(canvas->cairo);
}

// Draws the reports of the last scan, or the others. These fade with age, as on a phosphor screen.
static size_t draw_dots(const Ppi *self, bool newest, double radius, Colour colour) {
    const Vector *reports = &self->traffic.of[LAYER_REPORTS];
    size_t drawn = 0;
    for (size_t r = 0; r < reports->count; r++) {
        const Position *report = (const Position *)reports->items + r;
        if (!is_shown(self, report) || (report->scan == self->scans.last) != newest)
            continue;
        double age = ((double)self->scans.last - report->scan) / fmax((double)self->scans.last - self->scans.first, 1);
        draw_dot(self->scope.canvas, scope_pixel(&self->scope, report, 0), radius, colour,
                 1 - age * (1 - OLDEST_OPACITY));
        drawn++;
    }
    return drawn;
}

// All the dark edges come first, so that none covers a neighbour's dot.
static size_t draw_reports(const Ppi *self, bool newest) {
    double radius = newest ? NEWEST_RADIUS : OLDER_RADIUS;
    draw_dots(self, newest, radius + 0.7, COLOUR_INK);
    return draw_dots(self, newest, radius, COLOUR_PLOT);
}

static void trace_trail(const Ppi *self, Trail trail) {
    for (const Position *position = trail.first; position <= trail.last; position++) {
        MapPoint pixel = scope_pixel(&self->scope, position, 0);
        if (is_drawable(pixel))
            cairo_line_to(self->scope.canvas->cairo, pixel.x, pixel.y);
    }
}

// An outline, with room inside for the reports and the track that follow it.
static void stroke_truth(const Canvas *canvas) {
    canvas_stroke_twice(canvas, COLOUR_TRUTH, 11, COLOUR_INK, 8.4);
}

static void draw_truth(Ppi *self, Trail trail) {
    trace_trail(self, trail);
    trace_trail(self, (Trail){trail.last, trail.last}); // a lone position then leaves a ring
    stroke_truth(self->scope.canvas);
}

static void draw_track_head(const Canvas *canvas, MapPoint at) {
    cairo_rectangle(canvas->cairo, at.x - 5, at.y - 5, 10, 10);
    canvas_stroke_with_edge(canvas, COLOUR_TRACK);
}

// The beam may not yet have reached it in the last scan.
static bool is_live(const Ppi *self, Trail trail) {
    return trail.last->scan >= self->scans.last - 1;
}

static void draw_track(Ppi *self, Trail trail) {
    const Canvas *canvas = self->scope.canvas;
    trace_trail(self, trail);
    canvas_colour(canvas, COLOUR_TRACK);
    cairo_set_line_width(canvas->cairo, 1.8);
    cairo_stroke(canvas->cairo);
    if (is_live(self, trail) && is_shown(self, trail.last))
        draw_track_head(canvas, scope_pixel(&self->scope, trail.last, 0));
}

// The number goes ahead of the track, clear of its tail, unless another is there.
static void label_track(Ppi *self, Trail trail) {
    char number[16];
    if (!is_live(self, trail) || !is_shown(self, trail.last) || self->label_count == MOST_LABELS)
        return;
    MapPoint head = scope_pixel(&self->scope, trail.last, 0), ahead = scope_pixel(&self->scope, trail.last, 1);
    double heading = is_drawable(ahead) ? atan2(ahead.y - head.y, ahead.x - head.x) : 0;
    int digits = snprintf(number, sizeof number, "%d", trail.last->number);
    MapPoint at = {head.x + (10 + 4 * digits) * cos(heading), head.y + 15 * sin(heading)};
    for (const MapPoint *other = self->labels; other < self->labels + self->label_count; other++)
        if (fabs(other->x - at.x) < 9 * digits + 4 && fabs(other->y - at.y) < LABEL_HEIGHT)
            return;
    self->labels[self->label_count++] = at;
    canvas_label(self->scope.canvas, at.x, at.y, COLOUR_TRACK_LABEL, number);
}

// Draws each track or target that is in view in the chosen scans, from `first_scan` on. Returns how many there are.
static size_t draw_trails(Ppi *self, Layer layer, int first_scan, void (*draw)(Ppi *, Trail)) {
    const Position *positions = self->traffic.of[layer].items;
    size_t count = self->traffic.of[layer].count, drawn = 0;
    for (size_t start = 0, p = 0; start < count; start = p) {
        Trail trail = {0};
        bool shown = false;
        for (; p < count && positions[p].number == positions[start].number; p++) {
            if (scans_include((Scans){first_scan, self->scans.last}, positions[p].scan))
                trail = (Trail){trail.first ? trail.first : &positions[p], &positions[p]};
            shown |= is_shown(self, &positions[p]);
        }
        if (shown && trail.first)
            draw(self, trail);
        drawn += shown;
    }
    return drawn;
}

static void draw_traffic(Ppi *self) {
    cairo_t *cairo = self->scope.canvas->cairo;
    int tails_from = (int)fmin(self->scans.first, fmax((double)self->scans.last - LEAST_TAIL_SCANS, INT32_MIN));
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    scope_clip(&self->scope);
    self->drawn[LAYER_TRUTH] = draw_trails(self, LAYER_TRUTH, self->scans.first, draw_truth);
    self->drawn[LAYER_REPORTS] = draw_reports(self, false);
    self->drawn[LAYER_TRACKS] = draw_trails(self, LAYER_TRACKS, tails_from, draw_track);
    self->drawn[LAYER_REPORTS] += draw_reports(self, true);
    cairo_restore(cairo);
    draw_trails(self, LAYER_TRACKS, tails_from, label_track);
}

static void draw_legend(const Ppi *self) {
    const Canvas *canvas = self->scope.canvas;
    double x = canvas->frame.left;
    for (int layer = LAYERS - 1; layer >= 0; layer--) {
        char label[48];
        if (!self->traffic.names[layer])
            continue;
        snprintf(label, sizeof label, "%s (%zu)", self->traffic.names[layer], self->drawn[layer]);
        MapPoint at = legend_entry(canvas, &x, label);
        canvas_colour(canvas, colour_ramp(0));
        cairo_rectangle(canvas->cairo, at.x - 10, at.y - 9, 20, 18);
        cairo_fill(canvas->cairo);
        if (layer == LAYER_REPORTS) {
            draw_dot(canvas, at, NEWEST_RADIUS, COLOUR_PLOT, 1);
        } else if (layer == LAYER_TRACKS) {
            draw_track_head(canvas, at);
        } else {
            cairo_move_to(canvas->cairo, at.x - 3, at.y);
            cairo_line_to(canvas->cairo, at.x + 3, at.y);
            stroke_truth(canvas);
        }
    }
}

static void draw_heading(const Ppi *self, const Result *result, const Value *subject) {
    Error title, caption;
    error_set(&title, "%s", subject->name);
    if (is_traffic(subject) && self->scans.first < self->scans.last)
        error_append(&title, ": scans %d to %d", self->scans.first, self->scans.last);
    else if (is_traffic(subject) && (!self->traffic.staring || self->traffic.scans.last > 0))
        error_append(&title, ": scan %d", self->scans.first);
    error_set(&caption, "%s", basename(result->path));
    if (self->traffic.staring)
        error_append(&caption, " · range against time, as azimuth does not vary");
    if (self->clutter.value)
        error_append(&caption, " · the final clutter map, in each cell's strongest Doppler bin");
    canvas_heading(self->scope.canvas, title.message, caption.message);
}

static Status choose_scope(Ppi *self, const PictureRequest *request, const Canvas *canvas, Error *error) {
    const Traffic *traffic = &self->traffic;
    bool whole = isnan(request->range_from_m);
    double near_m = !whole ? fmax(request->range_from_m, 0) : traffic->staring ? traffic->near_m : 0;
    double far_m = whole ? traffic->far_m : request->range_to_m, from_s, to_s;
    traffic_times(traffic, self->scans, &from_s, &to_s);
    self->scope =
        traffic->staring ? scope_history(canvas, near_m, far_m, from_s, to_s) : scope_plan(canvas, near_m, far_m);
    scope_zoom(&self->scope, request->x, request->y);
    const Scope *scope = &self->scope;
    double reach_m = fmax(far_m, fmax(hypot(scope->low.x, scope->low.y), hypot(scope->high.x, scope->high.y)));
    if (!traffic->staring && !(reach_m / (scope->high.x - scope->low.x) * canvas->frame.width < MOST_RADIUS))
        return FAIL(error, "--xlim and --ylim: the view is too small for a picture that reaches %g m", reach_m);
    return OK;
}

static Status draw_ground(const Ppi *self, const PictureRequest *request, Error *error) {
    SCOPED Pool scratch = {0};
    Levels pixels;
    TRY(scope_resample(&self->scope, &self->clutter, &scratch, &pixels, error));
    Scale scale = request_scale(request, levels_scale(&pixels, request->dynamic_range_db, MAP_MARGIN_DB));
    canvas_paint(self->scope.canvas, &pixels, scale);
    if (self->clutter.value)
        canvas_colour_bar(self->scope.canvas, scale, "Clutter (dB)");
    return OK;
}

static Status draw(const PictureRequest *request, const Value *named, Pool *pool, Canvas *canvas, Error *error) {
    const Result *result = request->result;
    const Value *last = !named ? traffic_last(result) : is_traffic(named) ? named : NULL;
    Ppi self = {0};
    if (request->range_to_m < 1 || request->range_to_m > 1e12)
        return FAIL(error, "--range-m: the picture cannot end at %g m", request->range_to_m);
    TRY(traffic_read(result, last, pool, &self.traffic, error));
    TRY(clutter_read(result, self.traffic.staring, pool, &self.clutter, error));
    self.scans = self.traffic.scans;
    TRY(scans_choose(request->scans, &self.scans, error));
    TRY(request_canvas(request, self.clutter.value ? COLOUR_BAR_MARGIN : RIGHT_MARGIN, pool, canvas, error));
    TRY(choose_scope(&self, request, canvas, error));
    TRY(draw_ground(&self, request, error));
    draw_heading(&self, result, last ? last : self.clutter.value);
    scope_draw_graticule(&self.scope);
    draw_traffic(&self);
    draw_legend(&self);
    return OK;
}

enum { CHOICES = CHOICE_SCANS | CHOICE_RANGES | CHOICE_DYNAMIC_RANGE | CHOICE_ZOOM | CHOICE_COLOURS };

// Where the result has cubes, a choice such as --cpi asks for one of those.
static bool suits(const PictureRequest *request, const Value *named) {
    const Result *result = request->result;
    bool for_cube = request_choices(request) & ~(unsigned)CHOICES && !result->plan->values[0].table;
    if (named)
        return is_traffic(named) || (named == clutter_stored(result) && !for_cube);
    return !for_cube && (traffic_last(result) || (clutter_stored(result) && !result->tapped_cpis.count));
}

const PictureKind ppi_picture = {
    .suits = suits,
    .draw = draw,
    .width = 1042,
    .height = 1000,
    .choices = CHOICES,
    .refusal = "a picture of reports or tracks takes only --scans, --range-m and the options for its title, limits, "
               "colours and size",
};

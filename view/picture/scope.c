#include "view/picture/scope.h"

#include "pipeline/base/numeric.h"

enum {
    DIAL = 44,
    DIAL_LABEL = 18,
    DIAL_TICK = 4,
    RING_LABEL = 11,
    LEAST_RING_SPACING = 55,
    SMALL_RADIUS = 130,
    KILOMETRES_FROM_M = 5000
};
enum { TICK_STEP_DEG = 5, SPOKE_STEP_DEG = 30, RING_LABELS_DEG = 165 };
#define EDGE_PIXELS 1e-6 // by which rounding may put what is on the frame outside it
#define GRATICULE_OPACITY 0.28

Scope scope_plan(const Canvas *canvas, double near_m, double far_m) {
    Box frame = canvas->frame;
    double pixel_m = far_m / (fmin(frame.width, frame.height) / 2 - DIAL);
    MapPoint half = {frame.width * pixel_m / 2, frame.height * pixel_m / 2};
    return (Scope){canvas, false, near_m, far_m, {-half.x, -half.y}, half};
}

Scope scope_history(const Canvas *canvas, double near_m, double far_m, double from_s, double to_s) {
    double spare_s = (to_s - from_s) / 16;
    return (Scope){canvas, true, near_m, far_m, {near_m, from_s - spare_s}, {far_m, to_s + spare_s}};
}

void scope_zoom(Scope *self, Limits x, Limits y) {
    Limits across = {self->low.x, self->high.x}, up = {self->low.y, self->high.y};
    if (self->staring) {
        across = limits_or(x, across);
        up = limits_or(y, up);
    } else {
        limits_zoom(x, y, &across, &up);
    }
    self->low = (MapPoint){across.from, up.from};
    self->high = (MapPoint){across.to, up.to};
}

bool scope_shows(const Scope *self, MapPoint pixel) {
    Box frame = self->canvas->frame;
    return fabs(pixel.x - frame.left - frame.width / 2.0) <= frame.width / 2.0 + EDGE_PIXELS &&
           fabs(pixel.y - frame.top - frame.height / 2.0) <= frame.height / 2.0 + EDGE_PIXELS;
}

static MapPoint polar(double range, double azimuth_deg) {
    return (MapPoint){range * sin(azimuth_deg * RADIANS_PER_DEGREE), range * cos(azimuth_deg * RADIANS_PER_DEGREE)};
}

static MapPoint to_pixel(const Scope *self, MapPoint at) {
    Box frame = self->canvas->frame;
    return (MapPoint){frame.left + frame.width * (at.x - self->low.x) / (self->high.x - self->low.x),
                      frame.top + frame.height * (self->high.y - at.y) / (self->high.y - self->low.y)};
}

static double metres_per_pixel(const Scope *self) {
    return (self->high.x - self->low.x) / self->canvas->frame.width;
}

MapPoint scope_pixel(const Scope *self, const Position *position, double ahead_s) {
    MapPoint at = polar(position->range_m, position->azimuth_deg), rate = {position->east_mps, position->north_mps};
    if (self->staring) {
        at = (MapPoint){position->range_m, position->time_s};
        rate = (MapPoint){position->range_rate_mps, 1};
    }
    return to_pixel(self, ahead_s == 0 ? at : (MapPoint){at.x + rate.x * ahead_s, at.y + rate.y * ahead_s});
}

static bool in_view(const Scope *self, double range_m) {
    return range_m >= self->near_m && range_m <= self->far_m;
}

// Each pixel takes the cell under its centre.
static void sample_cells(const Scope *self, const Clutter *clutter, Levels *pixels) {
    double pixel_m = metres_per_pixel(self);
    for (size_t y = 0; y < pixels->rows; y++) {
        for (size_t x = 0; x < pixels->columns; x++) {
            double east_m = self->low.x + ((double)x + 0.5) * pixel_m;
            double north_m = self->staring ? 0 : self->high.y - ((double)y + 0.5) * pixel_m;
            double range_m = hypot(east_m, north_m), azimuth_deg = atan2(east_m, north_m) / RADIANS_PER_DEGREE;
            pixels->db[y * pixels->columns + x] =
                in_view(self, range_m) ? clutter_level(clutter, range_m, azimuth_deg) : -INFINITY;
        }
    }
}

// Each cell also goes to the pixel that its centre is in, so that none is lost between the pixels' centres.
static void scatter_cells(const Scope *self, const Clutter *clutter, Levels *pixels) {
    Box frame = self->canvas->frame;
    const Levels *cells = &clutter->levels;
    for (size_t cell = 0; cell < cells->rows * cells->columns; cell++) {
        size_t row = cell / cells->columns;
        Position centre = {.range_m = axis_position(&clutter->ranges, (double)(cell % cells->columns)),
                           .azimuth_deg = axis_position(&clutter->azimuths, (double)row)};
        MapPoint pixel = scope_pixel(self, &centre, 0);
        pixel.y = self->staring ? frame.top : pixel.y;
        if (!in_view(self, centre.range_m) || !scope_shows(self, pixel))
            continue;
        size_t x = min_size((size_t)(pixel.x - frame.left), pixels->columns - 1);
        size_t top = min_size((size_t)(pixel.y - frame.top), pixels->rows - 1),
               end = self->staring ? pixels->rows : top + 1;
        for (size_t y = top; y < end; y++)
            pixels->db[y * pixels->columns + x] = fmaxf(pixels->db[y * pixels->columns + x], cells->db[cell]);
    }
}

Status scope_resample(const Scope *self, const Clutter *clutter, Pool *pool, Levels *pixels, Error *error) {
    *pixels = (Levels){(size_t)self->canvas->frame.height, (size_t)self->canvas->frame.width};
    TRY(NEW(pixels->db, pixels->rows * pixels->columns, pool, error));
    sample_cells(self, clutter, pixels);
    scatter_cells(self, clutter, pixels);
    return OK;
}

static void trace_ring(const Scope *self, double range_m) {
    MapPoint radar = to_pixel(self, (MapPoint){0});
    cairo_new_sub_path(self->canvas->cairo);
    cairo_arc(self->canvas->cairo, radar.x, radar.y, range_m / metres_per_pixel(self), 0, 2 * M_PI);
}

static void trace_frame(const Canvas *canvas) {
    cairo_rectangle(canvas->cairo, canvas->frame.left, canvas->frame.top, canvas->frame.width, canvas->frame.height);
}

static void trace_radial(const Scope *self, double azimuth_deg, double from_m, double to_m) {
    MapPoint from = to_pixel(self, polar(from_m, azimuth_deg)), to = to_pixel(self, polar(to_m, azimuth_deg));
    cairo_move_to(self->canvas->cairo, from.x, from.y);
    cairo_line_to(self->canvas->cairo, to.x, to.y);
}

void scope_clip(const Scope *self) {
    cairo_t *cairo = self->canvas->cairo;
    canvas_clip(self->canvas, self->canvas->frame);
    if (self->staring)
        return;
    trace_ring(self, self->near_m);
    trace_ring(self, self->far_m);
    cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_EVEN_ODD);
    cairo_clip(cairo);
    cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_WINDING);
}

static void wipe_corners(const Scope *self) {
    cairo_t *cairo = self->canvas->cairo;
    trace_frame(self->canvas);
    trace_ring(self, self->far_m);
    canvas_colour(self->canvas, COLOUR_PAPER);
    cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_EVEN_ODD);
    cairo_fill(cairo);
    cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_WINDING);
}

static void draw_dial(const Scope *self) {
    const Canvas *canvas = self->canvas;
    double pixel_m = metres_per_pixel(self);
    int label_step_deg = self->far_m / pixel_m < SMALL_RADIUS ? 90 : SPOKE_STEP_DEG;
    canvas_colour(canvas, COLOUR_INK);
    for (int azimuth_deg = 0; azimuth_deg < 360; azimuth_deg += TICK_STEP_DEG) {
        char label[16];
        double length = azimuth_deg % SPOKE_STEP_DEG == 0 ? 2 : azimuth_deg % 10 == 0 ? 1.4 : 0.8;
        trace_radial(self, azimuth_deg, self->far_m, self->far_m + length * DIAL_TICK * pixel_m);
        cairo_stroke(canvas->cairo);
        if (azimuth_deg % label_step_deg)
            continue;
        snprintf(label, sizeof label, azimuth_deg ? "%d°" : "N", azimuth_deg);
        MapPoint at = to_pixel(self, polar(self->far_m + DIAL_LABEL * pixel_m, azimuth_deg));
        canvas_text(canvas, at.x + polar(7, azimuth_deg).x, at.y, ALIGN_CENTRE, INFINITY, label);
    }
}

static void draw_rings(const Scope *self, double unit_m, const char *unit) {
    const Canvas *canvas = self->canvas;
    double pixel_m = metres_per_pixel(self), step_m = round_step(LEAST_RING_SPACING * pixel_m);
    int rings = (int)(self->far_m / step_m);
    for (int ring = 1; ring <= rings; ring++)
        trace_ring(self, ring * step_m);
    for (int azimuth_deg = 0; azimuth_deg < 360; azimuth_deg += SPOKE_STEP_DEG)
        trace_radial(self, azimuth_deg, 0, self->far_m);
    canvas_tint(canvas, COLOUR_PAPER, GRATICULE_OPACITY);
    cairo_stroke(canvas->cairo);
    for (int ring = 1; ring <= rings; ring++) {
        char label[32];
        MapPoint at = to_pixel(self, polar(ring * step_m - RING_LABEL * pixel_m, RING_LABELS_DEG));
        snprintf(label, sizeof label, "%g %s", ring * step_m / unit_m, unit);
        canvas_label(canvas, at.x, at.y, COLOUR_GRID, label);
    }
}

void scope_draw_graticule(const Scope *self) {
    const Canvas *canvas = self->canvas;
    double unit_m = self->high.x - self->low.x >= KILOMETRES_FROM_M ? 1000 : 1;
    const char *unit = unit_m > 1 ? "km" : "m";
    Ruler across = {self->low.x / unit_m, self->high.x / unit_m}, up = time_ruler((Limits){self->low.y, self->high.y});
    snprintf(across.label, sizeof across.label, "%s (%s)", self->staring ? "Range" : "East", unit);
    cairo_set_line_width(canvas->cairo, 1);
    if (!self->staring) {
        up = (Ruler){self->low.y / unit_m, self->high.y / unit_m};
        snprintf(up.label, sizeof up.label, "North (%s)", unit);
        canvas_clip(canvas, canvas->frame);
        wipe_corners(self);
        draw_dial(self);
        draw_rings(self, unit_m, unit);
        cairo_restore(canvas->cairo);
    }
    canvas_outline(canvas, canvas->frame);
    canvas_ruler(canvas, canvas->frame, BORDER_BOTTOM, &across, false);
    canvas_ruler(canvas, canvas->frame, BORDER_LEFT, &up, false);
}

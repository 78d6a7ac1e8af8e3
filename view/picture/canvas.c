#include "view/picture/canvas.h"

#include "pipeline/base/numeric.h"

#include <string.h>

enum { LEFT_MARGIN = 78, TOP_MARGIN = 62, BOTTOM_MARGIN = 78, TICK = 5, TEXT_SIZE = 13, TITLE_SIZE = 16 };
enum { TICK_SPACING_ACROSS = 90, TICK_SPACING_UP = 45, MOST_TICKS = 1000, BAR_WIDTH = 16, BAR_GAP = 18 };
enum { HEADING_WIDTH = 800 };
#define LONGEST_TIME_S 1e4

static void release_cairo(void *cairo) {
    cairo_destroy(cairo);
}

static void set_font(const Canvas *canvas, cairo_font_weight_t weight, double size) {
    cairo_select_font_face(canvas->cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL, weight);
    cairo_set_font_size(canvas->cairo, size);
}

// Subpixel text has coloured fringes on any screen but the one that it was made for.
static void smooth_text_in_grey(const Canvas *canvas) {
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(canvas->cairo, options);
    cairo_font_options_destroy(options);
}

Status canvas_create(int width, int height, int right_margin, Pool *pool, Canvas *canvas, Error *error) {
    cairo_rectangle_t page = {0, 0, width, height};
    cairo_surface_t *surface = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, &page);
    Box frame = {LEFT_MARGIN, TOP_MARGIN, width - LEFT_MARGIN - right_margin, height - TOP_MARGIN - BOTTOM_MARGIN};
    *canvas = (Canvas){cairo_create(surface), width, height, frame, right_margin};
    cairo_surface_destroy(surface);
    TRY(pool_hold(pool, canvas->cairo, release_cairo, error));
    canvas_colour(canvas, COLOUR_PAPER);
    cairo_paint(canvas->cairo);
    smooth_text_in_grey(canvas);
    set_font(canvas, CAIRO_FONT_WEIGHT_NORMAL, TEXT_SIZE);
    return OK;
}

void canvas_shape_frame(Canvas *canvas, double ratio, bool trim) {
    Box *frame = &canvas->frame;
    int width = (int)fmin(frame->width, fmax(round(frame->height * ratio), 1));
    int height = (int)fmin(frame->height, fmax(round(frame->width / ratio), 1));
    if (trim) {
        canvas->width = (int)fmax(canvas->width - (frame->width - width), fmin(canvas->width, HEADING_WIDTH));
        canvas->height -= frame->height - height;
    }
    frame->width = width;
    frame->height = height;
}

void canvas_tint(const Canvas *canvas, Colour colour, double opacity) {
    cairo_set_source_rgba(canvas->cairo, (colour >> 16) / 255.0, (colour >> 8 & 0xff) / 255.0, (colour & 0xff) / 255.0,
                          opacity);
}

void canvas_colour(const Canvas *canvas, Colour colour) {
    canvas_tint(canvas, colour, 1);
}

void canvas_line(const Canvas *canvas, double x0, double y0, double x1, double y1) {
    cairo_move_to(canvas->cairo, x0, y0);
    cairo_line_to(canvas->cairo, x1, y1);
    cairo_stroke(canvas->cairo);
}

void canvas_outline(const Canvas *canvas, Box box) {
    canvas_colour(canvas, COLOUR_FAINT);
    cairo_set_line_width(canvas->cairo, 1);
    cairo_rectangle(canvas->cairo, box.left - 0.5, box.top - 0.5, box.width + 1, box.height + 1);
    cairo_stroke(canvas->cairo);
}

MapPoint canvas_drawable(MapPoint pixel) {
    return (MapPoint){fmin(fmax(pixel.x, -1e5), 1e5), fmin(fmax(pixel.y, -1e5), 1e5)};
}

void canvas_clip(const Canvas *canvas, Box box) {
    cairo_save(canvas->cairo);
    cairo_rectangle(canvas->cairo, box.left, box.top, box.width, box.height);
    cairo_clip(canvas->cairo);
}

void canvas_stroke_twice(const Canvas *canvas, Colour outer, double outer_width, Colour inner, double inner_width) {
    canvas_colour(canvas, outer);
    cairo_set_line_width(canvas->cairo, outer_width);
    cairo_stroke_preserve(canvas->cairo);
    canvas_colour(canvas, inner);
    cairo_set_line_width(canvas->cairo, inner_width);
    cairo_stroke(canvas->cairo);
}

void canvas_stroke_with_edge(const Canvas *canvas, Colour colour) {
    canvas_stroke_twice(canvas, COLOUR_INK, 3.4, colour, 1.6);
}

// An image of the box's own size, since any scaling by cairo would blend or drop pixels. Without `pixels`, it runs
// through the scale. If there is no memory for it, the canvas keeps the error.
static void paint_box(const Canvas *canvas, Box box, const Levels *pixels, Scale scale) {
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, box.width, box.height);
    Colour *colours = (void *)cairo_image_surface_get_data(image);
    size_t stride = (size_t)cairo_image_surface_get_stride(image) / sizeof *colours;
    for (size_t y = 0; colours && y < (size_t)box.height; y++) {
        double graded_db = scale.top_db - ((double)y + 0.5) / box.height * (scale.top_db - scale.bottom_db);
        for (size_t x = 0; x < (size_t)box.width; x++)
            colours[y * stride + x] =
                0xff000000 | level_colour(scale, pixels ? pixels->db[y * pixels->columns + x] : graded_db);
    }
    cairo_surface_mark_dirty(image);
    cairo_set_source_surface(canvas->cairo, image, box.left, box.top);
    cairo_pattern_set_filter(cairo_get_source(canvas->cairo), CAIRO_FILTER_NEAREST);
    cairo_rectangle(canvas->cairo, box.left, box.top, box.width, box.height);
    cairo_fill(canvas->cairo);
    cairo_surface_destroy(image);
}

void canvas_paint(const Canvas *canvas, const Levels *pixels, Scale scale) {
    paint_box(canvas, canvas->frame, pixels, scale);
}

void canvas_colour_bar(const Canvas *canvas, Scale scale, const char *label) {
    Box frame = canvas->frame;
    Box bar = {frame.left + frame.width + canvas->right_margin - COLOUR_BAR_MARGIN + BAR_GAP, frame.top, BAR_WIDTH,
               frame.height};
    Ruler ruler = {scale.bottom_db, scale.top_db};
    paint_box(canvas, bar, NULL, scale);
    snprintf(ruler.label, sizeof ruler.label, "%s", label);
    canvas_outline(canvas, bar);
    canvas_ruler(canvas, bar, BORDER_RIGHT, &ruler, false);
}

// A path need not be UTF-8, and cairo draws nothing more once it has been shown text that is not.
static void make_drawable(const Canvas *canvas, char *text) {
    cairo_glyph_t *glyphs = NULL;
    int count = 0;
    cairo_status_t status = cairo_scaled_font_text_to_glyphs(cairo_get_scaled_font(canvas->cairo), 0, 0, text, -1,
                                                             &glyphs, &count, NULL, NULL, NULL);
    cairo_glyph_free(glyphs);
    for (char *c = text; status != CAIRO_STATUS_SUCCESS && *c; c++)
        if (*c & 0x80)
            *c = '?';
}

static double text_width(const Canvas *canvas, const char *text) {
    cairo_text_extents_t extents;
    cairo_text_extents(canvas->cairo, text, &extents);
    return extents.x_advance;
}

double canvas_text(const Canvas *canvas, double x, double y, double align, double room, const char *text) {
    static const char ellipsis[] = "…";
    char shown[1024];
    snprintf(shown, sizeof shown - sizeof ellipsis, "%s", text);
    make_drawable(canvas, shown);
    for (size_t end = strlen(shown); end > 0 && text_width(canvas, shown) > room;) {
        do
            end--;
        while (end > 0 && (shown[end] & 0xc0) == 0x80);
        memcpy(shown + end, ellipsis, sizeof ellipsis);
    }
    double width = text_width(canvas, shown);
    cairo_move_to(canvas->cairo, round(x - align * width), round(y + 0.35 * TEXT_SIZE));
    cairo_show_text(canvas->cairo, shown);
    cairo_new_path(canvas->cairo);
    return width;
}

void canvas_label(const Canvas *canvas, double x, double y, Colour colour, const char *text) {
    canvas_colour(canvas, COLOUR_INK);
    for (int down = -1; down <= 1; down++)
        for (int right = -1; right <= 1; right++)
            canvas_text(canvas, x + right, y + down, ALIGN_CENTRE, INFINITY, text);
    canvas_colour(canvas, colour);
    canvas_text(canvas, x, y, ALIGN_CENTRE, INFINITY, text);
}

void canvas_heading(const Canvas *canvas, const char *title, const char *caption) {
    double left = canvas->frame.left, room = canvas->width - left - 10;
    canvas_colour(canvas, COLOUR_INK);
    set_font(canvas, CAIRO_FONT_WEIGHT_BOLD, TITLE_SIZE);
    canvas_text(canvas, left, 21, ALIGN_LEFT, room, canvas->title ? canvas->title : title);
    canvas_colour(canvas, COLOUR_FAINT);
    set_font(canvas, CAIRO_FONT_WEIGHT_NORMAL, TEXT_SIZE);
    canvas_text(canvas, left, 41, ALIGN_LEFT, room, caption);
}

double round_step(double least) {
    double decade = pow(10, floor(log10(least))), lead = least / decade;
    return decade * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

// Returns the width of the number.
static double draw_tick(const Canvas *canvas, Box box, Border border, double share, double value, bool grid) {
    char number[32];
    snprintf(number, sizeof number, "%.10g", value);
    double x = box.left + fmin(floor(share * box.width), box.width - 1) + 0.5;
    double y = box.top + fmin(floor((1 - share) * box.height), box.height - 1) + 0.5;
    double right = box.left + box.width, bottom = box.top + box.height;
    canvas_colour(canvas, COLOUR_GRID);
    if (grid && border == BORDER_BOTTOM)
        canvas_line(canvas, x, box.top, x, bottom);
    else if (grid)
        canvas_line(canvas, box.left, y, right, y);
    canvas_colour(canvas, COLOUR_INK);
    if (border == BORDER_BOTTOM) {
        canvas_line(canvas, x, bottom, x, bottom + TICK);
        return canvas_text(canvas, x, bottom + TICK + 10, ALIGN_CENTRE, INFINITY, number);
    }
    double edge = border == BORDER_LEFT ? box.left : right, out = border == BORDER_LEFT ? -1 : 1;
    canvas_line(canvas, edge, y, edge + out * TICK, y);
    return canvas_text(canvas, edge + out * (TICK + 3), y, out < 0 ? ALIGN_RIGHT : ALIGN_LEFT, INFINITY, number);
}

static void draw_label(const Canvas *canvas, Box box, Border border, double numbers_width, const char *label) {
    double distance = TICK + numbers_width + 16;
    canvas_colour(canvas, COLOUR_INK);
    cairo_save(canvas->cairo);
    if (border == BORDER_BOTTOM) {
        cairo_translate(canvas->cairo, box.left + box.width / 2.0, box.top + box.height + 35);
    } else {
        double x = border == BORDER_LEFT ? box.left - distance : box.left + box.width + distance;
        cairo_translate(canvas->cairo, round(fmin(fmax(x, 8), canvas->width - 8)), round(box.top + box.height / 2.0));
        cairo_rotate(canvas->cairo, -M_PI / 2);
    }
    canvas_text(canvas, 0, 0, ALIGN_CENTRE, INFINITY, label);
    cairo_restore(canvas->cairo);
}

void canvas_ruler(const Canvas *canvas, Box box, Border border, const Ruler *ruler, bool grid) {
    double low = fmin(ruler->from, ruler->to), high = fmax(ruler->from, ruler->to), widest = 0;
    double room =
        border == BORDER_BOTTOM ? box.width / (double)TICK_SPACING_ACROSS : box.height / (double)TICK_SPACING_UP;
    double ticks = fmax(room, fmin(5, 1.7 * room)); // a short ruler has them closer
    double step = fmax(round_step((high - low) / ticks), ruler->whole ? 1 : 0);
    cairo_set_line_width(canvas->cairo, 1);
    for (int tick = 0; tick < MOST_TICKS && high > low; tick++) {
        double value = (ceil(low / step) + tick) * step;
        if (!(value <= high))
            break;
        double share = (value - ruler->from) / (ruler->to - ruler->from);
        widest = fmax(widest, draw_tick(canvas, box, border, share, value, grid));
    }
    draw_label(canvas, box, border, widest, ruler->label);
}

Ruler unit_ruler(const char *name, const char *unit, Limits limits) {
    double factor = 1, largest = fmax(fabs(limits.from), fabs(limits.to));
    if (strcmp(unit, "m") == 0 && (limits.to - limits.from >= 5000 || largest >= 1e5))
        factor = 1e-3, unit = "km";
    else if (strcmp(unit, "Hz") == 0 && largest >= 10000)
        factor = 1e-3, unit = "kHz";
    else if (strcmp(unit, "s") == 0 && largest < 1e-3)
        factor = 1e6, unit = "µs";
    else if (strcmp(unit, "s") == 0 && largest < 1)
        factor = 1e3, unit = "ms";
    Ruler ruler = {factor * limits.from, factor * limits.to};
    ruler.whole = strcmp(unit, "sample") == 0 || strcmp(unit, "pulse") == 0;
    snprintf(ruler.label, sizeof ruler.label, "%s (%s)", name, unit);
    return ruler;
}

Ruler time_ruler(Limits limits_s) {
    double origin_s = fabs(limits_s.from) < LONGEST_TIME_S ? 0 : floor(limits_s.from);
    Ruler ruler = {limits_s.from - origin_s, limits_s.to - origin_s};
    snprintf(ruler.label, sizeof ruler.label, origin_s == 0 ? "Time (s)" : "Time (s) after %.0f", origin_s);
    return ruler;
}

void canvas_doppler_rulers(const Canvas *canvas, const Radar *radar, Limits limits_hz, bool grid) {
    Ruler doppler = unit_ruler("Doppler", "Hz", limits_hz);
    Ruler rate = {radar_range_rate_mps(radar, limits_hz.from), radar_range_rate_mps(radar, limits_hz.to),
                  "Range rate (m/s)"};
    canvas_ruler(canvas, canvas->frame, BORDER_LEFT, &doppler, grid);
    if (!isnan(radar->carrier_hz))
        canvas_ruler(canvas, canvas->frame, BORDER_RIGHT, &rate, false);
}

Limits axis_limits(const Axis *axis, Extent cells) {
    return (Limits){axis_position(axis, (double)cells.first - 0.5), axis_position(axis, (double)cells.end - 0.5)};
}

Ruler axis_ruler(const Axis *axis, Extent cells) {
    static const char *const names[] = {"Time in CPI", "Doppler", "Range",  "Time in sweep",
                                        "Stations",    "Delay",   "Azimuth"};
    Ruler ruler = unit_ruler(names[axis->kind], axis->unit, axis_limits(axis, cells));
    ruler.whole |= axis->kind == AXIS_PAIR;
    return ruler;
}

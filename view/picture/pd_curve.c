#include "view/picture/pd_curve.h"

#include "pipeline/base/numeric.h"
#include "view/picture/symbols.h"

enum { WIDTH = 900, HEIGHT = 560, RIGHT_MARGIN = 30, DOT_RADIUS = 4, KEY_INSET = 16, KEY_LINE = 20 };

// Leaves room for a dot at either end of both axes.
#define SNR_MARGIN_DB 0.5
#define PD_MARGIN 0.02

static const Colour colours[] = {COLOUR_LEVEL, COLOUR_THRESHOLD, COLOUR_NOISE, 0xe08a00,  0x7b4fb0,
                                 0x17a2b8,     0x8c564b,         COLOUR_TRACK, COLOUR_INK};

typedef struct {
    Canvas canvas;
    Ruler snr, pd;
} Graph;

static MapPoint pixel_of(const Graph *graph, PdPoint point) {
    Box frame = graph->canvas.frame;
    double across = (point.snr_db - graph->snr.from) / (graph->snr.to - graph->snr.from),
           up = (point.pd - graph->pd.from) / (graph->pd.to - graph->pd.from);
    return (MapPoint){frame.left + frame.width * across, frame.top + frame.height * (1 - up)};
}

static Ruler snr_ruler(const PdPicture *picture) {
    Ruler ruler = {NAN, NAN, "SNR in the peak cell (dB)"};
    for (const PdCurve *curve = picture->curves; curve < picture->curves + picture->count; curve++) {
        for (size_t p = 0; p < curve->measured.count + curve->theory.count; p++) {
            bool is_measured = p < curve->measured.count;
            const PdPoint *points = is_measured ? curve->measured.items : curve->theory.items;
            double snr_db = points[is_measured ? p : p - curve->measured.count].snr_db;
            ruler.from = fmin(ruler.from, snr_db - SNR_MARGIN_DB);
            ruler.to = fmax(ruler.to, snr_db + SNR_MARGIN_DB);
        }
    }
    return ruler;
}

// Each mode's points start a line of their own.
static void draw_line(const Graph *graph, Vector line, bool is_dashed) {
    cairo_t *cairo = graph->canvas.cairo;
    const PdPoint *points = line.items;
    cairo_save(cairo);
    cairo_set_line_width(cairo, 1.5);
    cairo_set_dash(cairo, (double[]){5, 4}, is_dashed ? 2 : 0, 0);
    for (size_t p = 0; p < line.count; p++) {
        MapPoint pixel = pixel_of(graph, points[p]);
        (p && points[p].snr_db > points[p - 1].snr_db ? cairo_line_to : cairo_move_to)(cairo, pixel.x, pixel.y);
    }
    cairo_stroke(cairo);
    cairo_restore(cairo);
}

static void draw_dot(const Canvas *canvas, MapPoint pixel) {
    cairo_new_path(canvas->cairo);
    cairo_arc(canvas->cairo, pixel.x, pixel.y, DOT_RADIUS, 0, 2 * M_PI);
    cairo_fill(canvas->cairo);
}

// Curves can be compared only at like rates of false alarms, so the key gives those.
static void draw_curve(const Graph *graph, const PdCurve *curve, size_t place) {
    const Canvas *canvas = &graph->canvas;
    MapPoint key = {canvas->frame.left + KEY_INSET, canvas->frame.top + KEY_INSET + (double)place * KEY_LINE};
    Error label;
    canvas_colour(canvas, colours[place % COUNT(colours)]);
    draw_line(graph, curve->theory, true);
    draw_line(graph, curve->measured, false);
    for (size_t p = 0; p < curve->measured.count; p++)
        draw_dot(canvas, pixel_of(graph, ((const PdPoint *)curve->measured.items)[p]));
    draw_dot(canvas, key);
    error_set(&label, "%s", curve->name);
    if (isfinite(curve->false_plots / curve->trials))
        error_append(&label, ": %.2g false plots a CPI", curve->false_plots / curve->trials);
    canvas_colour(canvas, COLOUR_INK);
    canvas_text(canvas, key.x + 3 * DOT_RADIUS, key.y, ALIGN_LEFT, canvas->frame.width - 3 * KEY_INSET, label.message);
}

Status pd_curves_write(const PdPicture *picture, OutputFile *file, Error *error) {
    SCOPED Pool scratch = {0};
    Graph graph = {.snr = snr_ruler(picture), .pd = {-PD_MARGIN, 1 + PD_MARGIN, "Probability of detection"}};
    Canvas *canvas = &graph.canvas;
    bool has_theory = false;
    if (isnan(graph.snr.from))
        return FAIL(error, "no level has a Pd to draw");
    TRY(canvas_create(WIDTH, HEIGHT, RIGHT_MARGIN, &scratch, canvas, error));
    canvas_heading(canvas, picture->title, picture->caption);
    canvas_ruler(canvas, canvas->frame, BORDER_BOTTOM, &graph.snr, true);
    canvas_ruler(canvas, canvas->frame, BORDER_LEFT, &graph.pd, true);
    canvas_outline(canvas, canvas->frame);
    for (size_t c = 0; c < picture->count; c++) {
        draw_curve(&graph, &picture->curves[c], c);
        has_theory |= picture->curves[c].theory.count > 0;
    }
    if (has_theory)
        legend_entry(canvas, &(double){canvas->frame.left},
                     "Dots are measured. Dashes are theory for independent cells.");
    return canvas_write(canvas, file, error);
}

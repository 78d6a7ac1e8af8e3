// A map as an image, with range across and the first row at the bottom.
#include "pipeline/base/numeric.h"
#include "view/picture/figure.h"

#include <string.h>

enum { TALLEST_IMAGE = 1440 };
#define MOST_TRUE_RATIO 20 // of an image's sides, beyond which it is stretched by default

static Status resample(const Figure *figure, Box frame, Pool *pool, Levels *pixels, Error *error) {
    *pixels = (Levels){(size_t)frame.height, (size_t)frame.width};
    TRY(NEW(pixels->db, pixels->rows * pixels->columns, pool, error));
    for (size_t y = 0; y < pixels->rows; y++) {
        Extent rows = pixel_cells(figure->rows, pixels->rows - 1 - y, pixels->rows);
        for (size_t x = 0; x < pixels->columns; x++) {
            size_t peak = levels_peak(&figure->levels, rows, pixel_cells(figure->columns, x, pixels->columns));
            pixels->db[y * pixels->columns + x] = figure->levels.db[peak];
        }
    }
    return OK;
}

static bool is_in_hertz(const Figure *figure) {
    return strcmp(figure->cube.rows.unit, "Hz") == 0;
}

static void draw_rulers(const Figure *figure, const Canvas *canvas) {
    const Cube *cube = &figure->cube;
    Axis rows = cube_rows_at(cube, figure->cpi);
    Ruler across = axis_ruler(&cube->columns, figure->columns), up = axis_ruler(&rows, figure->rows);
    canvas_outline(canvas, canvas->frame);
    canvas_ruler(canvas, canvas->frame, BORDER_BOTTOM, &across, false);
    if (is_in_hertz(figure))
        canvas_doppler_rulers(canvas, &figure->request->result->plan->radar, axis_limits(&rows, figure->rows), false);
    else
        canvas_ruler(canvas, canvas->frame, BORDER_LEFT, &up, false);
}

// Where both axes are in metres, as in a SAR image, a metre is as long up as across. Such a picture may then be taller.
static Status create_canvas(const Figure *figure, int margin, Pool *pool, Canvas *canvas, const char **remark,
                            Error *error) {
    const Axis *rows = &figure->cube.rows, *columns = &figure->cube.columns;
    PictureRequest request = *figure->request;
    double ratio =
        (double)extent_length(figure->columns) * columns->step / ((double)extent_length(figure->rows) * rows->step);
    bool is_image = strcmp(rows->unit, columns->unit) == 0;
    if (request.aspect == ASPECT_EQUAL && !is_image)
        return FAIL(error, "--aspect: this map has %s across and %s up, which have no common scale", columns->unit,
                    rows->unit);
    bool is_true = request.aspect == ASPECT_EQUAL ||
                   (request.aspect == ASPECT_USUAL && is_image && fmax(ratio, 1 / ratio) <= MOST_TRUE_RATIO);
    request.height = is_true && request.may_trim ? TALLEST_IMAGE : request.height;
    TRY(request_canvas(&request, margin, pool, canvas, error));
    if (is_true)
        canvas_shape_frame(canvas, ratio, request.may_trim);
    *remark = is_image && !is_true ? "Not to scale · " : "";
    return OK;
}

static Tally draw_markers(const Figure *figure, const Canvas *canvas, MarkerKind kind) {
    const Marker *markers = figure->markers.of[kind].items;
    Box frame = canvas->frame;
    Tally drawn = {0};
    for (size_t m = 0; m < figure->markers.of[kind].count; m++) {
        if (!figure_shows(figure, markers[m].column))
            continue;
        double x = figure_x(figure, frame, markers[m].column);
        double height = (markers[m].row + 0.5 - (double)figure->rows.first) / (double)extent_length(figure->rows);
        if (height < 0 || height > 1)
            continue;
        drawn.by_range = isnan(height);
        if (drawn.by_range)
            marker_draw_range(canvas, kind, x);
        else
            marker_draw(canvas, kind, x, frame.top + (1 - height) * frame.height);
        drawn.count++;
    }
    return drawn;
}

static void draw_legend(const Figure *figure, const Canvas *canvas, const Levels *pixels, const Tally *tallies) {
    double x = canvas->frame.left;
    bool any_nan = false, any_infinite = false;
    for (size_t p = 0; p < pixels->rows * pixels->columns; p++) {
        any_nan |= isnan(pixels->db[p]);
        any_infinite |= pixels->db[p] == INFINITY;
    }
    legend_markers(canvas, &x, tallies);
    if (any_nan)
        legend_swatch(canvas, &x, COLOUR_NAN, 12, "NaN");
    if (any_infinite)
        legend_swatch(canvas, &x, COLOUR_INFINITE, 12, figure->shown->part ? "infinite (ignored)" : "infinite");

    char note[96];
    size_t across = divide_up(extent_length(figure->columns), pixels->columns);
    size_t up = divide_up(extent_length(figure->rows), pixels->rows);
    snprintf(note, sizeof note, "pixel = max of ≤ %zu cells", across * up);
    canvas_colour(canvas, COLOUR_FAINT);
    if (across * up > 1)
        canvas_text(canvas, canvas->width - 12, canvas->height - 16, ALIGN_RIGHT, canvas->width - 12 - x, note);
}

Status figure_draw_map(const Figure *figure, Pool *pool, Canvas *canvas, Error *error) {
    const PictureRequest *request = figure->request;
    int margin =
        COLOUR_BAR_MARGIN + (is_in_hertz(figure) && !isnan(request->result->plan->radar.carrier_hz) ? RATE_MARGIN : 0);
    Tally tallies[MARKER_KINDS];
    Levels pixels;
    const char *title, *remark, *caption;
    TRY(create_canvas(figure, margin, pool, canvas, &remark, error));
    TRY(resample(figure, canvas->frame, pool, &pixels, error));
    Scale scale = request_scale(request, levels_scale(&pixels, request->dynamic_range_db, MAP_MARGIN_DB));
    canvas_paint(canvas, &pixels, scale);
    TRY(pool_printf(pool, &title, error, "%s%s", figure->title, figure->timing));
    TRY(pool_printf(pool, &caption, error, "%s%s", remark, figure->caption));
    canvas_heading(canvas, title, caption);
    draw_rulers(figure, canvas);
    canvas_colour_bar(canvas, scale, figure_quantity(figure));
    for (MarkerKind kind = 0; kind < MARKER_KINDS; kind++)
        tallies[kind] = draw_markers(figure, canvas, kind);
    draw_legend(figure, canvas, &pixels, tallies);
    return OK;
}

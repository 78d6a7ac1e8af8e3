#include "view/picture/passive.h"

#include "pipeline/base/numeric.h"
#include "stages/tdoa_correlate/delay_table.h"
#include "stages/tdoa_locate/fix_table.h"
#include "view/picture/chart.h"
#include "view/picture/lookup.h"
#include "view/picture/symbols.h"

#include <string.h>

enum { RIGHT_MARGIN = 24, BETWEEN_PANELS = 84, CLOSE_UP_PERCENT = 42 };
enum { COLOUR_HYPERBOLA = 0x7fa8d6, COLOUR_FIX = COLOUR_THRESHOLD };

// The close-up spans this many times the ellipse's major semi-axis or, with no ellipse, a baseline's hundredth.
#define CLOSE_UP_SPAN 3

typedef struct {
    const Result *result;
    int cpi;
    Rows delays; // of that CPI
    Rows fixes;
    const Fix *fix; // of that CPI; NULL if the run ended with delays
    Canvas canvas;
} FixPicture;

bool has_passive_picture(const Result *result) {
    const Value *delays = plan_newest_table(result->plan, &delay_table);
    return delays && result_has(result, delays);
}

Status passive_doubts(const Result *result, Pool *pool, bool **doubtful, Error *error) {
    const Value *table;
    Rows fixes;
    TRY(NEW(*doubtful, result->processed_cpis.count, pool, error));
    TRY(lookup_table(result, &fix_table, pool, &table, &fixes, error));
    for (size_t c = 0; c < min_size(fixes.count, result->processed_cpis.count); c++)
        (*doubtful)[c] = fix_table.report.merit(row_at(&fix_table, fixes, c)) > 0;
    return OK;
}

static Status read_tables(FixPicture *self, Pool *pool, Error *error) {
    const Result *result = self->result;
    const Value *table;
    TRY(lookup_table(result, &delay_table, pool, &table, &self->delays, error));
    if (!table)
        return result_require(result, plan_newest_table(result->plan, &delay_table), error);
    self->delays = rows_of_map(self->delays, table->table, self->cpi, 0);
    TRY(lookup_table(result, &fix_table, pool, &table, &self->fixes, error));
    self->fix = table ? rows_of_map(self->fixes, table->table, self->cpi, 0).rows : NULL;
    return OK;
}

static void draw_station(const Canvas *canvas, MapPoint at) {
    canvas_colour(canvas, COLOUR_INK);
    cairo_move_to(canvas->cairo, at.x, at.y - 7);
    cairo_line_to(canvas->cairo, at.x + 6, at.y + 4);
    cairo_line_to(canvas->cairo, at.x - 6, at.y + 4);
    cairo_fill(canvas->cairo);
}

static void draw_fix(const Canvas *canvas, MapPoint at, bool second) {
    canvas_colour(canvas, COLOUR_FIX);
    cairo_set_line_width(canvas->cairo, 1.5);
    cairo_arc(canvas->cairo, at.x, at.y, second ? 4 : 2.5, 0, 2 * M_PI);
    (second ? cairo_stroke : cairo_fill)(canvas->cairo);
}

static void draw_truth(const Canvas *canvas, MapPoint at) {
    canvas_colour(canvas, COLOUR_NOISE);
    cairo_set_line_width(canvas->cairo, 1.5);
    canvas_line(canvas, at.x - 6, at.y, at.x + 6, at.y);
    canvas_line(canvas, at.x, at.y - 6, at.x, at.y + 6);
}

static void draw_stations(const Chart *chart) {
    for (size_t s = 0; s < chart->network->count; s++) {
        char number[24];
        MapPoint pixel;
        if (!chart_pixel(chart, chart->network->places[s], &pixel))
            continue;
        snprintf(number, sizeof number, "%zu", s);
        draw_station(chart->canvas, pixel);
        canvas_text(chart->canvas, pixel.x + 8, pixel.y - 6, ALIGN_LEFT, INFINITY, number);
    }
}

static Status draw_panel(const FixPicture *self, const Chart *chart, Rows fixes, Rows truth, const char *from,
                         Error *error) {
    const Canvas *canvas = &self->canvas;
    cairo_t *cairo = canvas->cairo;
    MapPoint pixel;
    chart_rulers(chart, from);
    canvas_clip(canvas, chart->box);
    TRY(chart_trace_hyperbolas(chart, self->delays, error));
    canvas_colour(canvas, COLOUR_HYPERBOLA);
    cairo_set_line_width(cairo, 1);
    cairo_stroke(cairo);
    for (const EmitterTruth *emitter = truth.rows; truth.count-- > 0; emitter++)
        if (chart_pixel(chart, emitter->place, &pixel))
            draw_truth(canvas, pixel);
    for (const Fix *fix = fixes.rows; fixes.count-- > 0; fix++) {
        if (chart_pixel(chart, fix->second, &pixel))
            draw_fix(canvas, pixel, true);
        if (!chart_pixel(chart, fix->place, &pixel))
            continue;
        draw_fix(canvas, pixel, false);
        chart_trace_ellipse(chart, fix);
        cairo_stroke(cairo);
    }
    draw_stations(chart);
    cairo_restore(cairo);
    return OK;
}

static Status draw_overview(const FixPicture *self, const PictureRequest *request, Box box, Error *error) {
    Stations network;
    Rows truth = self->result->emitters;
    TRY(stations_create(&self->result->plan->radar, NULL, &network, error));
    const double *centre = network.centre;
    MapPoint origin = network.geographic ? (MapPoint){centre[1], centre[0]} : (MapPoint){centre[0], centre[1]};
    Chart chart = chart_create(&self->canvas, box, &network, network.geographic, origin);
    for (size_t s = 0; s < network.count; s++)
        chart_include(&chart, network.places[s]);
    for (size_t f = 0; f < self->fixes.count; f++)
        chart_include(&chart, ((const Fix *)self->fixes.rows)[f].place);
    for (size_t e = 0; e < truth.count; e++)
        chart_include(&chart, ((const EmitterTruth *)truth.rows)[e].place);
    if (self->fix)
        chart_include(&chart, self->fix->second);
    chart_fit(&chart, 1);
    chart_zoom(&chart, request->x, request->y);
    return draw_panel(self, &chart, self->fixes, truth, "", error);
}

static Status draw_close_up(const FixPicture *self, Box box, Error *error) {
    const Fix *fix = self->fix;
    const EmitterTruth *truth = emitter_of(self->result->emitters, self->cpi);
    Stations network;
    TRY(stations_create(&self->result->plan->radar, fix->place, &network, error));
    Chart chart = chart_create(&self->canvas, box, &network, false, (MapPoint){0});
    double size_m = isfinite(fix->major_m) ? fix->major_m : stations_baseline_m(&network, 0, 1) / 100;
    MapPoint miss = truth ? stations_point(&network, truth->place) : (MapPoint){0};
    chart_include(&chart, fix->place);
    chart_fit(&chart, fmax(fmax(CLOSE_UP_SPAN * fmax(size_m, fix->residual_m), 2 * hypot(miss.x, miss.y)), 0.01));
    return draw_panel(self, &chart, (Rows){fix, 1}, (Rows){truth, truth != NULL}, " of the fix", error);
}

static void draw_heading(const FixPicture *self) {
    const Fix *fix = self->fix;
    const Value *table = plan_newest_table(self->result->plan, fix ? &fix_table : &delay_table);
    Error title, caption;
    error_set(&title, "%s: CPI %d", table->name, self->cpi);
    error_set(&caption, "%s", basename(self->result->path));
    if (fix && isfinite(fix->place[0])) {
        error_append(&title, self->result->plan->radar.stations_deg.count ? " at %.5f°, %.5f°" : " at %.1f, %.1f m",
                     fix->place[0], fix->place[1]);
        error_append(&caption, " · %d delays, residual %.4g m", fix->delays, fix->residual_m);
    }
    if (fix && isfinite(fix->major_m))
        error_append(&caption, " · 95%% within ±%.4g by ±%.4g m", fix->major_m, fix->minor_m);
    if (fix)
        row_describe_flags(table->table, fix, " · ", &caption);
    canvas_heading(&self->canvas, title.message, caption.message);
}

static void draw_legend(const FixPicture *self) {
    const Canvas *canvas = &self->canvas;
    double x = canvas->frame.left;
    bool ambiguous = false;
    for (size_t f = 0; f < self->fixes.count; f++)
        ambiguous |= ((const Fix *)self->fixes.rows)[f].ambiguous != 0;
    draw_station(canvas, legend_entry(canvas, &x, "stations"));
    legend_swatch(canvas, &x, COLOUR_HYPERBOLA, 2, "this CPI's hyperbolas");
    if (self->fixes.count)
        draw_fix(canvas, legend_entry(canvas, &x, "fixes, with 95% ellipses"), false);
    if (ambiguous)
        draw_fix(canvas, legend_entry(canvas, &x, "second solutions"), true);
    if (self->result->emitters.count)
        draw_truth(canvas, legend_entry(canvas, &x, "truth"));
}

Status passive_draw(const PictureRequest *request, int cpi, Pool *pool, Canvas *canvas, Error *error) {
    FixPicture self = {request->result, cpi};
    TRY(read_tables(&self, pool, error));
    TRY(request_canvas(request, RIGHT_MARGIN, pool, &self.canvas, error));
    Box overview = self.canvas.frame, close_up = overview;
    if (self.fix && isfinite(self.fix->place[0] + self.fix->place[1])) {
        close_up.width = (overview.width - BETWEEN_PANELS) * CLOSE_UP_PERCENT / 100;
        overview.width -= close_up.width + BETWEEN_PANELS;
        close_up.left += overview.width + BETWEEN_PANELS;
        TRY(draw_close_up(&self, close_up, error));
    }
    TRY(draw_overview(&self, request, overview, error));
    draw_heading(&self);
    draw_legend(&self);
    *canvas = self.canvas;
    return OK;
}

static bool suits(const PictureRequest *request, const Value *named) {
    return named ? named->table && named->cube.rows.kind == AXIS_PAIR : has_passive_picture(request->result);
}

static Status draw(const PictureRequest *request, const Value *named, Pool *pool, Canvas *canvas, Error *error) {
    const Result *result = request->result;
    size_t index;
    (void)named;
    if (request->cpi != UNSET &&
        (request->cpi > INT32_MAX || !numbering_find(result->processed_cpis, (int)request->cpi, &index)))
        return FAIL(error, "%s: has no CPI %zu", result->path, request->cpi);
    int cpi = request->cpi == UNSET ? numbering_number(result->processed_cpis, 0) : (int)request->cpi;
    return passive_draw(request, cpi, pool, canvas, error);
}

const PictureKind passive_picture = {
    .suits = suits,
    .draw = draw,
    .width = 1280,
    .height = 720,
    .choices = CHOICE_CPI | CHOICE_ZOOM,
    .refusal = "a picture of fixes takes only --cpi, --title, --xlim, --ylim, --width and --height; for the "
               "correlations, give --stage "
               "NAME/correlation",
};

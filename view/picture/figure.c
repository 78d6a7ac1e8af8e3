#include "view/picture/figure.h"

#include "pipeline/base/numeric.h"
#include "view/picture/lookup.h"

#include <string.h>

static Status choose_map(Figure *self, Error *error) {
    const PictureRequest *request = self->request;
    const Result *result = request->result;
    if (!self->named)
        TRY(lookup_default(result, &self->named, error));
    self->shown = lookup_cube(self->named);
    self->cube = result_cube(result, self->shown, self->cpi);
    self->channel = lookup_number(request->channel, result->stored_channels[self->shown->index]);
    TRY(result_require(result, self->shown, error));
    return result_require(result, self->named, error);
}

// The upright axis of a cut is its level.
static Status choose_cells(Figure *self, Error *error) {
    const PictureRequest *request = self->request;
    Axis rows = cube_rows_at(&self->cube, self->cpi);
    if (request->cut && (request->colours || request->aspect != ASPECT_USUAL))
        return FAIL(error, "--colour-map and --aspect are for a map, and this is a cut");
    if (!isnan(request->x.from) && !isnan(request->range_from_m))
        return FAIL(error, "give either --range-m or --xlim, not both");
    TRY(lookup_ranges(request, &self->cube, &self->columns, error));
    if (!isnan(request->x.from))
        TRY_AT(lookup_cells(&self->cube.columns, request->x, &self->columns, error), error, "--xlim: ");
    TRY_AT(lookup_cells(&rows, request->cut ? (Limits){NAN, NAN} : request->y, &self->rows, error), error, "--ylim: ");
    return OK;
}

static Status read_difference(Figure *self, Pool *pool, Error *error) {
    const Result *results[] = {self->request->result, self->request->minus};
    const Value *values[] = {self->shown, NULL};
    const char *name;
    TRY(value_name(self->shown, pool, &name, error));
    TRY(lookup_value(results[1], name, &values[1], error));
    TRY(result_require_cpi(results[0], self->cpi, error));
    TRY(result_require(results[1], values[1], error));
    TRY(result_require_cpi(results[1], self->cpi, error));
    const Cube *a = &values[0]->cube, *b = &values[1]->cube;
    if (a->quantity != b->quantity || a->rows.kind != b->rows.kind || a->rows.length != b->rows.length ||
        a->columns.length != b->columns.length)
        return FAIL(error, "--minus: \"%s\" is %s of %zu %s x %zu range in %s, but %s of %zu %s x %zu range in %s",
                    name, quantity_name(a->quantity), a->rows.length, axis_name(&a->rows), a->columns.length,
                    results[0]->path, quantity_name(b->quantity), b->rows.length, axis_name(&b->rows),
                    b->columns.length, results[1]->path);
    return levels_read_difference(results, values, self->cpi, self->channel, pool, &self->levels, error);
}

// A difference means little without the level that it is a difference of.
static Status describe_difference(const Figure *self, Pool *pool, const char **text, Error *error) {
    SCOPED Pool scratch = {0};
    const Levels *difference = &self->levels;
    Levels own;
    float worst =
        difference->db[levels_peak(difference, (Extent){0, difference->rows}, (Extent){0, difference->columns})];
    *text = worst == -INFINITY ? "identical" : "some differences are not finite";
    if (!isfinite(worst))
        return OK;
    TRY(levels_read(self->request->result, self->shown, self->cpi, self->channel, &scratch, &own, error));
    return pool_printf(pool, text, error, "at most %+.1f dB relative to the map's peak", worst - levels_top_db(&own));
}

// " · PRF 1300 Hz, azimuth 12.50°", or as much of that as is known.
static Status describe_timing(Cpi cpi, Pool *pool, const char **text, Error *error) {
    Error known = {""};
    if (!isnan(cpi.prf_hz))
        error_append(&known, "PRF %.6g Hz", cpi.prf_hz);
    if (!isnan(cpi.azimuth_deg))
        error_append(&known, "%sazimuth %.2f°", *known.message ? ", " : "", cpi.azimuth_deg);
    return pool_printf(pool, text, error, *known.message ? " · %s" : "%s", known.message);
}

static Status write_heading(Figure *self, Pool *pool, Error *error) {
    const Result *result = self->request->result, *minus = self->request->minus;
    const Stage *stage = self->named->producer;
    const char *name, *verdict;
    TRY(value_name(self->named, pool, &name, error));
    TRY(describe_timing(result_cpi(result, self->cpi), pool, &self->timing, error));
    TRY(pool_printf(pool, &self->title, error, "%s: CPI %d, channel %d", name, self->cpi, self->channel));
    double angle_deg = cube_angle_deg(&self->shown->cube, self->channel);
    if (!isnan(angle_deg))
        TRY(pool_printf(pool, &self->title, error, "%s (beam at %g°)", self->title, angle_deg));
    if (!minus)
        return pool_printf(pool, &self->caption, error, "%s%s%s", basename(result->path),
                           stage && *stage->design ? " · " : "", stage ? stage->design : "");
    TRY(describe_difference(self, pool, &verdict, error));
    return pool_printf(pool, &self->caption, error, "|%s − %s| · %s", basename(result->path), basename(minus->path),
                       verdict);
}

static Status draw(const PictureRequest *request, const Value *named, Pool *pool, Canvas *canvas, Error *error) {
    int cpi = lookup_number(request->cpi, request->result->tapped_cpis);
    PictureRequest in_mode = *request;
    in_mode.result = result_of_cpi(request->result, cpi);
    in_mode.minus = request->minus ? result_of_cpi(request->minus, cpi) : NULL;
    Figure self = {&in_mode, named ? &in_mode.result->plan->values[named->index] : NULL, .cpi = cpi};
    TRY(choose_map(&self, error));
    TRY(choose_cells(&self, error));
    TRY(request->minus ? read_difference(&self, pool, error)
                       : levels_read(in_mode.result, self.shown, cpi, self.channel, pool, &self.levels, error));
    TRY(markers_find(in_mode.result, self.named, cpi, self.channel, pool, &self.markers, error));
    TRY(write_heading(&self, pool, error));
    return (request->cut ? figure_draw_cut : figure_draw_map)(&self, pool, canvas, error);
}

const PictureKind figure_picture = {
    .draw = draw,
    .width = 1280,
    .height = 720,
    .choices = ~(unsigned)CHOICE_SCANS,
    .refusal = "--scans is for a picture of reports or tracks, and this one is of one CPI's map",
};

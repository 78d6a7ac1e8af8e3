#include "io/framing.h"

#include "pipeline/numeric.h"

#include <stdio.h>
#include <string.h>

enum { ABSENT = -1 };

typedef struct {
    Source source;
    Array *array;
    Shape shape;        // after any reshaping
    int axis_of[ROLES]; // in that shape
    size_t cuts;        // CPIs along the pulse axis
    void *unordered;    // one CPI in the file's order, if that is not ours
} Frames;

static size_t length_of(const Frames *self, Role role) {
    return self->axis_of[role] == ABSENT ? 1 : self->shape.length[self->axis_of[role]];
}

static Box cpi_box(const Frames *self, size_t index) {
    Box box = {0};
    memcpy(box.count, self->shape.length, sizeof box.count);
    if (self->axis_of[ROLE_CPI] != ABSENT) {
        box.start[self->axis_of[ROLE_CPI]] = index / self->cuts;
        box.count[self->axis_of[ROLE_CPI]] = 1;
    }
    if (self->axis_of[ROLE_PULSE] != ABSENT) {
        box.start[self->axis_of[ROLE_PULSE]] = index % self->cuts * self->source.cube.rows.length;
        box.count[self->axis_of[ROLE_PULSE]] = self->source.cube.rows.length;
    }
    return box;
}

static size_t stride_of(const Frames *self, const Box *box, Role role) {
    size_t stride = element_size(self->array->element);
    for (size_t d = (size_t)self->axis_of[role] + 1; d < self->shape.rank; d++)
        stride *= box->count[d];
    return stride;
}

static void reorder(const Frames *self, const Box *box, char *out) {
    const Cube *cube = &self->source.cube;
    size_t size = element_size(cube->element), sample_stride = stride_of(self, box, ROLE_SAMPLE);
    size_t channel_stride = stride_of(self, box, ROLE_CHANNEL), pulse_stride = stride_of(self, box, ROLE_PULSE);
#pragma omp parallel for
    for (size_t row = 0; row < cube->channels * cube->rows.length; row++) {
        const char *in =
            (char *)self->unordered + row / cube->rows.length * channel_stride + row % cube->rows.length * pulse_stride;
        for (size_t n = 0; n < cube->columns.length; n++)
            memcpy(out + (row * cube->columns.length + n) * size, in + n * sample_stride, size);
    }
}

// One NaN would spread through every FFT that meets it, and differently on each path.
static void zero_non_finite(Source *source, size_t index, float *parts) {
    const Cube *cube = &source->cube;
    size_t cells = cube_cells(cube);
    int any = 0;
#pragma omp parallel for reduction(| : any)
    for (size_t i = 0; i < 2 * cells; i++)
        any |= !(fabsf(parts[i]) < INFINITY);
    for (size_t cell = 0; any && cell < cells; cell++) {
        if (isfinite(parts[2 * cell]) && isfinite(parts[2 * cell + 1]))
            continue;
        parts[2 * cell] = parts[2 * cell + 1] = 0;
        if (source->non_finite_samples++ == 0)
            snprintf(source->first_non_finite, sizeof source->first_non_finite,
                     "CPI %zu, channel %zu, pulse %zu, sample %zu", index, cell / cube_map_cells(cube),
                     cell / cube->columns.length % cube->rows.length, cell % cube->columns.length);
    }
}

static Status read_cpi(Source *source, size_t index, void *data, Error *error) {
    Frames *self = (Frames *)source;
    Box box = cpi_box(self, index);
    TRY_AT(array_read_reshaped(self->array, &self->shape, &box, self->unordered ? self->unordered : data, error), error,
           "%s: %s: CPI %zu cannot be read: ", self->array->path, self->array->name, index);
    if (self->unordered)
        reorder(self, &box, data);
    if (source->cube.element == ELEMENT_COMPLEX64)
        zero_non_finite(source, index, data);
    return OK;
}

static Status reshape(Frames *self, const List *asked, Error *error) {
    const Array *array = self->array;
    double stored = 1, known = 1;
    self->shape = array->shape;
    for (size_t d = 0; d < array->shape.rank; d++)
        stored *= (double)array->shape.length[d];
    if (stored == 0 || stored > 0x1p53)
        return FAIL(error, ".dataset: %s in %s has shape %s, which is %s", array->name, array->path,
                    shape_text(&array->shape).text, stored ? "too large" : "empty");
    if (!asked->count)
        return OK;

    size_t open = 0;
    for (size_t d = 0; d < asked->count; d++) {
        open += asked->items[d] < 0;
        known *= fabs(asked->items[d]);
    }
    if (open > 1 || known == 0 || (open ? fmod(stored, known) != 0 : known != stored))
        return FAIL(error, ".shape: does not fit the %.0f samples (%s) of %s in %s", stored,
                    shape_text(&array->shape).text, array->name, array->path);
    self->shape = (Shape){.rank = asked->count};
    for (size_t d = 0; d < asked->count; d++)
        self->shape.length[d] = (size_t)(asked->items[d] < 0 ? stored / known : asked->items[d]);
    return OK;
}

static Status name_axes(Frames *self, List *axes, Error *error) {
    static double usual[][ROLES] = {[2] = {ROLE_PULSE, ROLE_SAMPLE},
                                    [3] = {ROLE_CPI, ROLE_PULSE, ROLE_SAMPLE},
                                    [4] = {ROLE_CPI, ROLE_CHANNEL, ROLE_PULSE, ROLE_SAMPLE}};
    size_t rank = self->shape.rank;
    if (!axes->count && (rank < 2 || rank > ROLES))
        return FAIL(error, ".shape: needed, since %s in %s has shape %s and a capture has 2 to 4 axes",
                    self->array->name, self->array->path, shape_text(&self->shape).text);
    if (!axes->count)
        *axes = (List){rank, usual[rank]};
    if (axes->count != rank)
        return FAIL(error, ".axes: names %zu axes, but %s in %s has shape %s", axes->count, self->array->name,
                    self->array->path, shape_text(&self->shape).text);
    for (Role role = 0; role < ROLES; role++)
        self->axis_of[role] = ABSENT;
    for (size_t d = 0; d < rank; d++) {
        if (self->axis_of[(Role)axes->items[d]] != ABSENT)
            return FAIL(error, ".axes[%zu]: that axis is named twice", d);
        self->axis_of[(Role)axes->items[d]] = (int)d;
    }
    return self->axis_of[ROLE_SAMPLE] == ABSENT ? FAIL(error, ".axes: one must be \"sample\"") : OK;
}

static bool in_our_order(const Frames *self) {
    int last = ABSENT;
    for (Role role = ROLE_CHANNEL; role < ROLES; role++) {
        if (length_of(self, role) == 1)
            continue;
        if (self->axis_of[role] < last)
            return false;
        last = self->axis_of[role];
    }
    return true;
}

Status framing_source(Framing *framing, Array *array, const Radar *radar, Pool *pool, Source **source, Error *error) {
    Frames *self;
    TRY(NEW(self, 1, pool, error));
    self->array = array;
    TRY(reshape(self, &framing->shape, error));
    TRY(name_axes(self, &framing->axes, error));

    size_t recorded = length_of(self, ROLE_PULSE), records = length_of(self, ROLE_CPI);
    size_t pulses = framing->pulses_per_cpi == UNSET ? recorded : framing->pulses_per_cpi;
    if (pulses > recorded)
        return FAIL(error, ".pulses_per_cpi: %zu is more than the %zu pulses of %s in %s", pulses, recorded,
                    array->name, array->path);
    self->cuts = recorded / pulses;
    self->source = (Source){
        .path = array->path,
        .cube =
            cube_recorded(radar, array->element, length_of(self, ROLE_CHANNEL), pulses, length_of(self, ROLE_SAMPLE)),
        .cpis = {records * self->cuts},
        .channels = {length_of(self, ROLE_CHANNEL)},
        .read = read_cpi,
        .leftover_pulses = records * (recorded % pulses),
    };
    if (self->source.cpis.count > INT32_MAX)
        return FAIL(error, ".pulses_per_cpi: %zu CPIs are more than the limit of %d", self->source.cpis.count,
                    INT32_MAX);
    *source = &self->source;
    if (in_our_order(self) || cube_cells(&self->source.cube) > MAX_BATCH_CELLS) // the planner refuses the latter
        return OK;
    return (self->unordered = pool_alloc(pool, cube_bytes(&self->source.cube), 1, error)) ? OK : FAILED;
}

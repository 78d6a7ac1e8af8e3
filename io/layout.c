#include "io/layout.h"

#include "pipeline/numeric.h"

#include <string.h>

static Status reshape(Layout *self, const List *asked, const Array *array, Error *error) {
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

static Status name_axes(Layout *self, List *axes, const Array *array, Error *error) {
    static double usual[][ROLES] = {[2] = {ROLE_PULSE, ROLE_SAMPLE},
                                    [3] = {ROLE_CPI, ROLE_PULSE, ROLE_SAMPLE},
                                    [4] = {ROLE_CPI, ROLE_CHANNEL, ROLE_PULSE, ROLE_SAMPLE}};
    size_t rank = self->shape.rank;
    if (!axes->count && (rank < 2 || rank > ROLES))
        return FAIL(error, ".shape: needed, since %s in %s has shape %s and a capture has 2 to 4 axes", array->name,
                    array->path, shape_text(&self->shape).text);
    if (!axes->count)
        *axes = (List){rank, usual[rank]};
    if (axes->count != rank)
        return FAIL(error, ".axes: names %zu axes, but %s in %s has shape %s", axes->count, array->name, array->path,
                    shape_text(&self->shape).text);
    for (Role role = 0; role < ROLES; role++)
        self->axis_of[role] = ABSENT;
    for (size_t d = 0; d < rank; d++) {
        if (self->axis_of[(Role)axes->items[d]] != ABSENT)
            return FAIL(error, ".axes[%zu]: that axis is named twice", d);
        self->axis_of[(Role)axes->items[d]] = (int)d;
    }
    return self->axis_of[ROLE_SAMPLE] == ABSENT ? FAIL(error, ".axes: one must be \"sample\"") : OK;
}

static Status cut_records(Layout *self, const Framing *framing, Error *error) {
    self->records = layout_length(self, ROLE_CPI);
    self->record_pulses = layout_length(self, ROLE_PULSE);
    self->pulses = framing->pulses_per_cpi == UNSET ? self->record_pulses : framing->pulses_per_cpi;
    TRY(framing_step(framing, self->pulses, &self->step, error));
    self->cuts = self->pulses > self->record_pulses ? 0 : (self->record_pulses - self->pulses) / self->step + 1;
    if (framing->strip) {
        self->padding = framing->overlap_pulses / 2;
        self->offset_binary = framing->offset_binary;
        self->cuts = divide_up(self->record_pulses, self->step);
    }
    return OK;
}

Status layout_plan(Framing *framing, const Array *array, Layout *layout, Error *error) {
    *layout = (Layout){0};
    TRY(reshape(layout, &framing->shape, array, error));
    TRY(name_axes(layout, &framing->axes, array, error));
    return cut_records(layout, framing, error);
}

size_t layout_leftover_pulses(const Layout *layout) {
    size_t used = layout->cuts ? (layout->cuts - 1) * layout->step + layout->pulses : 0;
    return layout->records * (layout->record_pulses - min_size(used, layout->record_pulses));
}

PulseSpan layout_pulses(const Layout *layout, size_t cpi) {
    size_t start = cpi % layout->cuts * layout->step, zeros = layout->padding - min_size(start, layout->padding);
    size_t first = start + zeros - layout->padding;
    return (PulseSpan){first, min_size(layout->pulses - zeros, layout->record_pulses - first), zeros};
}

Box layout_box(const Layout *layout, size_t cpi) {
    Box box = {0};
    memcpy(box.count, layout->shape.length, sizeof box.count);
    if (layout->axis_of[ROLE_CPI] != ABSENT) {
        box.start[layout->axis_of[ROLE_CPI]] = cpi / layout->cuts;
        box.count[layout->axis_of[ROLE_CPI]] = 1;
    }
    if (layout->axis_of[ROLE_PULSE] != ABSENT) {
        box.start[layout->axis_of[ROLE_PULSE]] = layout_pulses(layout, cpi).first;
        box.count[layout->axis_of[ROLE_PULSE]] = layout_pulses(layout, cpi).count;
    }
    return box;
}

#include "io/capture/framing/layout.h"

#include "pipeline/base/numeric.h"

#include <string.h>

// A recording can stop within a frame if the frames follow each other, and each is whole rows of what is stored.
static bool may_stop_early(const List *asked, double frame, const Array *array) {
    bool reversed = array->dataset.column_major;
    Shape stored = shape_squeezed(&array->shape);
    if (!stored.rank || asked->items[reversed ? asked->count - 1 : 0] >= 0 || (reversed && array->has_pair_axis))
        return false;
    size_t samples = shape_size(&stored), row = samples / stored.length[reversed ? stored.rank - 1 : 0];
    return frame <= (double)samples && fmod(frame, (double)row) == 0;
}

static Status reshape(Layout *self, const List *asked, const Array *array, Error *error) {
    double stored = 1, known = 1;
    self->shape = array->shape;
    for (size_t d = 0; d < array->shape.rank; d++)
        stored *= (double)array->shape.length[d];
    if (stored == 0 || stored > 0x1p53)
        return FAIL(error, ".dataset: %s in %s has shape %s, which is %s", array->name, array->path,
                    shape_text(&array->shape).text, stored > 0 ? "too large" : "empty");
    if (!asked->count)
        return OK;

    size_t open = 0;
    for (size_t d = 0; d < asked->count; d++) {
        open += asked->items[d] < 0;
        known *= fabs(asked->items[d]);
    }
    if (open > 1 || known == 0 ||
        (open ? fmod(stored, known) != 0 && !may_stop_early(asked, known, array) : known != stored))
        return FAIL(error, ".shape: does not fit the %.0f samples (%s) of %s in %s", stored,
                    shape_text(&array->shape).text, array->name, array->path);
    self->shape = (Shape){.rank = asked->count};
    for (size_t d = 0; d < asked->count; d++)
        self->shape.length[d] = (size_t)(asked->items[d] < 0 ? stored / known : asked->items[d]);
    self->beyond_shape = (size_t)fmod(stored, known);
    return OK;
}

static Status default_axes(const Layout *self, Framing *framing, const Array *array, Error *error) {
    static double pulsed[][MOST_UNNAMED_AXES] = {[2] = {ROLE_PULSE, ROLE_SAMPLE},
                                                 [3] = {ROLE_CPI, ROLE_PULSE, ROLE_SAMPLE},
                                                 [4] = {ROLE_CPI, ROLE_CHANNEL, ROLE_PULSE, ROLE_SAMPLE}};
    static double row[] = {ROLE_CHANNEL, ROLE_SAMPLE}, column[] = {ROLE_SAMPLE, ROLE_CHANNEL};
    size_t rank = self->shape.rank;
    bool stream = framing_is_stream(framing);
    bool interleaved = array->dataset.interleaves_channels && !framing->shape.count;
    if (!stream && (rank < 2 || interleaved))
        return FAIL(error,
                    ".samples_per_pri: needed, or else input.shape, to cut the %s samples of %s in %s into pulses",
                    shape_text(&self->shape).text, array->name, array->path);
    if (rank == 0 || rank > (stream ? 2 : MOST_UNNAMED_AXES))
        return FAIL(error, ".axes: needed, since %s in %s has shape %s", array->name, array->path,
                    shape_text(&self->shape).text);
    bool is_column = interleaved || rank == 1 || self->shape.length[1] == 1;
    framing->axes = (List){rank, !stream ? pulsed[rank] : is_column ? column : row};
    return OK;
}

static Status name_axes(Layout *self, const Framing *framing, const Array *array, Error *error) {
    const List *axes = &framing->axes;
    if (axes->count != self->shape.rank)
        return FAIL(error, ".axes: names %zu axes, but %s in %s has shape %s", axes->count, array->name, array->path,
                    shape_text(&self->shape).text);
    for (Role role = 0; role < ROLES; role++)
        self->axis_of[role] = ABSENT;
    for (size_t d = 0; d < axes->count; d++) {
        Role role = (Role)axes->items[d];
        if (role == ROLE_FIXED)
            continue;
        if (self->axis_of[role] != ABSENT)
            return FAIL(error, ".axes[%zu]: that axis is named twice", d);
        if (role == ROLE_PULSE && framing_is_stream(framing))
            return FAIL(error, ".axes[%zu]: a stream has no pulse axis: samples_per_pri makes one", d);
        self->axis_of[role] = (int)d;
    }
    return self->axis_of[ROLE_SAMPLE] == ABSENT ? FAIL(error, ".axes: one must be \"sample\"") : OK;
}

static Status fix_axes(Layout *self, const Framing *framing, Error *error) {
    const List *indices = &framing->fixed_at;
    size_t fixed = 0;
    memcpy(self->whole.count, self->shape.length, sizeof self->whole.count);
    for (size_t d = 0; d < self->shape.rank; d++) {
        if (framing->axes.items[d] != ROLE_FIXED)
            continue;
        if (!indices->count && self->shape.length[d] > 1)
            return FAIL(error, ".fixed_at: needed, to choose among the %zu places along axes[%zu]",
                        self->shape.length[d], d);
        self->whole.start[d] = fixed < indices->count ? (size_t)indices->items[fixed] : 0;
        self->whole.count[d] = 1;
        if (self->whole.start[d] >= self->shape.length[d])
            return FAIL(error, ".fixed_at[%zu]: axes[%zu] runs from 0 to %zu", fixed, d, self->shape.length[d] - 1);
        fixed++;
    }
    if (indices->count && indices->count != fixed)
        return FAIL(error, ".fixed_at: expected an index for each of the %zu axes that are \"fixed\"", fixed);
    return OK;
}

double layout_pulse_start(const Layout *layout, size_t pulse) {
    return layout->first_sample + (double)pulse * layout->samples_per_pri;
}

size_t layout_nearest_start(const Layout *layout, size_t pulse) {
    return (size_t)round(layout_pulse_start(layout, pulse));
}

// The pulses of a stream are those whose every sample was recorded.
static void cut_stream(Layout *self, const Framing *framing) {
    size_t length = layout_length(self, ROLE_SAMPLE);
    self->samples_per_pri = framing->samples_per_pri;
    self->first_sample = isnan(framing->start_sample) ? 0 : framing->start_sample;
    self->samples = (size_t)self->samples_per_pri;
    self->record_pulses = (size_t)fmax(0, ((double)length - self->first_sample) / self->samples_per_pri + 2);
    while (self->record_pulses && layout_nearest_start(self, self->record_pulses - 1) + self->samples > length)
        self->record_pulses--;
}

static Status count_transmitters(const Layout *self, Framing *framing, Error *error) {
    size_t along_axis = layout_length(self, ROLE_TRANSMITTER);
    if (self->axis_of[ROLE_TRANSMITTER] != ABSENT && framing->transmitters == UNSET)
        framing->transmitters = along_axis;
    if (self->axis_of[ROLE_TRANSMITTER] != ABSENT && framing->transmitters != along_axis)
        return FAIL(error, ".transmitters: is %zu, but the transmitter axis has %zu", framing->transmitters,
                    along_axis);
    return framing_divide_channels(framing, layout_channels(self), error);
}

static Status cut_records(Layout *self, const Framing *framing, const Array *array, Error *error) {
    self->records = layout_length(self, ROLE_CPI);
    self->record_pulses = layout_length(self, ROLE_PULSE);
    self->samples = layout_length(self, ROLE_SAMPLE);
    if (framing_is_stream(framing))
        cut_stream(self, framing);
    self->pulses = framing->pulses_per_cpi == UNSET ? self->record_pulses : framing->pulses_per_cpi;
    if (!self->pulses)
        return FAIL(error, ".samples_per_pri: the sample axis of %s in %s has %zu samples, which hold no whole pulse%s",
                    array->name, array->path, layout_length(self, ROLE_SAMPLE),
                    self->shape.rank > 1 ? "; if another axis is the stream, give input.axes" : "");
    TRY(framing_step(framing, self->pulses, &self->step, error));
    self->cuts = self->pulses > self->record_pulses ? 0 : (self->record_pulses - self->pulses) / self->step + 1;
    if (framing->strip != STRIP_NONE)
        self->cuts = divide_up(self->record_pulses, self->step);
    if (framing->strip == STRIP_FRAMED)
        self->padding = framing->overlap_pulses / 2;
    return OK;
}

// A gate can make a small CPI of a long stretch of a stream, all of which is read.
static Status check_span(const Layout *self, Error *error) {
    if (!self->cuts || self->samples_per_pri == 0)
        return OK;
    Box box = layout_box(self, 0, 0);
    if (box_size(&box, self->shape.rank) > MAX_BATCH_CELLS)
        return FAIL(error, ".pulses_per_cpi: a CPI of %zu pulses spans %zu samples, more than the limit of %zu",
                    self->pulses, box_size(&box, self->shape.rank), MAX_BATCH_CELLS);
    return OK;
}

Status layout_plan(Framing *framing, const Radar *radar, const Array *array, Layout *layout, Error *error) {
    *layout = (Layout){0};
    TRY(reshape(layout, &framing->shape, array, error));
    if (!framing->axes.count)
        TRY(default_axes(layout, framing, array, error));
    TRY(name_axes(layout, framing, array, error));
    TRY(fix_axes(layout, framing, error));
    TRY(count_transmitters(layout, framing, error));
    TRY(cut_records(layout, framing, array, error));
    TRY(framing_gate(framing, radar, layout->samples, &layout->gate, error));
    return check_span(layout, error);
}

double layout_record_pris(const Layout *layout) {
    return layout->samples_per_pri > 0 ? (double)layout_length(layout, ROLE_SAMPLE) / layout->samples_per_pri
                                       : (double)layout->record_pulses;
}

Burst layout_burst(const Layout *layout, size_t cpi) {
    return layout->in_bursts ? layout->bursts[cpi]
                             : (Burst){cpi / layout->cuts, cpi % layout->cuts * layout->step, layout->pulses};
}

size_t layout_leftover_pulses(const Layout *layout) {
    if (layout->in_bursts) {
        size_t left = layout->records * layout->record_pulses;
        for (size_t b = 0; b < layout->cuts; b++)
            left -= layout->bursts[b].pulses;
        return left;
    }
    size_t used = layout->cuts ? (layout->cuts - 1) * layout->step + layout->pulses : 0;
    return layout->records * (layout->record_pulses - min_size(used, layout->record_pulses));
}

size_t layout_leftover_samples(const Layout *layout) {
    size_t length = layout_length(layout, ROLE_SAMPLE);
    size_t end = min_size(layout_nearest_start(layout, layout->record_pulses), length);
    size_t used = layout->record_pulses ? end - layout_nearest_start(layout, 0) : 0;
    return layout->samples_per_pri > 0 ? layout->records * (length - used) : 0;
}

void layout_narrow(const Layout *layout, Role role, size_t start, size_t count, Box *box) {
    int axis = layout->axis_of[role];
    if (axis == ABSENT)
        return;
    box->start[axis] = start;
    box->count[axis] = count;
}

PulseSpan layout_pulses(const Layout *layout, size_t cpi) {
    size_t start = layout_burst(layout, cpi).first, zeros = layout->padding - min_size(start, layout->padding);
    size_t first = start + zeros - layout->padding;
    return (PulseSpan){first, min_size(layout->pulses - zeros, layout->record_pulses - first), zeros};
}

Box layout_box(const Layout *layout, size_t cpi, size_t margin) {
    Box box = layout->whole;
    PulseSpan span = layout_pulses(layout, cpi);
    size_t first = layout_nearest_start(layout, span.first) + layout->gate.first;
    size_t end = layout_nearest_start(layout, span.first + span.count - 1) + layout->gate.first + layout->gate.count;
    first -= min_size(first, margin);
    end = min_size(end + margin, layout_length(layout, ROLE_SAMPLE));
    layout_narrow(layout, ROLE_CPI, layout_burst(layout, cpi).record, 1, &box);
    layout_narrow(layout, ROLE_PULSE, span.first, span.count, &box);
    layout_narrow(layout, ROLE_SAMPLE, first, end - first, &box);
    return box;
}

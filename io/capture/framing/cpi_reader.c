#include "io/capture/framing/cpi_reader.h"

#include "pipeline/base/numeric.h"

Status staging_reserve(Staging *staging, size_t bytes, Error *error) {
    if (bytes <= staging->bytes)
        return OK;
    pool_release(&staging->pool);
    staging->data = pool_alloc(&staging->pool, bytes, 1, error);
    staging->bytes = staging->data ? bytes : 0;
    return staging->data ? OK : FAILED;
}

static size_t row_samples(const CpiRequest *request) {
    return request->layout->gate.count + 2 * request->margin;
}

RowExtent cpi_row_extent(const CpiRequest *request, size_t pulse) {
    const Layout *layout = request->layout;
    PulseSpan span = layout_pulses(layout, request->cpi);
    if (pulse < span.zeros_before || pulse >= span.zeros_before + span.count)
        return (RowExtent){0};
    size_t in_record = span.first + pulse - span.zeros_before;
    size_t gated = layout_nearest_start(layout, in_record) + layout->gate.first;
    return (RowExtent){in_record, (long)gated - (long)request->margin,
                       request->margin - min_size(request->margin, gated),
                       min_size(row_samples(request), layout_length(layout, ROLE_SAMPLE) + request->margin - gated)};
}

// Rows of `width` elements, for one pulse after another and then one channel after another.
static Slice slice_of_rows(const CpiRequest *request, size_t width, void *rows) {
    const Layout *layout = request->layout;
    size_t size = element_size(request->array->element);
    size_t strides[ROLES] = {
        [ROLE_CHANNEL] = layout->pulses * width * size, [ROLE_PULSE] = width * size, [ROLE_SAMPLE] = size};
    strides[ROLE_TRANSMITTER] = layout_length(layout, ROLE_CHANNEL) * strides[ROLE_CHANNEL];
    Slice slice = {layout_box(layout, request->cpi, request->margin), rows, .peak = request->peak};
    slice.data += layout_pulses(layout, request->cpi).zeros_before * strides[ROLE_PULSE];
    for (Role role = 0; role < ROLES; role++)
        if (layout->axis_of[role] != ABSENT)
            slice.stride[layout->axis_of[role]] = strides[role];
    return slice;
}

// A stream has no pulse axis. Each pulse is a slice of its own, unless it simply carries on from the one before.
static Status list_pulses(const CpiRequest *request, Slice all, Vector *slices, Pool *pool, Error *error) {
    int axis = request->layout->axis_of[ROLE_SAMPLE];
    size_t size = all.stride[axis];
    Slice *last = NULL;
    PulseSpan span = layout_pulses(request->layout, request->cpi);
    for (size_t pulse = 0; pulse < span.count; pulse++) {
        RowExtent extent = cpi_row_extent(request, span.zeros_before + pulse);
        Slice slice = all;
        slice.box.start[axis] = (size_t)(extent.start + (long)extent.first);
        slice.box.count[axis] = extent.end - extent.first;
        slice.data += (pulse * row_samples(request) + extent.first) * size;
        if (last && last->box.start[axis] + last->box.count[axis] == slice.box.start[axis] &&
            last->data + last->box.count[axis] * size == slice.data) {
            last->box.count[axis] += slice.box.count[axis];
            continue;
        }
        TRY(vector_append(slices, &slice, 1, sizeof slice, pool, error));
        last = (Slice *)slices->items + slices->count - 1;
    }
    return OK;
}

// How many of the channels from the one at `first` are a box of the array: whole transmitters, or neighbouring
// receivers of one.
static size_t channels_in_box(Numbering channels, size_t first, size_t receivers) {
    size_t number = (size_t)numbering_number(channels, first), count = 1;
    while (first + count < channels.count && (size_t)numbering_number(channels, first + count) == number + count)
        count++;
    return number % receivers == 0 && count > receivers ? count - count % receivers
                                                        : min_size(count, receivers - number % receivers);
}

static Status list_slices(const CpiRequest *request, void *rows, Vector *slices, Pool *pool, Error *error) {
    Numbering channels = request->channels;
    const Layout *layout = request->layout;
    size_t receivers = layout_length(layout, ROLE_CHANNEL);
    size_t map_bytes = layout->pulses * row_samples(request) * element_size(request->array->element);
    for (size_t first = 0, count; first < channels.count; first += count) {
        size_t number = (size_t)numbering_number(channels, first);
        Slice slice = slice_of_rows(request, row_samples(request), (char *)rows + first * map_bytes);
        count = channels_in_box(channels, first, receivers);
        layout_narrow(layout, ROLE_TRANSMITTER, number / receivers, divide_up(count, receivers), &slice.box);
        layout_narrow(layout, ROLE_CHANNEL, number % receivers, min_size(count, receivers), &slice.box);
        TRY(request->layout->samples_per_pri > 0 ? list_pulses(request, slice, slices, pool, error)
                                                 : vector_append(slices, &slice, 1, sizeof slice, pool, error));
    }
    return OK;
}

Status cpi_read(const CpiRequest *requests, size_t count, void *rows, Error *error) {
    SCOPED Pool scratch = {0};
    Vector slices = {0};
    const Layout *layout = requests->layout;
    size_t bytes =
        requests->channels.count * layout->pulses * row_samples(requests) * element_size(requests->array->element);
    for (size_t r = 0; r < count; r++)
        TRY(list_slices(&requests[r], (char *)rows + r * bytes, &slices, &scratch, error));
    return array_read_slices(requests->array, &layout->shape, slices.items, slices.count, error);
}

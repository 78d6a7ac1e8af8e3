#include "io/cpi_reader.h"

#include "pipeline/numeric.h"

#include <string.h>

// Where samples are not adjacent in the file, all rows take this many before any takes more. Each cache line is then
// still there when the next row wants it.
enum { STRIP_SAMPLES = 64 };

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
    size_t gated =
        layout_nearest_start(layout, request->cpi % layout->cuts * layout->step + pulse) + layout->gate.first;
    return (RowExtent){(long)gated - (long)request->margin, request->margin - min_size(request->margin, gated),
                       min_size(row_samples(request), layout_length(layout, ROLE_SAMPLE) + request->margin - gated)};
}

// In elements of a box that has been read. It is 0 for an axis that has only one place there.
static size_t stride_of(const Layout *layout, const Box *box, Role role) {
    int axis = layout->axis_of[role];
    size_t stride = axis != ABSENT && box->count[axis] > 1;
    for (size_t d = (size_t)axis + 1; d < layout->shape.rank; d++)
        stride *= box->count[d];
    return stride;
}

static bool is_outside(const Layout *layout, const Box *box, Role outer, Role inner) {
    return !stride_of(layout, box, outer) || stride_of(layout, box, outer) > stride_of(layout, box, inner);
}

static bool channels_outermost(const Layout *layout, const Box *box) {
    return is_outside(layout, box, ROLE_CHANNEL, ROLE_PULSE) && is_outside(layout, box, ROLE_CHANNEL, ROLE_SAMPLE);
}

static bool box_is_rows(const CpiRequest *request, const Box *box, size_t channels) {
    const Layout *layout = request->layout;
    return !request->margin && box_size(box, layout->shape.rank) == channels * layout->pulses * layout->gate.count &&
           channels_outermost(layout, box) && is_outside(layout, box, ROLE_PULSE, ROLE_SAMPLE);
}

static inline void copy_strided(char *out, const char *in, size_t count, size_t stride, size_t size) {
    for (size_t n = 0; n < count; n++)
        memcpy(out + n * size, in + n * stride * size, size);
}

// With a constant size, each copy is one move.
static void copy_samples(char *out, const char *in, size_t count, size_t stride, size_t size) {
    if (stride <= 1)
        memcpy(out, in, count * size);
    else if (size == 8)
        copy_strided(out, in, count, stride, 8);
    else if (size == 4)
        copy_strided(out, in, count, stride, 4);
    else
        copy_strided(out, in, count, stride, size);
}

static void gather(const CpiRequest *request, const Box *box, size_t first_channel, size_t channels, const char *in,
                   char *out) {
    const Layout *layout = request->layout;
    size_t channel_stride = stride_of(layout, box, ROLE_CHANNEL), pulse_stride = stride_of(layout, box, ROLE_PULSE);
    size_t sample_stride = stride_of(layout, box, ROLE_SAMPLE), size = element_size(request->array->element);
    size_t width = row_samples(request), strip = sample_stride > 1 ? STRIP_SAMPLES : width;
    long box_start = (long)box->start[layout->axis_of[ROLE_SAMPLE]];
#pragma omp parallel for collapse(2)
    for (size_t from = 0; from < width; from += strip) {
        for (size_t row = 0; row < channels * layout->pulses; row++) {
            size_t pulse = row % layout->pulses;
            size_t channel = (size_t)(numbering_number(request->channels, first_channel + row / layout->pulses) -
                                      numbering_number(request->channels, first_channel));
            RowExtent extent = cpi_row_extent(request, pulse);
            size_t first = max_size(from, extent.first), end = min_size(from + strip, extent.end);
            size_t place = channel * channel_stride + pulse * pulse_stride +
                           (size_t)(extent.start + (long)first - box_start) * sample_stride;
            if (first < end)
                copy_samples(out + (row * width + first) * size, in + place * size, end - first, sample_stride, size);
        }
    }
}

static Status read_channels(const CpiRequest *request, Box box, size_t first, size_t count, Staging *staging,
                            char *rows, Error *error) {
    const Layout *layout = request->layout;
    int axis = layout->axis_of[ROLE_CHANNEL];
    if (axis != ABSENT) {
        box.start[axis] = (size_t)numbering_number(request->channels, first);
        box.count[axis] = (size_t)numbering_number(request->channels, first + count - 1) + 1 - box.start[axis];
    }
    if (box_is_rows(request, &box, count))
        return array_read_reshaped(request->array, &layout->shape, &box, rows, error);
    TRY(staging_reserve(staging, box_size(&box, layout->shape.rank) * element_size(request->array->element), error));
    TRY(array_read_reshaped(request->array, &layout->shape, &box, staging->data, error));
    gather(request, &box, first, count, staging->data, rows);
    return OK;
}

// Channels that lie apart in the file are read apart. Interleaved ones are read at once, with those between them.
Status cpi_read(const CpiRequest *request, Staging *staging, void *rows, Error *error) {
    Numbering channels = request->channels;
    Box box = layout_box(request->layout, request->cpi, request->margin);
    size_t map_bytes = request->layout->pulses * row_samples(request) * element_size(request->array->element);
    bool apart = channels_outermost(request->layout, &box);
    for (size_t first = 0, end = 1; first < channels.count; first = end++) {
        while (end < channels.count &&
               (!apart || numbering_number(channels, end) == numbering_number(channels, end - 1) + 1))
            end++;
        TRY(read_channels(request, box, first, end - first, staging, (char *)rows + first * map_bytes, error));
    }
    return OK;
}

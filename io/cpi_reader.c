#include "io/cpi_reader.h"

#include <string.h>

static size_t stride_of(const Layout *layout, const Box *box, Role role) {
    size_t stride = 1;
    for (size_t d = (size_t)layout->axis_of[role] + 1; d < layout->shape.rank; d++)
        stride *= box->count[d];
    return stride;
}

static bool in_our_order(const Layout *layout) {
    int last = ABSENT;
    for (Role role = ROLE_CHANNEL; role < ROLES; role++) {
        if (layout_length(layout, role) == 1)
            continue;
        if (layout->axis_of[role] < last)
            return false;
        last = layout->axis_of[role];
    }
    return true;
}

static void reorder(const CpiReader *self, const Layout *layout, const Box *box, size_t pulses, char *out) {
    const Cube *cube = self->cube;
    size_t size = element_size(cube->element), sample_stride = size * stride_of(layout, box, ROLE_SAMPLE);
    size_t channel_stride = size * stride_of(layout, box, ROLE_CHANNEL),
           pulse_stride = size * stride_of(layout, box, ROLE_PULSE);
#pragma omp parallel for
    for (size_t row = 0; row < cube->channels * pulses; row++) {
        const char *in = self->staging + row / pulses * channel_stride + row % pulses * pulse_stride;
        for (size_t n = 0; n < cube->columns.length; n++)
            memcpy(out + (row * cube->columns.length + n) * size, in + n * sample_stride, size);
    }
}

static Status read_recorded(CpiReader *reader, const Layout *layout, Array *array, size_t cpi, void *data,
                            Error *error) {
    Box box = layout_box(layout, cpi);
    if (in_our_order(layout))
        return array_read_reshaped(array, &layout->shape, &box, data, error);
    if (!reader->staging)
        TRY(NEW(reader->staging, reader->staging_bytes = cube_bytes(reader->cube), reader->pool, error));
    TRY(array_read_reshaped(array, &layout->shape, &box, reader->staging, error));
    reorder(reader, layout, &box, layout_pulses(layout, cpi).count, data);
    return OK;
}

static void write_zeros(const Cube *cube, const Layout *layout, size_t pulses, char *out) {
    size_t part = element_size(cube->element) / 2, bytes = 2 * part * pulses * cube->columns.length;
    memset(out, 0, bytes);
    for (size_t top = part - 1; layout->offset_binary && top < bytes; top += part)
        out[top] = INT8_MIN;
}

// Moves each channel's recorded pulses to their place among the padding.
static void pad(const Cube *cube, const Layout *layout, PulseSpan span, char *data) {
    size_t pulse_bytes = cube->columns.length * element_size(cube->element), end = span.zeros_before + span.count;
    for (size_t channel = cube->channels; channel-- > 0;) {
        char *map = data + channel * layout->pulses * pulse_bytes;
        memmove(map + span.zeros_before * pulse_bytes, data + channel * span.count * pulse_bytes,
                span.count * pulse_bytes);
        write_zeros(cube, layout, span.zeros_before, map);
        write_zeros(cube, layout, layout->pulses - end, map + end * pulse_bytes);
    }
}

Status cpi_read(CpiReader *reader, const Layout *layout, Array *array, size_t cpi, void *data, Error *error) {
    PulseSpan span = layout_pulses(layout, cpi);
    TRY(read_recorded(reader, layout, array, cpi, data, error));
    if (span.count < layout->pulses)
        pad(reader->cube, layout, span, data);
    return OK;
}

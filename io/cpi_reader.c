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

static void reorder(const CpiReader *self, const Layout *layout, const Box *box, char *out) {
    const Cube *cube = self->cube;
    size_t size = element_size(cube->element), sample_stride = size * stride_of(layout, box, ROLE_SAMPLE);
    size_t channel_stride = size * stride_of(layout, box, ROLE_CHANNEL),
           pulse_stride = size * stride_of(layout, box, ROLE_PULSE);
#pragma omp parallel for
    for (size_t row = 0; row < cube->channels * cube->rows.length; row++) {
        const char *in =
            self->staging + row / cube->rows.length * channel_stride + row % cube->rows.length * pulse_stride;
        for (size_t n = 0; n < cube->columns.length; n++)
            memcpy(out + (row * cube->columns.length + n) * size, in + n * sample_stride, size);
    }
}

Status cpi_read(CpiReader *reader, const Layout *layout, Array *array, size_t cpi, void *data, Error *error) {
    Box box = layout_box(layout, cpi);
    if (in_our_order(layout))
        return array_read_reshaped(array, &layout->shape, &box, data, error);
    if (!reader->staging)
        TRY(NEW(reader->staging, reader->staging_bytes = cube_bytes(reader->cube), reader->pool, error));
    TRY(array_read_reshaped(array, &layout->shape, &box, reader->staging, error));
    reorder(reader, layout, &box, data);
    return OK;
}

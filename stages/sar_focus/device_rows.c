#include "stages/sar_focus/device_rows.h"

static FixedQuadratic fixed_quadratic(Quadratic phase) {
    return (FixedQuadratic){fixed_turns(phase.a), fixed_turns(phase.b), fixed_turns(phase.c)};
}

Status device_rows_create(const Setup *setup, size_t inner, DeviceRows *self, Error *error) {
    SCOPED Pool scratch = {0};
    const SarFocus *focus = setup->stages->settings;
    const Cube *in = &setup->stages->in[0]->cube;
    RangeBlocks blocks = focus->blocks;
    size_t size = focus->fft_size;
    SarRow *rows;
    if (setup->cpis * in->channels * size * blocks.count * blocks.size > MAX_BATCH_CELLS)
        return FAIL(error, "the spectra of %zu CPIs are too large for one batch; give a smaller --batch", setup->cpis);
    TRY(NEW(rows, size, &scratch, error));
    for (size_t r = 0; r < size; r++) {
        const DopplerRow *row = &focus->rows[r / inner + r % inner * (size / inner)];
        rows[r] = (SarRow){fixed_quadratic(row->scaling), fixed_quadratic(row->compression),
                           fixed_quadratic(row->focusing), (int)row->shift, (float)row->gain};
    }
    self->shape = (SarShape){(unsigned)size,        (unsigned)in->columns.length, (unsigned)blocks.size,
                             (unsigned)blocks.step, (unsigned)blocks.lead,        (unsigned)blocks.count};
    TRY(device_buffer(setup->device, size * sizeof *rows, rows, setup->pool, &self->rows, error));
    return device_buffer(setup->device, blocks.size * sizeof(float), focus->range_weights, setup->pool,
                         &self->range_weights, error);
}

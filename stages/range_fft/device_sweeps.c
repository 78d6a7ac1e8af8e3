#include "stages/range_fft/device_sweeps.h"

// A kernel's argument needs a buffer even where there is no table.
static Status upload_bins(const float complex *table, size_t bins, const Setup *setup, cl_mem *buffer, Error *error) {
    return device_buffer(setup->device, (table ? bins : 1) * sizeof *table, table, setup->pool, buffer, error);
}

Status sweep_tables_upload(const Stage *stage, const Setup *setup, SweepTables *tables, Error *error) {
    const RangeFft *range = stage->settings;
    size_t samples = stage->in[0]->cube.columns.length;
    TRY(device_buffer(setup->device, samples * sizeof(float), range->weights, setup->pool, &tables->window, error));
    TRY(upload_bins(range->leakage, range->bins, setup, &tables->leakage, error));
    return upload_bins(range->alignment, range->bins, setup, &tables->alignment, error);
}

bool sweep_batch_next(const Stage *stage, const Job *job, SweepBatch *batch) {
    const RangeFft *range = stage->settings;
    const Cube *cube = &stage->in[0]->cube;
    size_t per_cpi = sweeps_per_cpi(stage), first = batch->end / per_cpi, end = first;
    unsigned starts = 0;
    for (; end < job->cpis; end++) {
        unsigned falls = range_fft_starts_falling(stage, job->cpi[end].number), bit = end % FALLING_BITS;
        if (end >= first + FALLING_BITS && (starts >> bit & 1) != falls)
            break;
        starts |= falls << bit;
    }
    *batch = (SweepBatch){.first = batch->end,
                          .end = (unsigned)(end * per_cpi),
                          .pulses = (unsigned)cube->rows.length,
                          .per_cpi = (unsigned)per_cpi,
                          .falling_starts = starts,
                          .alternates = range->alternates,
                          .samples = (unsigned)cube->columns.length,
                          .bins = (unsigned)range->bins,
                          .remove_mean = range->leakage != NULL};
    return first < end;
}

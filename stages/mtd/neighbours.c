#include "stages/mtd/mtd.h"
#include "stages/mti/mti.h"
#include "stages/square_law/square_law.h"

const Stage *mtd_among(const Stage *stages) {
    return stages->type == &mti_stage ? stages + 1 : stages;
}

const Mti *mti_among(const Stage *stages) {
    static float one = 1;
    static const Mti none = {.weight_count = 1, .weights = &one};
    return stages->type == &mti_stage ? stages->settings : &none;
}

Status mtd_takes_neighbours(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not) {
    (void)count;
    (void)limits;
    if (((const Mtd *)mtd_among(stages)->settings)->bank)
        return FAIL(why_not, "a filter bank runs as a tiled matrix product instead of an FFT");
    if (stages->type == &mti_stage && ((const Mti *)stages->settings)->remove_mean)
        return FAIL(why_not, "mean removal takes a pass of its own");
    return OK;
}

Status doppler_filter_prepare(const Setup *setup, DopplerFilter *filter, Error *error) {
    const Mti *mti = mti_among(setup->stages);
    const Mtd *mtd = filter->mtd = mtd_among(setup->stages)->settings;
    filter->weight_count = mti->weight_count;
    filter->square = setup->stages[setup->stage_count - 1].type == &square_law_stage;
    TRY(device_buffer(setup->device, mti->weight_count * sizeof(float), mti->weights, setup->pool, &filter->weights,
                      error));
    return device_buffer(setup->device, mtd->fft_size * sizeof(float), mtd->weights, setup->pool, &filter->window,
                         error);
}

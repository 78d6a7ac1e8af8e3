#include "io/capture/framing/framer.h"

#include "pipeline/base/numeric.h"

#include <string.h>

struct Framer {
    Source *source;
    Unpacker unpacker;
    Framing framing;
    Radar radar;
    Pool pool;
    Tuning tuning; // designed at the first read, when the planner has accepted the CPI's size
    Staging stored, unpacked;
};

static void release_staging(void *thing) {
    Framer *self = thing;
    pool_release(&self->pool);
    pool_release(&self->stored.pool);
    pool_release(&self->unpacked.pool);
}

Status framer_create(const Framing *framing, const Radar *radar, Unpacker unpacker, Source *source, Pool *pool,
                     Framer **framer, Error *error) {
    TRY(NEW(*framer, 1, pool, error));
    **framer = (Framer){source, unpacker, *framing, *radar};
    return pool_hold(pool, *framer, release_staging, error);
}

// Unless the stored code for zero is all zero bits, this follows unpacking.
static void zero_beyond_array(const CpiRequest *request, Element element, void *rows) {
    size_t pulses = request->layout->pulses, size = element_size(element);
    size_t width = request->layout->gate.count + 2 * request->margin;
    for (size_t row = 0; row < request->channels.count * pulses; row++) {
        RowExtent extent = cpi_row_extent(request, row % pulses);
        char *start = (char *)rows + row * width * size;
        memset(start, 0, extent.first * size);
        memset(start + extent.end * size, 0, (width - extent.end) * size);
    }
}

static Examiner examiner_of(Framer *self, Unpacker unpacker, double scale) {
    Source *source = self->source;
    return (Examiner){&source_whole(source)->findings,
                      &self->radar,
                      source->cube.element,
                      unpacker,
                      source->channels,
                      scale,
                      fmod(self->framing.samples_per_pri, 1) > 0,
                      source->cube.real_samples};
}

// The recorded part of the rows that were read for a request.
static SampleBlock recorded_block(const Examiner *examiner, const Source *source, size_t index,
                                  const CpiRequest *request, char *rows) {
    PulseSpan span = layout_pulses(request->layout, request->cpi);
    size_t width = request->layout->gate.count + 2 * request->margin;
    SampleBlock block =
        block_of_cpi(examiner, source, index,
                     rows + (span.zeros_before * width + request->margin) * element_size(examiner->element));
    block.pulses = span.count;
    block.pulse_stride = width;
    block.channel_stride = request->layout->pulses * width;
    block.first_pulse = span.zeros_before;
    block.first_sample = request->layout->gate.first;
    block.shared_pulses -= min_size(block.shared_pulses, span.zeros_before);
    block.has_known_gaps = request->array->dataset.gaps.places.count > 0;
    block.margin = request->margin;
    return block;
}

static Status read_tuned(Framer *self, size_t index, CpiRequest request, double record_pri, void *data, Error *error) {
    const Cube *cube = &self->source->cube;
    if (!self->tuning.ramp)
        TRY(tuning_design(&self->framing, &self->radar, cube->columns.length, &self->pool, &self->tuning, error));
    request.margin = self->tuning.margin;
    size_t width = cube->columns.length + 2 * request.margin, count = cube->channels * cube->rows.length * width;
    TRY(staging_reserve(&self->stored, count * element_size(request.array->element), error));
    if (request.margin)
        TRY(staging_reserve(&self->unpacked, count * sizeof(float complex), error));
    float complex *rows = request.margin ? self->unpacked.data : data;
    TRY(cpi_read(&request, 1, self->stored.data, error));
    TRY(self->unpacker.run(self->unpacker.context, request.array->element, self->stored.data, count, rows, error));
    zero_beyond_array(&request, ELEMENT_COMPLEX64, rows);
    Examiner examiner = examiner_of(self, (Unpacker){0}, self->tuning.scale);
    SampleBlock block = recorded_block(&examiner, self->source, index, &request, (char *)rows);
    block.peak = peak_of_floats((const float *)rows, 2 * count);
    TRY(health_examine(&block, 1, error));
    tuning_apply(&self->tuning, &request, record_pri, rows, data);
    return OK;
}

static CpiRequest request_for(const Source *source, size_t index, const Layout *layout, Array *array) {
    int cpi = numbering_number(source->cpis, index);
    return (CpiRequest){layout, array, (size_t)(cpi - cube_cpi_run(&source->cube, cpi)->first_cpi), source->channels};
}

static Status read_as_stored(Framer *self, size_t first, size_t count, const Layout *layout, Array *array, char *data,
                             Error *error) {
    SCOPED Pool scratch = {0};
    Source *source = self->source;
    Examiner examiner = examiner_of(self, self->unpacker, 1);
    CpiRequest *requests;
    SampleBlock *blocks;
    TRY(NEW(requests, count, &scratch, error));
    TRY(NEW(blocks, count, &scratch, error));
    for (size_t c = 0; c < count; c++) {
        requests[c] = request_for(source, first + c, layout, array);
        blocks[c] = recorded_block(&examiner, source, first + c, &requests[c], data + c * cube_bytes(&source->cube));
        requests[c].peak = &blocks[c].peak; // the reader sees the samples while they are in cache
        if (layout_pulses(layout, requests[c].cpi).count < layout->pulses)
            zero_beyond_array(&requests[c], array->element, data + c * cube_bytes(&source->cube));
    }
    TRY(cpi_read(requests, count, data, error));
    return health_examine(blocks, count, error);
}

Status framer_read(Framer *framer, size_t first, size_t count, const Layout *layout, Array *array, void *data,
                   Error *error) {
    Source *source = framer->source;
    if (!framing_tunes(&framer->framing))
        return read_as_stored(framer, first, count, layout, array, data, error);
    for (size_t c = 0; c < count; c++) {
        CpiRequest request = request_for(source, first + c, layout, array);
        const CpiRun *run = cube_cpi_run(&source->cube, numbering_number(source->cpis, first + c));
        size_t record = layout_burst(layout, request.cpi).record;
        TRY(read_tuned(framer, first + c, request, run->first_pulse + (double)record * run->record_pulses,
                       (char *)data + c * cube_bytes(&source->cube), error));
    }
    return OK;
}

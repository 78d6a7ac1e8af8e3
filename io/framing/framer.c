#include "io/framing/framer.h"

#include "io/framing/screening.h"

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
    screen_cpi(self->source, index, &request, self->tuning.scale, rows);
    tuning_apply(&self->tuning, &request, record_pri, rows, data);
    return OK;
}

static CpiRequest request_for(const Source *source, size_t index, const Layout *layout, Array *array) {
    int cpi = numbering_number(source->cpis, index);
    return (CpiRequest){layout, array, (size_t)(cpi - cube_cpi_run(&source->cube, cpi)->first_cpi), source->channels};
}

static Status read_as_stored(Source *source, size_t first, size_t count, const Layout *layout, Array *array, char *data,
                             Error *error) {
    SCOPED Pool scratch = {0};
    CpiRequest *requests;
    float *peaks;
    TRY(NEW(requests, count, &scratch, error));
    TRY(NEW(peaks, count, &scratch, error));
    for (size_t c = 0; c < count; c++) {
        requests[c] = request_for(source, first + c, layout, array);
        requests[c].peak = &peaks[c];
        if (layout_pulses(layout, requests[c].cpi).count < layout->pulses)
            zero_beyond_array(&requests[c], array->element, data + c * cube_bytes(&source->cube));
    }
    TRY(cpi_read(requests, count, data, error));
    for (size_t c = 0; c < count; c++)
        screen_cpi(source, first + c, &requests[c], 1, data + c * cube_bytes(&source->cube));
    return OK;
}

Status framer_read(Framer *framer, size_t first, size_t count, const Layout *layout, Array *array, void *data,
                   Error *error) {
    Source *source = framer->source;
    if (!framing_tunes(&framer->framing))
        return read_as_stored(source, first, count, layout, array, data, error);
    for (size_t c = 0; c < count; c++) {
        CpiRequest request = request_for(source, first + c, layout, array);
        const CpiRun *run = cube_cpi_run(&source->cube, numbering_number(source->cpis, first + c));
        size_t record = request.cpi / layout->cuts;
        TRY(read_tuned(framer, first + c, request, run->first_pulse + (double)record * run->record_pulses,
                       (char *)data + c * cube_bytes(&source->cube), error));
    }
    return OK;
}

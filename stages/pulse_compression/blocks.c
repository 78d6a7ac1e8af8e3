#include "pipeline/base/host_fft.h"
#include "stages/pulse_compression/pulse_compression.h"

#include <string.h>

// Smaller blocks cost more in overhead than they save.
enum { SMALLEST_BLOCK = 1024 };

// Blocks start on whole cache lines of a row. Straddling them costs a GPU a sixth more time.
enum { LINE_SAMPLES = 16 };

Blocks blocks_choose(const Stage *stage, size_t largest, size_t most_parts) {
    const PulseCompression *self = stage->settings;
    size_t columns = stage->out[0]->cube.columns.length;
    size_t whole_row = max_size(power_of_two(columns + self->length - 1), SMALLEST_BLOCK);
    Blocks best = {0};
    double least_cost = INFINITY;
    for (size_t parts = 1; parts <= most_parts; parts++) {
        size_t taps = divide_up(self->length, parts);
        for (size_t size = max_size(power_of_two(taps), SMALLEST_BLOCK); size <= min_size(largest, whole_row);
             size *= 2) {
            size_t step = size - taps + 1, count = divide_up(columns, step), aligned = step - step % LINE_SAMPLES;
            step = aligned * count >= columns ? aligned : step;
            double cost = (double)(count * (parts + 1) * size) * log2((double)size);
            if (cost < least_cost) {
                least_cost = cost;
                best = (Blocks){size, step, count, parts};
            }
        }
    }
    return best;
}

Status blocks_spectrum(const Stage *stage, Blocks blocks, Pool *pool, float complex **spectrum, Error *error) {
    const PulseCompression *self = stage->settings;
    size_t taps = blocks.size - blocks.step + 1;
    TRY(NEW(*spectrum, blocks.parts * blocks.size, pool, error));
    for (size_t first = 0; first < self->length; first += taps) {
        SCOPED Pool scratch = {0};
        double complex *padded;
        float complex *part;
        TRY(NEW(padded, blocks.size, &scratch, error));
        memcpy(padded, self->filter + first, min_size(taps, self->length - first) * sizeof *padded);
        TRY(correlation_spectrum(padded, blocks.size, &scratch, &part, error));
        memcpy(*spectrum + first / taps * blocks.size, part, blocks.size * sizeof *part);
    }
    return OK;
}

Status blocks_upload_spectrum(const Setup *setup, Blocks blocks, cl_mem *spectrum, Error *error) {
    SCOPED Pool scratch = {0};
    float complex *factors;
    TRY(blocks_spectrum(setup->stages, blocks, &scratch, &factors, error));
    return device_buffer(setup->device, blocks.parts * blocks.size * sizeof *factors, factors, setup->pool, spectrum,
                         error);
}

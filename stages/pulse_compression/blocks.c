#include "pipeline/host_fft.h"
#include "stages/pulse_compression/pulse_compression.h"

#include <string.h>

// Smaller blocks cost more in overhead than they save.
enum { SMALLEST_BLOCK = 1024 };

Blocks blocks_choose(const Stage *stage, size_t largest) {
    const PulseCompression *self = stage->settings;
    size_t samples = stage->in[0]->cube.columns.length;
    size_t whole_row = max_size(power_of_two(samples + self->length - 1), SMALLEST_BLOCK);
    Blocks best = {0};
    double least_cost = INFINITY;
    for (size_t size = max_size(power_of_two(self->length), SMALLEST_BLOCK); size <= min_size(largest, whole_row);
         size *= 2) {
        size_t step = size - self->length + 1, count = divide_up(samples, step);
        double cost = (double)(count * size) * log2((double)size);
        if (cost < least_cost) {
            least_cost = cost;
            best = (Blocks){size, step, count};
        }
    }
    return best;
}

Status blocks_spectrum(const Stage *stage, Blocks blocks, Pool *pool, float complex **spectrum, Error *error) {
    const PulseCompression *self = stage->settings;
    SCOPED Pool scratch = {0};
    double complex *padded;
    TRY(NEW(padded, blocks.size, &scratch, error));
    memcpy(padded, self->filter, self->length * sizeof *padded);
    return correlation_spectrum(padded, blocks.size, pool, spectrum, error);
}

Status blocks_upload_spectrum(const Setup *setup, Blocks blocks, cl_mem *spectrum, Error *error) {
    SCOPED Pool scratch = {0};
    float complex *factors;
    TRY(blocks_spectrum(setup->stages, blocks, &scratch, &factors, error));
    return device_buffer(setup->device, blocks.size * sizeof *factors, factors, setup->pool, spectrum, error);
}

#include "stages/mtd/mtd.h"

#include <string.h>

// Columns at a time: few enough that their pulses stay in the cache while every filter passes over them.
enum { BLOCK = 64 };

WIDE_VECTORS static void filter_block(const Mtd *mtd, const float complex *in, float complex *out, size_t columns,
                                      size_t width) {
    for (size_t row = 0; row < mtd->fft_size; row++) {
        const float complex *filter = mtd->bank + row * mtd->pulses;
        float complex sums[BLOCK] = {0};
        for (size_t p = 0; p < mtd->pulses; p++)
            for (size_t c = 0; c < width; c++)
                sums[c] += filter[p] * in[p * columns + c];
        memcpy(out + row * columns, sums, width * sizeof *sums);
    }
}

static Status run(void *state, const Job *job, Error *error) {
    (void)state, (void)error;
    const Cube *from = &job->stage->in[0]->cube, *to = &job->stage->out[0]->cube;
    const float complex *in = job->in[0].host;
    float complex *out = job->out[0].host;
    size_t columns = to->columns.length;
#pragma omp parallel for collapse(2)
    for (size_t map = 0; map < job->cpis * to->channels; map++)
        for (size_t first = 0; first < columns; first += BLOCK)
            filter_block(job->stage->settings, in + map * cube_map_cells(from) + first,
                         out + map * cube_map_cells(to) + first, columns, min_size(BLOCK, columns - first));
    return OK;
}

const Implementation bank_cpu = {.method = "matrix product", .run = run};

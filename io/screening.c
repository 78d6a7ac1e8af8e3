#include "io/screening.h"

#include "pipeline/numeric.h"

#include <stdio.h>

// One NaN would spread through every FFT that meets it, and differently on each path.
void screen_cpi(Source *source, int cpi, void *data) {
    const Cube *cube = &source->cube;
    float *parts = data;
    size_t cells = cube_cells(cube);
    int any = 0;
    if (cube->element != ELEMENT_COMPLEX64)
        return;
#pragma omp parallel for reduction(| : any)
    for (size_t i = 0; i < 2 * cells; i++)
        any |= !(fabsf(parts[i]) < INFINITY);
    for (size_t cell = 0; any && cell < cells; cell++) {
        if (isfinite(parts[2 * cell]) && isfinite(parts[2 * cell + 1]))
            continue;
        parts[2 * cell] = parts[2 * cell + 1] = 0;
        if (source->non_finite_samples++ == 0)
            snprintf(source->first_non_finite, sizeof source->first_non_finite,
                     "CPI %d, channel %zu, pulse %zu, sample %zu", cpi, cell / cube_map_cells(cube),
                     cell / cube->columns.length % cube->rows.length, cell % cube->columns.length);
    }
}

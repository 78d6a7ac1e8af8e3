#include "tests/unit/oracle.h"

#include "stages/mtd/mtd.h"
#include "stages/mti/mti.h"
#include "stages/pulse_compression/pulse_compression.h"
#include "stages/square_law/square_law.h"
#include "tests/unit/support.h"

#include <string.h>

static double *weights_of(Window window, size_t length) {
    double *weights;
    MUST(window_design(&window, length, &pool, &weights, &error));
    return weights;
}

// Each of these turns one map x into one map y.

static void compress(const Stage *stage, const double complex *x, double complex *y) {
    const Radar *radar = stage->radar;
    const Cube *cube = &stage->in[0]->cube;
    size_t length = (size_t)(radar->pulse_width_s * radar->sample_rate_hz + 0.5), columns = cube->columns.length;
    double *w = weights_of(((const PulseCompression *)stage->settings)->window, length);
    double rate = (radar->sweep == SWEEP_UP ? 1 : -1) * radar->bandwidth_hz / radar->pulse_width_s;
    for (size_t n = 0; n < length; n++) {
        double t = ((double)n - (double)(length - 1) / 2) / radar->sample_rate_hz;
        double complex h = w[n] * cexp(I * M_PI * rate * t * t);
        for (size_t row = 0; row < cube->rows.length; row++)
            for (size_t m = 0; m + n < columns; m++)
                y[row * columns + m] += x[row * columns + m + n] * conj(h);
    }
}

static void cancel(const Stage *stage, const double complex *x, double complex *y) {
    const Mti *mti = stage->settings;
    size_t columns = stage->in[0]->cube.columns.length, cells = cube_map_cells(&stage->in[0]->cube);
    size_t outputs = cube_map_cells(&stage->out[0]->cube);
    if (mti->taps.count) {
        for (size_t k = 0; k < mti->taps.count; k++)
            for (size_t i = 0; i < outputs; i++)
                y[i] += mti->taps.items[k] * x[i + (mti->taps.count - 1 - k) * columns];
        return;
    }
    double complex *difference = memcpy(allocate(cells, sizeof *x), x, cells * sizeof *x);
    for (size_t order = 1; order < mti->pulses; order++)
        for (size_t i = 0; i + order * columns < cells; i++)
            difference[i] = difference[i + columns] - difference[i];
    memcpy(y, difference, outputs * sizeof *y);
}

static void filter_doppler(const Stage *stage, const double complex *x, double complex *y) {
    const Mtd *mtd = stage->settings;
    size_t pulses = stage->in[0]->cube.rows.length, columns = stage->in[0]->cube.columns.length, size = mtd->fft_size;
    double *w = weights_of(mtd->window, pulses);
    for (size_t row = 0; row < size; row++) {
        double bin = (double)row - floor((double)size / 2);
        for (size_t p = 0; p < pulses; p++) {
            double complex factor = w[p] * cexp(-2 * I * M_PI * bin * (double)p / (double)size);
            for (size_t c = 0; c < columns; c++)
                y[row * columns + c] += factor * x[p * columns + c];
        }
    }
}

static void square(const Stage *stage, const double complex *x, double complex *y) {
    for (size_t i = 0; i < cube_map_cells(&stage->in[0]->cube); i++)
        y[i] = pow(cabs(x[i]), 2);
}

static void unpack(const Stage *stage, const double complex *x, double complex *y) {
    for (size_t i = 0; i < cube_map_cells(&stage->in[0]->cube); i++)
        y[i] = ((const Unpack *)stage->settings)->conjugate ? conj(x[i]) : x[i];
}

typedef void Definition(const Stage *stage, const double complex *x, double complex *y);

static Definition *definition_of(const StageType *type) {
    const struct {
        const StageType *type;
        Definition *definition;
    } known[] = {{&pulse_compression_stage, compress},
                 {&mti_stage, cancel},
                 {&mtd_stage, filter_doppler},
                 {&square_law_stage, square},
                 {&unpack_stage, unpack}};
    for (size_t k = 0; k < COUNT(known); k++)
        if (known[k].type == type)
            return known[k].definition;
    return NULL;
}

static double stored_part(const Stage *first, const void *input, size_t i) {
    bool offset = first->type == &unpack_stage && ((const Unpack *)first->settings)->offset_binary;
    switch (first->in[0]->cube.element) {
    case ELEMENT_INT8: return offset ? ((const uint8_t *)input)[i] - 0x1p7 : ((const int8_t *)input)[i];
    case ELEMENT_INT16: return offset ? ((const uint16_t *)input)[i] - 0x1p15 : ((const int16_t *)input)[i];
    case ELEMENT_INT32: return offset ? ((const uint32_t *)input)[i] - 0x1p31 : ((const int32_t *)input)[i];
    default: return ((const float *)input)[i];
    }
}

double complex *oracle_cube(const Stage *stages, size_t count, const void *input, size_t cpis) {
    size_t cells = cpis * cube_cells(&stages->in[0]->cube);
    double complex *x = allocate(cells, sizeof *x);
    for (size_t i = 0; i < cells; i++)
        x[i] = stored_part(stages, input, 2 * i) + I * stored_part(stages, input, 2 * i + 1);
    for (const Stage *stage = stages; stage < stages + count; stage++) {
        const Cube *from = &stage->in[0]->cube, *to = &stage->out[0]->cube;
        Definition *definition = definition_of(stage->type);
        CHECK(definition, "the oracle has no definition of %s", stage->type->name);
        double complex *y = allocate(cpis * cube_cells(to), sizeof *y);
        for (size_t map = 0; map < cpis * to->channels; map++)
            definition(stage, x + map * cube_map_cells(from), y + map * cube_map_cells(to));
        x = y;
    }
    return x;
}

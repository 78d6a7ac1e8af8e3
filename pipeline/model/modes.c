#include "pipeline/model/modes.h"

#include "pipeline/base/numeric.h"

#include <stdlib.h>

// Measured PRFs are one mode while each is this near the next higher, and all are within PRF_JITTER of the lowest. A
// plot's Doppler comes from its CPI's own PRF, so only the axes of cubes and the width of a notch are off by that much.
#define JITTER_STEP 0.002

typedef struct {
    ModeShape shape;
    size_t index; // of the CPI
} Entry;

static int compare_entries(const void *one, const void *other) {
    const ModeShape *a = one, *b = other;
    if (a->pulses != b->pulses)
        return a->pulses < b->pulses ? -1 : 1;
    return (a->prf_hz > b->prf_hz) - (a->prf_hz < b->prf_hz);
}

static bool starts_mode(const ModeShape *lowest, const ModeShape *previous, const ModeShape *next, bool measured) {
    if (!measured || next->pulses != previous->pulses)
        return compare_entries(previous, next) != 0;
    return next->prf_hz > previous->prf_hz * (1 + JITTER_STEP) || next->prf_hz > lowest->prf_hz * (1 + PRF_JITTER);
}

static void number_by_first_use(Cpi *cpis, size_t count, const ModeShape *shapes, ModeShapes *modes) {
    int plus_one[MAX_MODES] = {0};
    modes->count = 0;
    for (Cpi *cpi = cpis; cpi < cpis + count; cpi++) {
        if (!plus_one[cpi->mode]) {
            modes->items[modes->count++] = shapes[cpi->mode];
            plus_one[cpi->mode] = (int)modes->count;
        }
        cpi->mode = plus_one[cpi->mode] - 1;
    }
}

Status modes_assign(Cpi *cpis, size_t count, bool measured, ModeShapes *modes, Error *error) {
    SCOPED Pool scratch = {0};
    ModeShape shapes[MAX_MODES] = {0};
    size_t found = 0;
    Entry *sorted;
    TRY(NEW(sorted, count, &scratch, error));
    for (size_t c = 0; c < count; c++)
        sorted[c] = (Entry){{cpis[c].prf_hz, cpis[c].pulses}, c};
    qsort(sorted, count, sizeof *sorted, compare_entries);
    for (size_t first = 0, end = 1; first < count; first = end++, found++) {
        while (end < count && !starts_mode(&sorted[first].shape, &sorted[end - 1].shape, &sorted[end].shape, measured))
            end++;
        for (size_t c = first; c < end; c++)
            cpis[sorted[c].index].mode = (int)found;
        if (found < MAX_MODES)
            shapes[found] = sorted[(first + end - 1) / 2].shape;
    }
    if (found > MAX_MODES)
        return FAIL(
            error,
            "the CPIs have %zu modes (pairs of a PRF and a number of pulses), more than the limit of %d; choose "
            "fewer with input.cpis",
            found, MAX_MODES);
    number_by_first_use(cpis, count, shapes, modes);
    return OK;
}

Status modes_of_cycle(const Radar *radar, List pulse_cycle, size_t pulses, Pool *pool, Cpis *round, ModeShapes *modes,
                      Error *error) {
    size_t count = max_size(max_size(radar->prf_cycle_hz.count, pulse_cycle.count), 1);
    Cpi *cpis;
    if (pulses > INT32_MAX)
        return FAIL(error, "a CPI of %zu pulses is more than the limit of %d", pulses, INT32_MAX);
    TRY(NEW(cpis, count, pool, error));
    for (size_t c = 0; c < count; c++)
        cpis[c] = (Cpi){.number = (int)c,
                        .pulses = (int)cycle_item(pulse_cycle, (double)pulses, c),
                        .prf_hz = cycle_item(radar->prf_cycle_hz, radar->prf_hz, c)};
    *round = (Cpis){cpis, count};
    return modes_assign(cpis, count, false, modes, error);
}

Status modes_check_triangle(const ModeShapes *modes, const Radar *radar, Error *error) {
    for (size_t m = 1; m < modes->count && radar->sweep == SWEEP_TRIANGLE && !(radar->cpi_period_s > 0); m++)
        if (modes->items[m].pulses != modes->items->pulses && (modes->items[m].pulses | modes->items->pulses) % 2)
            return FAIL(error,
                        "radar.sweep: where a triangle's CPIs differ in length, each needs an even number of sweeps");
    return OK;
}

Status modes_select(Cpis listed, Numbering numbers, size_t mode, Pool *pool, Numbering *selected, Error *error) {
    Vector kept = {0};
    *selected = numbers;
    if (!listed.count)
        return OK;
    for (size_t c = 0; c < numbers.count; c++) {
        const Cpi *cpi = cpis_find(listed, numbering_number(numbers, c));
        if (!cpi)
            return FAIL(error, "CPI %d is not among those that are described", numbering_number(numbers, c));
        if ((size_t)cpi->mode == mode)
            TRY(vector_append(&kept, &cpi->number, 1, sizeof cpi->number, pool, error));
    }
    *selected = (Numbering){kept.count, kept.items};
    return OK;
}

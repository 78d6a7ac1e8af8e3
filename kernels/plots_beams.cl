// Drops a peak that is another beam's target. stages/plots/resolve.c has the reasons.
#pragma once
#include "kernels/plots_forest.cl"
#include "kernels/resolve_records.h"

// `leakage` may be NULL. The cube shows which beams are strong enough to be worth looking up among the detections.
INLINE float beam_clearance(const Detections *all, global const float *power, global const float *leakage, uint i) {
    Detection peak = all->rows[i];
    Cell cell = peak.cell;
    float clearance = INFINITY;
    for (cell.channel = 0; leakage && cell.channel < all->shape.channels; cell.channel++) {
        float rival = power[offset_of(all->shape, cell)];
        float leaked = leakage[peak.cell.channel * all->shape.channels + cell.channel] * sqrt(rival / peak.power);
        if (cell.channel == peak.cell.channel || !(1 - leaked < clearance) || leaked < LEAST_SIDELOBE)
            continue;
        uint wanted = position_of(all->shape, cell), found = count_before(all, wanted);
        if (found < all->count && position(all, found) == wanted)
            clearance = fmax(1 - leaked, 0);
    }
    return clearance;
}

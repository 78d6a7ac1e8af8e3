#include "analysis/truth.h"

#include "pipeline/numeric.h"

#define GATE_BINS 2.0

static double bins_apart(const Cube *cube, const Plot *plot, const Truth *truth) {
    double range = (plot->range_m - truth->range_m) / cube->columns.step, doppler = 0;
    if (cube->rows.kind == AXIS_DOPPLER)
        doppler = fold((plot->doppler_hz - truth->doppler_hz) / cube->rows.step, (double)cube->rows.length);
    return hypot(range, doppler);
}

bool plot_near_truth(const Cube *cube, const Plot *plot, const Truth *truth) {
    return plot->cell.cpi == truth->cpi && bins_apart(cube, plot, truth) <= GATE_BINS;
}

const Truth *truth_for_plot(const Cube *cube, const Plot *plot, Rows truth) {
    const Truth *nearest = NULL;
    for (const Truth *target = truth.rows; truth.count-- > 0; target++)
        if (plot_near_truth(cube, plot, target) &&
            (!nearest || bins_apart(cube, plot, target) < bins_apart(cube, plot, nearest)))
            nearest = target;
    return nearest;
}

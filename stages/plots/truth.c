#include "stages/plots/truth.h"

#include "pipeline/base/numeric.h"

#define GATE_CELLS 2.0

double range_resolution_m(const Value *plots) {
    const Radar *radar = plots->producer->radar;
    return SPEED_OF_LIGHT_MPS / (2 * fmax(radar->bandwidth_hz, 1 / radar->pulse_width_s));
}

double doppler_resolution_hz(const Value *plots) {
    return plots->producer->radar->prf_hz / (double)plots->cube.cpi_pulses;
}

// Plots that an earlier release stored have no PRF of their own.
PlotError plot_error(const Value *plots, const Plot *plot, const Truth *truth) {
    double prf_hz = plot->prf_hz > 0 ? plot->prf_hz : plots->producer->radar->prf_hz;
    return (PlotError){plot->range_m - truth->range_m, fold(plot->doppler_hz - truth->doppler_hz, prf_hz)};
}

// A plot's range is corrected by the Doppler that it shows, so what has folded away, or is not measured, still moves
// it.
double plot_distance(const Value *plots, const Plot *plot, const Truth *truth) {
    const Cube *cube = &plots->cube;
    PlotError error = plot_error(plots, plot, truth);
    double unseen_hz = truth->doppler_hz - (isnan(plot->doppler_hz) ? 0 : plot->doppler_hz);
    double range_m = error.range_m + cube->coupling_m_per_hz * unseen_hz;
    double range = range_m / fmax(cube->columns.step, range_resolution_m(plots)), doppler = 0;
    if (cube->rows.kind == AXIS_DOPPLER)
        doppler = error.doppler_hz / fmax(cube->rows.step, doppler_resolution_hz(plots));
    return hypot(range, doppler);
}

bool plot_near_truth(const Value *plots, const Plot *plot, const Truth *truth) {
    return truth_covers(truth, plots->producer->radar, plot->cell.cpi, plot->time_s) &&
           plot_distance(plots, plot, truth) <= GATE_CELLS;
}

const Truth *truth_for_plot(const Value *plots, const Plot *plot, Rows truth) {
    const Truth *nearest = NULL;
    for (const Truth *target = truth.rows; truth.count-- > 0; target++)
        if (plot_near_truth(plots, plot, target) &&
            (!nearest || plot_distance(plots, plot, target) < plot_distance(plots, plot, nearest)))
            nearest = target;
    return nearest;
}

// A linear array's beams are of equal width in the sine of the angle.
static double off_beam(const Cube *cube, int channel, const Truth *truth) {
    return fabs(sin(cube_angle_deg(cube, channel) * M_PI / 180) - sin(truth->angle_deg * M_PI / 180));
}

bool truth_in_channel(const Cube *cube, int channel, const Truth *truth) {
    for (int other = 0; cube->channel_set.angles_deg && other < (int)cube->channel_set.count; other++)
        if (off_beam(cube, other, truth) < off_beam(cube, channel, truth))
            return false;
    return true;
}

Direction truth_direction(const Truth *truth, bool planar) {
    Direction direction = direction_of(truth->angle_deg, truth->elevation_deg);
    return (Direction){direction.u, planar ? direction.w : 0};
}

#include "analysis/difference.h"

static double complex cell_value(const Cube *cube, const void *data, size_t cell) {
    if (cube->element == ELEMENT_FLOAT32)
        return ((const float *)data)[cell];
    return ((const float complex *)data)[cell];
}

double cube_rms(const Cube *cube, const void *data, size_t channels) {
    size_t cells = channels * cube_map_cells(cube);
    double sum = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        double own = squared_magnitude(cell_value(cube, data, cell));
        sum += isfinite(own) ? own : 0;
    }
    return sqrt(sum / (double)cells);
}

// An error of e in an amplitude is one of 2 e sqrt(P) + e^2 in its power P.
static double power_floor(double level, double power) {
    return level * fmin(level, 2 * sqrt(power) + DEFAULT_RMS_TOLERANCE * level);
}

double error_floor(const Value *value, const Stage *first, const double rms[MAX_VALUES]) {
    // A detector's maps are picked from its input, and share its errors.
    double floor = value->part && value->cube.quantity == QUANTITY_POWER ? rms[value->producer->in[0]->index] : 0;
    double own = fmax(floor, rms[value->index]);
    double gain = 1; // of the beamformers from a stage on, whose weights may have any scale
    for (const Stage *stage = value->producer; stage && stage >= first; stage = stage->in[0]->producer) {
        if (!cube_same_channels(&stage->in[0]->cube, &stage->out[0]->cube))
            gain *= stage->out[0]->cube.channel_set.gain;
        double level = stage->type->cancels_clutter ? gain * rms[stage->in[0]->index] : 0;
        floor = fmax(floor, value->cube.quantity == QUANTITY_POWER ? power_floor(level, own) : level);
    }
    return floor;
}

static double relative(double error, double level) {
    return error == 0 ? 0 : error / level;
}

void difference_add_cube(Difference *difference, const Value *value, const void *const data[VERSIONS], double floor,
                         int cpi, Numbering channels, double tolerance) {
    const Cube *cube = &value->cube;
    double error_sum = 0, reference_sum = 0, largest_error = 0, largest = 0;
    size_t worst = 0, non_finite = 0, cells = channels.count * cube_map_cells(cube);
    for (size_t cell = 0; cell < cells; cell++) {
        double complex tested = cell_value(cube, data[TESTED], cell),
                       reference = cell_value(cube, data[REFERENCE], cell);
        double error = squared_magnitude(tested - reference);
        if (isfinite(error)) {
            error_sum += error;
            reference_sum += squared_magnitude(reference);
            largest = fmax(largest, squared_magnitude(reference));
            worst = error > largest_error && !non_finite ? cell : worst;
            largest_error = fmax(largest_error, error);
        } else if (tested != reference || !value->part) { // an ignored cell's threshold is infinite
            worst = non_finite++ ? worst : cell;
        }
    }

    double rms_error = relative(sqrt(error_sum / (double)cells), fmax(sqrt(reference_sum / (double)cells), floor));
    double peak_error = non_finite ? INFINITY : relative(sqrt(largest_error), fmax(sqrt(largest), floor));
    if (peak_error > difference->peak_error) {
        size_t line = worst / cube->columns.length;
        difference->peak_error = peak_error;
        difference->worst =
            (Cell){cpi, numbering_number(channels, line / cube->rows.length), (int)(worst % cube->columns.length),
                   (int)(line % cube->rows.length) + cube->rows.first_bin};
    }
    difference->rms_error = fmax(difference->rms_error, non_finite ? INFINITY : rms_error);
    difference->non_finite += non_finite;
    difference->failed |= non_finite || !(rms_error <= tolerance);
}

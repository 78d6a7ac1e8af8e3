// What the search needs to undo a target's motion between transmitters.
//
// A plot's own Doppler is interpolated between powers, which without a window errs by up to a sixth of a bin. That
// would show in a strong target's angle. So the Doppler is measured again, from the I/Q in the rows on either side.
#include "stages/angle/angle.h"
#include "stages/mtd/mtd.h"

#define FARTHEST_OFFSET 0.6 // bins; noise may put a peak in the wrong one of two

enum { BISECTIONS = 24 };

// The response of a bin to a tone this many bins away, less the phase of the window's delay.
static double lobe(const Mtd *mtd, double bins) {
    double sum = 0, middle = (double)(mtd->pulses - 1) / 2;
    for (size_t p = 0; p < mtd->pulses; p++)
        sum += mtd->weights[p] * cos(2 * M_PI * bins * ((double)p - middle) / (double)mtd->fft_size);
    return sum;
}

static double tilt_at(const Mtd *mtd, double offset) {
    return (lobe(mtd, offset - 1) - lobe(mtd, offset + 1)) / lobe(mtd, offset);
}

static void tabulate_offsets(const Mtd *mtd, Angle *self) {
    AngleRule *rule = &self->rule;
    double complex row_turn = phasor((double)(mtd->pulses - 1) / 2 / (double)mtd->fft_size);
    rule->row_turn[0] = (float)creal(row_turn), rule->row_turn[1] = (float)cimag(row_turn);
    rule->tilt_step = (float)(tilt_at(mtd, FARTHEST_OFFSET) / TILT_STEPS);
    for (int step = 1; step <= TILT_STEPS; step++) {
        double low = 0, high = FARTHEST_OFFSET;
        for (int n = 0; n < BISECTIONS; n++)
            *(tilt_at(mtd, (low + high) / 2) < step * (double)rule->tilt_step ? &low : &high) = (low + high) / 2;
        self->offsets[step] = (float)low;
    }
}

// NULL unless the rows are the bins of an FFT. A bank's filters differ from row to row.
static const Mtd *fft_before(const Value *value) {
    while (value->producer && value->producer->type != &mtd_stage)
        value = value->producer->in[0];
    const Mtd *mtd = value->producer ? value->producer->settings : NULL;
    return mtd && !mtd->bank && mtd->pulses > 3 ? mtd : NULL;
}

void angle_plan_doppler(Stage *stage, const AntennaArray *array) {
    Angle *self = stage->settings;
    AngleRule *rule = &self->rule;
    const Cube *cube = &stage->in[ANGLE_IQ]->cube;
    const Mtd *fft = fft_before(stage->in[ANGLE_IQ]);
    if (self->doppler_span == UNSET)
        self->doppler_span = min_size(cube->array.transmitters, MAX_DOPPLER_SPAN);
    rule->dopplers = 1;
    if (!array_takes_turns(array) || cube->rows.kind != AXIS_DOPPLER)
        return;
    rule->dopplers = (unsigned)self->doppler_span;
    rule->bin_hz = (float)cube->rows.step;
    rule->prf_hz = (float)(cube->rows.step * (double)cube->rows.length);
    rule->lowest_bin = -(float)cube->rows.length / 2;
    if (fft)
        tabulate_offsets(fft, self);
}

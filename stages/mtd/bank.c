// The coefficients of a filter bank: the user's, or the FFT's own filters with the clutter band projected out.
#include "stages/mtd/mtd.h"
#include "stages/mtd/slepian.h"

enum { MAX_NOTCH_PULSES = 2048, MAX_COEFFICIENTS = 1 << 22, DEFAULT_DEPTH_DB = 60 };

// Takes out of `vector` its part along a direction of unit energy, and returns the energy that is left.
static double project_out(double complex *vector, const double *direction, size_t length) {
    double complex along = 0;
    double energy = 0;
    for (size_t p = 0; p < length; p++)
        along += direction[p] * vector[p];
    for (size_t p = 0; p < length; p++) {
        vector[p] -= along * direction[p];
        energy += creal(vector[p] * conj(vector[p]));
    }
    return energy;
}

// The fewest Slepian sequences that hold all but notch_depth_db of any tone in the band. The tone at its edge is the
// one that they hold worst.
static Status span_clutter(Mtd *self, double half_band, Pool *pool, Vector *basis, Error *error) {
    size_t pulses = self->pulses;
    double complex *tone;
    double *sequence;
    TRY(NEW(tone, pulses, pool, error));
    TRY(NEW(sequence, pulses, pool, error));
    for (size_t p = 0; p < pulses; p++)
        tone[p] = phasor(half_band * (double)p) / sqrt((double)pulses);
    while (basis->count + 1 < pulses) {
        TRY(slepian_sequence(pulses, half_band, basis->count, sequence, error));
        TRY(vector_append(basis, sequence, 1, pulses * sizeof *sequence, pool, error));
        if (decibels(project_out(tone, sequence, pulses)) <= -self->notch_depth_db)
            return OK;
    }
    return FAIL(error, ".notch_hz: a notch of %g Hz and %g dB leaves nothing of %zu pulses", self->notch_hz,
                self->notch_depth_db, pulses);
}

static Status check_notch(const Mtd *self, const Radar *radar, Error *error) {
    TRY(RADAR_REQUIRE(radar, prf_hz, error));
    if (self->notch_hz >= radar->prf_hz / 2)
        return FAIL(error, "%g is not below half of radar.prf_hz (%g)", self->notch_hz, radar->prf_hz);
    if (self->pulses > MAX_NOTCH_PULSES || self->pulses * self->fft_size > MAX_COEFFICIENTS)
        return FAIL(error, "%zu filters of %zu pulses are beyond the limits of %d pulses and %d coefficients",
                    self->fft_size, self->pulses, MAX_NOTCH_PULSES, MAX_COEFFICIENTS);
    return OK;
}

// No filter is scaled afterwards: of one inside the notch little is left, and that would only raise its noise.
Status bank_design(Mtd *self, const double *window, const Radar *radar, Pool *pool, Error *error) {
    SCOPED Pool scratch = {0};
    size_t pulses = self->pulses, filters = self->fft_size, zero_row = filters / 2;
    Vector basis = {0};
    double complex *filter;
    if (isnan(self->notch_depth_db))
        self->notch_depth_db = DEFAULT_DEPTH_DB;
    TRY_AT(check_notch(self, radar, error), error, ".notch_hz: ");
    TRY(span_clutter(self, self->notch_hz / radar->prf_hz, &scratch, &basis, error));
    self->notch_rank = basis.count;
    TRY(NEW(filter, pulses, &scratch, error));
    TRY(NEW(self->bank, filters * pulses, pool, error));
    for (size_t row = 0; row < filters; row++) {
        double frequency = ((double)row - (double)zero_row) / (double)filters;
        for (size_t p = 0; p < pulses; p++)
            filter[p] = window[p] * phasor(-frequency * (double)p);
        for (size_t k = 0; k < basis.count; k++)
            project_out(filter, (const double *)basis.items + k * pulses, pulses);
        for (size_t p = 0; p < pulses; p++)
            self->bank[row * pulses + p] = (float complex)filter[p];
    }
    return OK;
}

Status bank_adopt(Mtd *self, Pool *pool, Error *error) {
    size_t count = self->filters.rows * self->filters.columns;
    bool any = false;
    TRY(NEW(self->bank, count, pool, error));
    for (size_t i = 0; i < count; i++) {
        self->bank[i] = (float complex)self->filters.items[i];
        any |= self->bank[i] != 0;
    }
    return any ? OK : FAIL(error, ".filters: all are zero");
}

// The oscillator's phase at the start of each row. It is worked out from the row's time, and never added up, so it does
// not drift, and does not depend on which CPIs came before.
#include "stages/ddc/ddc.h"

// The samples that a gate leaves out before a row's first.
static double gated_samples(const Stage *stage) {
    const Axis *columns = &stage->in[0]->cube.columns;
    return columns->kind == AXIS_SAMPLE ? columns->origin : round(-axis_index(columns, stage->radar->range_start_m));
}

// Where a stream is cut between samples, the interpolator turns the carrier as it would its alias. And a stream's
// pulses are `samples_per_pri` apart, however the PRF was rounded.
static Status plan_rows(const Stage *stage, double running_hz, Error *error) {
    Ddc *self = stage->settings;
    const Radar *radar = stage->radar;
    const Cube *in = &stage->in[0]->cube;
    double carrier_hz = ddc_carrier_hz(stage), alias_hz = fold(carrier_hz, radar->sample_rate_hz);
    if (in->stream.jitters && alias_hz != 0)
        return FAIL(error,
                    "input.alignment \"nearest\" moves each pulse by a part of a sample, which at an IF scrambles "
                    "its phase; leave that key out");
    self->row_hz = running_hz;
    if (in->stream.samples_per_pri > 0)
        self->row_hz =
            (running_hz + alias_hz - carrier_hz) * in->stream.samples_per_pri * radar->prf_hz / radar->sample_rate_hz;
    if (self->row_hz != 0 && in->rows.length > 1)
        TRY_AT(RADAR_REQUIRE(radar, prf_hz, error), error, ".oscillator: is \"continuous\", so ");
    return OK;
}

Status ddc_plan_oscillator(Stage *stage, Pool *pool, Error *error) {
    Ddc *self = stage->settings;
    const Radar *radar = stage->radar;
    const Cube *in = &stage->in[0]->cube;
    double running_hz = self->oscillator == OSCILLATOR_CONTINUOUS ? ddc_carrier_hz(stage) : 0;
    double gate_turns = gated_samples(stage) * ddc_carrier_hz(stage) / radar->sample_rate_hz;
    double step_s = running_hz != 0 && in->array.transmitters > 1 ? radar->transmitter_step_s : 0;
    TRY(plan_rows(stage, running_hz, error));
    TRY_AT(radar_require(step_s, "transmitter_step_s", error), error, ".oscillator: is \"continuous\", so ");
    TRY(NEW(self->channel_turns, in->channels, pool, error));
    for (size_t c = 0; c < in->channels; c++) {
        size_t transmitter = (in->channel_set.held ? (size_t)in->channel_set.held[c] : c) / in->array.receivers;
        self->channel_turns[c] = gate_turns + running_hz * step_s * (double)transmitter;
    }
    return OK;
}

static double fraction(double turns) {
    return isnan(turns) ? 0 : turns - floor(turns); // a lone pulse needs no PRF
}

// The product of a frequency and a long time has few digits left for its fraction, so its rounding error is kept too.
PulsePhases ddc_pulse_phases(const Ddc *self, const Cpi *cpi) {
    double turns = self->row_hz * cpi->start_s, rounded_off = fma(self->row_hz, cpi->start_s, -turns);
    return (PulsePhases){fraction(fraction(turns) + rounded_off),
                         fraction(fmod(self->row_hz, cpi->prf_hz) / cpi->prf_hz)};
}

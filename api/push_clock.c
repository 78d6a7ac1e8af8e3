#include "api/push_clock.h"

// A longer gap in the CPIs' numbers is crossed in whole turns of the cycle, which rounds differently.
enum { MOST_STEPPED_CPIS = 1 << 20 };

static size_t step_pulses(const PushClock *self, const Cpi *cpi) {
    return self->chain->modes[cpi->mode].start->cube.cpi_step;
}

Status push_clock_create(const Chain *chain, Pool *pool, PushClock *clock, Error *error) {
    ModeShapes modes;
    *clock = (PushClock){chain};
    TRY(modes_of_cycle(&chain->radar, chain->pulse_cycle, chain->modes->start->cube.cpi_pulses, pool, &clock->round,
                       &modes, error));
    for (const Cpi *cpi = clock->round.items; cpi < clock->round.items + clock->round.count; cpi++)
        clock->round_s += (double)step_pulses(clock, cpi) / cpi->prf_hz;
    push_clock_reset(clock);
    return OK;
}

void push_clock_reset(PushClock *clock) {
    *clock = (PushClock){clock->chain, clock->round, clock->round_s, {&clock->chain->radar}};
}

static Cpi by_cycle(const PushClock *self, size_t number) {
    Cpi cpi = self->round.items[number % self->round.count];
    cpi.number = (int)number;
    cpi.start_s = cpi.azimuth_deg = NAN;
    return cpi;
}

static Status step(PushClock *self, Cpi *cpi, Error *error) {
    TRY(cpi_clock_step(&self->clock, cpi, (double)self->next_pulse, error));
    self->next_pulse += step_pulses(self, cpi);
    self->next_number = (size_t)cpi->number + 1;
    return OK;
}

// CPIs that were never pushed take the time that the cycle gives them, and tell nothing of the antenna.
static Status skip_to(PushClock *self, size_t number, Error *error) {
    if (number < self->next_number)
        push_clock_reset(self);
    Cpi last = self->clock.count ? self->clock.last : (Cpi){.azimuth_deg = NAN};
    while (self->next_number < number) {
        Cpi skipped = by_cycle(self, self->next_number);
        TRY(step(self, &skipped, error));
        if (number - self->next_number > MOST_STEPPED_CPIS) {
            size_t rounds = (number - self->next_number) / self->round.count;
            self->clock.anchor_s += (double)rounds * self->round_s;
            self->next_number += rounds * self->round.count;
        }
    }
    self->clock.last.azimuth_deg = last.azimuth_deg;
    self->clock.last.scan = last.scan;
    return OK;
}

// Where modes share a PRF, it is the next of them in the cycle.
static Status choose_mode(const PushClock *self, double prf_hz, Cpi *cpi, Error *error) {
    Cpi nearest = *cpi;
    for (size_t ahead = 1; ahead < self->round.count; ahead++) {
        Cpi other = by_cycle(self, (size_t)cpi->number + ahead);
        nearest = fabs(other.prf_hz - prf_hz) < fabs(nearest.prf_hz - prf_hz) ? other : nearest;
    }
    if (!(fabs(prf_hz / nearest.prf_hz - 1) <= PRF_JITTER))
        return FAIL(error, "prf_hz: CPI %d has %g Hz, which is not within %g%% of any in the config's radar.prf_hz",
                    cpi->number, prf_hz, 100 * PRF_JITTER);
    cpi->mode = nearest.mode;
    cpi->pulses = nearest.pulses;
    cpi->prf_hz = prf_hz;
    return OK;
}

Status push_clock_pulses(const PushClock *clock, size_t number, double prf_hz, size_t *pulses, Error *error) {
    Cpi cpi = by_cycle(clock, number);
    if (!isnan(prf_hz))
        TRY(choose_mode(clock, prf_hz, &cpi, error));
    *pulses = (size_t)cpi.pulses;
    return OK;
}

static Status take_value(const double *values, const char *name, size_t index, double *value, Error *error) {
    if (values && !isfinite(values[index]))
        return FAIL(error, "%s[%zu]: is not finite", name, index);
    *value = values ? values[index] : NAN;
    return OK;
}

static Status describe(PushClock *self, const PushTiming *timing, size_t index, Cpi *cpi, Error *error) {
    *cpi = by_cycle(self, timing->first_cpi + index);
    TRY(take_value(timing->start_s, "start_s", index, &cpi->start_s, error));
    TRY(take_value(timing->azimuth_deg, "azimuth_deg", index, &cpi->azimuth_deg, error));
    if (timing->prf_hz)
        TRY(choose_mode(self, timing->prf_hz[index], cpi, error));
    return step(self, cpi, error);
}

Status push_clock_list(PushClock *clock, const PushTiming *timing, Pool *pool, Cpis *listed, Error *error) {
    PushClock next = *clock;
    Cpi *cpis;
    *listed = (Cpis){0};
    if (!timing->start_s && !timing->azimuth_deg && !timing->prf_hz && clock->round.count == 1 && !clock->clock.count)
        return OK;
    if (clock->chain->modes->start->cube.strip.in_blocks)
        return FAIL(error, "the blocks of a strip have no times, azimuths or PRFs of their own");
    TRY(NEW(cpis, timing->cpis, pool, error));
    if (!timing->start_s)
        TRY(skip_to(&next, timing->first_cpi, error));
    for (size_t c = 0; c < timing->cpis; c++)
        TRY(describe(&next, timing, c, &cpis[c], error));
    *listed = (Cpis){cpis, timing->cpis};
    *clock = next;
    return OK;
}

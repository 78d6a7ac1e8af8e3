// Gives pushed CPIs the modes, times and azimuths that they would have in a file.
#pragma once

#include "config/chain.h"

typedef struct {
    const Chain *chain;
    Cpis round; // one turn of the config's cycle of modes
    double round_s;
    CpiClock clock;
    size_t next_number, next_pulse;
    size_t pushed_cpis;
} PushClock;

// Each list is NULL, or has a value for each CPI.
typedef struct {
    size_t cpis, first_cpi;
    const double *start_s, *azimuth_deg, *prf_hz;
} PushTiming;

Status push_clock_create(const Chain *chain, Pool *pool, PushClock *clock, Error *error);
void push_clock_reset(PushClock *clock);

// Lists none if the CPIs are alike and their numbers tell their times. A failure leaves the clock as it was.
Status push_clock_list(PushClock *clock, const PushTiming *timing, Pool *pool, Cpis *listed, Error *error);

// Of the CPI with this number, if it comes at this PRF, which may be NAN.
Status push_clock_pulses(const PushClock *clock, size_t number, double prf_hz, size_t *pulses, Error *error);

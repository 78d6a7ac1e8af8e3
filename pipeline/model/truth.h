// What a simulation put in a capture: the table /truth, of a radar's targets or of a passive network's emitters.
#pragma once

#include "pipeline/model/radar.h"
#include "pipeline/model/table.h"

enum { NOT_A_PASS = -1 };

// One simulated target at the middle of one CPI. Where a beam turns past the targets, a row is a pass instead: the
// moment at which the beam's axis crosses the target, with the CPI whose middle is nearest.
typedef struct {
    int cpi, target;
    double time_s, range_m, doppler_hz, range_rate_mps, snr_db, angle_deg;
    double azimuth_deg, east_m, north_m, east_mps, north_mps; // NAN for a target that has only a range
    int scan;                                                 // of a pass, or NOT_A_PASS
    double elevation_deg;
} Truth;

static inline bool truth_is_pass(const Truth *truth) {
    return truth->scan != NOT_A_PASS;
}

extern const TableType truth_table;

// Whether the rows of a truth are passes.
static inline bool truth_has_passes(Rows truth) {
    return truth.count && truth_is_pass(truth.rows);
}

// The time in which a turning beam moves by its own width.
double radar_dwell_s(const Radar *radar);

// From the axis, in beamwidths, where a Gaussian beam's echo is 54 dB down.
#define TRUTH_MAIN_LOBE 1.5

// Whether a row speaks of the CPI that has this number and middle: its own, or for a pass, any in the beam's main lobe.
bool truth_covers(const Truth *truth, const Radar *radar, int cpi, double time_s);

// The target at another time, if it keeps its range rate.
Truth truth_moved(const Truth *truth, int cpi, double time_s);

// Where the emitter of one simulated CPI is.
typedef struct {
    int cpi;
    double place[2], snr_db;
} EmitterTruth;

// Its columns are named for metres or for degrees, as the radar's stations are.
const TableType *emitter_table_of(const Radar *radar);

// NULL if the truth has no emitter for this CPI.
const EmitterTruth *emitter_of(Rows truth, int cpi);

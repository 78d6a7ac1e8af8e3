#include "pipeline/model/truth.h"

#include <math.h>

static const double not_a_pass = NOT_A_PASS;

static const Column truth_columns[] = {
    {COLUMN(Truth, cpi, INT32), NULL, "the CPI's number"},
    {COLUMN(Truth, target, INT32), NULL, "its place in the scene's list"},
    {COLUMN(Truth, time_s, FLOAT64), "s", "the middle of the CPI, or when the beam's axis crossed the target"},
    {COLUMN(Truth, range_m, FLOAT64), "m", "the target's range", .shown = {7, 1}},
    {COLUMN(Truth, doppler_hz, FLOAT64), "Hz", "its Doppler"},
    {COLUMN(Truth, range_rate_mps, FLOAT64), "m/s", "its range rate", .shown = {14, 2}},
    {COLUMN(Truth, snr_db, FLOAT64), "dB", "its signal-to-noise ratio"},
    {COLUMN(Truth, angle_deg, FLOAT64), "deg", "its angle from broadside", .if_absent = &absent_zero},
    {COLUMN(Truth, azimuth_deg, FLOAT64), "deg", "its azimuth, clockwise from north", .if_absent = &absent_nan},
    {COLUMN(Truth, east_m, FLOAT64), "m", "its place, from the radar", .if_absent = &absent_nan},
    {COLUMN(Truth, north_m, FLOAT64), "m", "its place, from the radar", .if_absent = &absent_nan},
    {COLUMN(Truth, east_mps, FLOAT64), "m/s", "its velocity", .if_absent = &absent_nan},
    {COLUMN(Truth, north_mps, FLOAT64), "m/s", "its velocity", .if_absent = &absent_nan},
    {COLUMN(Truth, scan, INT32), NULL, "of a pass of the beam; -1 in a row for a CPI", .if_absent = &not_a_pass},
    {COLUMN(Truth, elevation_deg, FLOAT64), "deg", "its angle above the array's horizon", .if_absent = &absent_zero},
    {0},
};

const TableType truth_table = {"truth", sizeof(Truth), truth_columns, {"cpi", "target"}};

double radar_dwell_s(const Radar *radar) {
    return fabs(radar->scan_s) * radar->beamwidth_deg / 360;
}

bool truth_covers(const Truth *truth, const Radar *radar, int cpi, double time_s) {
    return truth->cpi == cpi ||
           (truth_is_pass(truth) && fabs(time_s - truth->time_s) <= TRUTH_MAIN_LOBE * radar_dwell_s(radar));
}

Truth truth_moved(const Truth *truth, int cpi, double time_s) {
    Truth moved = *truth;
    moved.cpi = cpi;
    moved.time_s = time_s;
    moved.range_m += isnan(truth->range_rate_mps) ? 0 : truth->range_rate_mps * (time_s - truth->time_s);
    return moved;
}

// clang-format off
#define EMITTER_COLUMNS(first, other, unit, decimals)                                                                  \
    {COLUMN(EmitterTruth, cpi, INT32), NULL, "the CPI's number"},                                                      \
    {first, offsetof(EmitterTruth, place[0]), COLUMN_FLOAT64, unit, "the emitter's place", .shown = {13, decimals}},   \
    {other, offsetof(EmitterTruth, place[1]), COLUMN_FLOAT64, unit, "the emitter's place", .shown = {13, decimals}},   \
    {COLUMN(EmitterTruth, snr_db, FLOAT64), "dB", "its signal-to-noise ratio"}
// clang-format on

static const Column in_metres[] = {EMITTER_COLUMNS("x_m", "y_m", "m", 2), {0}};
static const Column in_degrees[] = {EMITTER_COLUMNS("latitude_deg", "longitude_deg", "deg", 6), {0}};

const TableType *emitter_table_of(const Radar *radar) {
    static const TableType forms[] = {{"truth", sizeof(EmitterTruth), in_metres, {"cpi"}},
                                      {"truth", sizeof(EmitterTruth), in_degrees, {"cpi"}}};
    return &forms[radar->stations_deg.count > 0];
}

const EmitterTruth *emitter_of(Rows truth, int cpi) {
    for (const EmitterTruth *emitter = truth.rows; truth.count-- > 0; emitter++)
        if (emitter->cpi == cpi)
            return emitter;
    return NULL;
}

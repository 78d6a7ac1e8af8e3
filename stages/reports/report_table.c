#include "stages/reports/report_table.h"

static const char *const flags[] = {"partial pass", "unfolded range", "assumed range", NULL};

static const Column columns[] = {
    {COLUMN(Report, cpi, INT32), NULL, "the CPI whose middle is nearest to its time", .if_absent = &absent_zero,
     .tolerance = {1}},
    {COLUMN(Report, channel, INT32), NULL, "the channel or beam of its strongest plot", .if_absent = &absent_zero},
    {COLUMN(Report, scan, INT32), NULL, "how often the antenna had crossed north", .shown = {4},
     .if_absent = &absent_zero},
    {COLUMN(Report, time_s, FLOAT64), "s", "when the beam's axis crossed the target, or the middle of the dwell",
     .shown = {10, 3}, .tolerance = {1e-4}},
    {COLUMN(Report, range_m, FLOAT64), "m", "its range then, corrected for coupling by the unfolded Doppler",
     .shown = {10, 1}, .tolerance = {0.01, 1e-5}},
    {COLUMN(Report, azimuth_deg, FLOAT64), "deg", "clockwise from north", .shown = {11, 2},
     .tolerance = {0.005, .period = 360}},
    {COLUMN(Report, range_rate_mps, FLOAT64), "m/s", "its unfolded range rate, or NaN where that is ambiguous",
     .shown = {14, 2}, .if_absent = &absent_nan, .tolerance = {0.01, 1e-4}},
    {COLUMN(Report, snr_db, FLOAT32), "dB", "the signal-to-noise ratio of its strongest plot", .shown = {6, 1},
     .if_absent = &absent_nan, .tolerance = {0.05}},
    {COLUMN(Report, plots, INT32), NULL, "the plots that it joins", .shown = {5}, .if_absent = &absent_zero},
    {COLUMN(Report, prfs, INT32), NULL, "the different PRFs among them", .shown = {4}, .if_absent = &absent_zero},
    {COLUMN(Report, sigma_range_m, FLOAT32), "m", "the standard deviation of its error in range",
     .if_absent = &absent_nan, .tolerance = {.relative = 0.05}},
    {COLUMN(Report, sigma_azimuth_deg, FLOAT32), "deg", "the same in azimuth", .if_absent = &absent_nan,
     .tolerance = {.relative = 0.05}},
    {COLUMN(Report, sigma_range_rate_mps, FLOAT32), "m/s", "the same in range rate", .if_absent = &absent_nan,
     .tolerance = {.relative = 0.05}},
    {COLUMN(Report, angle_deg, FLOAT64), "deg", "the angle of its strongest plot", .if_absent = &absent_nan},
    {COLUMN(Report, flags, INT32), NULL, "what else to know of it", .bits = flags, .if_absent = &absent_zero},
    {0},
};

const TableType report_table = {
    .name = "reports",
    .row_size = sizeof(Report),
    .columns = columns,
    .key = {"time_s", "range_m"},
};

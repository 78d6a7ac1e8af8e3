// The table of reports: a row for a target in each pass of the beam, in order of time.
#pragma once

#include "pipeline/model/table.h"

enum {
    REPORT_PARTIAL_PASS = 1,   // CPIs of its pass were missing, or the antenna jumped or turned back in it
    REPORT_UNFOLDED_RANGE = 2, // its echoes came back after one or more later pulses had been sent
    REPORT_ASSUMED_RANGE = 4,  // only one PRF saw it, so it is taken to be no second-time-around echo
};

// Values that are not known are NAN, and so are their sigmas. A sigma is the standard deviation of the error.
typedef struct {
    int cpi;     // whose middle is nearest to `time_s`
    int channel; // of its strongest plot
    int scan;    // how often the antenna had crossed north
    int plots, prfs, flags;
    double time_s; // when the beam's axis crossed the target, or else the middle of the dwell
    double range_m, azimuth_deg, range_rate_mps;
    float snr_db; // of its strongest plot
    float sigma_range_m, sigma_azimuth_deg, sigma_range_rate_mps;
    double angle_deg; // of its strongest plot
    int row;          // in the file, of a report that was read from one
    int unused;       // in place of padding, so that equal reports are equal bytes
} Report;

extern const TableType report_table;

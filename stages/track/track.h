// The track stage: from reports, or the plots of a radar that stares, to tracks.
#pragma once

#include "pipeline/model/ordered.h"
#include "stages/track/life.h"

typedef struct {
    double scan_s, sigma_range_m, sigma_azimuth_deg, sigma_rate_mps, rate_fold_mps;
    double pd, confirm_probability, max_speed_mps, acceleration_mps2;
} TrackSettings;

extern const StageType track_stage;
extern const OrderedImplementation track_scans;

// A form of the table of reports that has only what a user's file gives.
extern const TableType listed_report_table;

static inline bool track_reads_a_file(const Stage *stage) {
    return !stage->in[0]->producer;
}

bool track_has_angles(const Stage *stage);

bool track_takes_plots(const Stage *stage);

// From one CPI's start to the next's, as planned.
double track_cpi_period_s(const Stage *stage);

// `probe`: finds the target that the user names, and follows it through a CPI or a pass of the beam, and its track.
#pragma once

#include "analysis/probe_pass.h"
#include "analysis/probe_track.h"
#include "run/caller.h"

// The command's options of the same names. Those that are not given are NAN or UNSET.
typedef struct {
    double range_m, range_bin;
    double range_rate_mps, doppler_hz, doppler_bin;
    double azimuth_m, azimuth_deg, time_s;
    size_t target, report, scan, cpi, channel;
} ProbeOptions;

// Each part is NULL unless the target was followed there. There is never both a CPI and a pass.
typedef struct {
    Chain chain;
    Probe *cpi;
    PassProbe *pass;
    TrackAccount *track;
    const Stage *tracker;
} ProbeAnswer;

Status probe_inquire(const Caller *caller, const cJSON *config, const ChainInput *input, const ProbeOptions *asked,
                     Pool *pool, ProbeAnswer *answer, Error *error);

Status probe_answer_json(const ProbeAnswer *answer, Pool *pool, cJSON **json, Error *error);

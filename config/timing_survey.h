// What a capture says of its own bursts and their timing, before any stage is planned.
#pragma once

#include "config/chain.h"

typedef struct {
    bool has_timing;     // in datasets, or in radar values beyond one PRF. If not, nothing below is filled in.
    bool has_own_cpis;   // the file's CPIs have timing of their own, so they should stay as they are
    double first_prf_hz; // by its dataset, or NAN
    // Where the pulses are stacked and `run` would not cut them by itself:
    cJSON *pulses_per_cpi; // a number or a cycle; otherwise NULL
    const char *evidence;  // the dataset that shows it
    Inputs framed;         // cut by that; it has no modes after a failure
} TimingSurvey;

// Only the config's "radar" and "input" count. What was found before a failure stays in the survey.
Status timing_survey(const cJSON *config, const char *label, Origin origin, Pool *pool, TimingSurvey *survey,
                     Error *error);

Cpi framed_cpi(const Inputs *framed, size_t index);

// How the antenna has moved from the first CPI to the last. It is all zeros where azimuths are not known.
typedef struct {
    double turned_deg;       // clockwise
    double travelled_deg;    // either way
    double span_deg;         // between its farthest points, which may be many turns apart
    double longest_step_deg; // from one CPI to the next
    double elapsed_s;
} AntennaPath;

AntennaPath antenna_path(const Inputs *framed);

static inline bool antenna_reverses(AntennaPath path) {
    return path.travelled_deg > 2 * fabs(path.turned_deg);
}

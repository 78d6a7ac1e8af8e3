// `init`: writes a first config for a capture, learns what it can from the samples, and tries the chain on them.
#pragma once

#include "config/starter.h"

// From worst to best.
typedef enum {
    INIT_INCOMPLETE, // some values are null
    INIT_FAILS,
    INIT_WRONG,     // it runs, but there are obstacles to right results
    INIT_WARNS,     // a run would give warnings
    INIT_AMBIGUOUS, // a SAR's Doppler centroid is known only within a PRF
    INIT_UNCHECKED, // the samples do not confirm the radar's values
    INIT_READY,
} InitVerdict;

// A value that only the user can know.
typedef struct {
    const char *section;
    const Param *param;
} InitNeed;

typedef struct {
    Origin origin;
    const char *label; // what messages call the new config
    Vector settings;   // of const char *: KEY=VALUE, as for --set
    bool is_dechirped;
} InitRequest;

typedef struct {
    Starter starter; // which has the config, the notes and the obstacles
    InitVerdict verdict;
    Error outlook;   // the verdict as a sentence. One that leads to the needs or the obstacles ends with a colon.
    Vector needs;    // of InitNeed
    Vector warnings; // of const char *: those that a run would give
} Proposal;

Status init_propose(const InitRequest *request, Pool *pool, Proposal *proposal, Error *error);

// A config's "noise": what it says of the recording's noise, and measuring what it leaves out.
#pragma once

#include "io/capture/framing/inputs.h"
#include "pipeline/base/json.h"
#include "pipeline/model/noise.h"

extern const Param noise_params[];

// `section` may be NULL. Messages start with the path to the fault, as in config/params.h.
Status noise_read(const cJSON *section, Pool *pool, RecordedNoise *noise, Error *error);

// The CPIs of a run's first mode, and how they were framed.
typedef struct {
    Source *source;
    const InputFiles *files; // NULL if the CPIs are in memory
    const Framing *framing;
    const Radar *radar;
    Unpacker unpacker;
    const cJSON *stages;
    const Registry *registry;
    bool dechirped;       // correlation along a row is then a level along range, which the detector follows by itself
    bool cancels_jammers; // the chain does, so their spectrum is not that of the detector's noise
} NoiseSource;

// Adds to `section` each key that it lacks, as measured on a sample of the CPIs, whichever of those the framing
// has chosen to run, and after any `ddc`. `measured` says whether there was any.
Status noise_complete(cJSON *section, NoiseSource source, bool *measured, Error *error);

// What `init` learns from the echoes: the direction of their sweep, whether they are the pulse at all, and a SAR's
// Doppler centroid.
#pragma once

#include "analysis/preview.h"
#include "config/starter.h"

typedef struct {
    Chain preview;
    Excerpt excerpt;
    WaveformTrial trial;
    Error misfit; // empty unless a row is too short for the pulse or too long for the PRI
} EchoSurvey;

// Tries the starter's pulse on the capture as `config` frames it. Fails while a value that this needs is null.
Status survey_echoes(const Starter *starter, const cJSON *config, Pool *pool, EchoSurvey *survey, Error *error);

Status propose_from_echoes(Starter *starter, Error *error);

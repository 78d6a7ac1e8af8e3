// A look at a capture's pulses ahead of a run, through a source of its own that reads them a short block at a time.
#pragma once

#include "analysis/centroid.h"
#include "analysis/waveform_trial.h"
#include "config/chain.h"

// Opens the capture as the config's "radar" and "input" describe it, for a chain that only compresses, after any
// `ddc`. `compression` is that stage's JSON, or NULL for the radar's chirp.
Status preview_open(const cJSON *config, const cJSON *compression, Origin origin, Pool *pool, Chain *preview,
                    Error *error);

// The same for a chain that leaves the samples as they are.
Status preview_open_raw(const cJSON *config, Origin origin, Pool *pool, Chain *preview, Error *error);

Status preview_centroid(const Chain *preview, Centroid *centroid, Error *error);

// Empty, unless the chain focuses an image about a Doppler centroid that the echoes in its first file do not have.
Error preview_centroid_warning(const Chain *chain);

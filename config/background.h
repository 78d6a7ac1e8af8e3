// Detectors whose "calibration" is "measured": the chain is run on a sample of the recording, as far as each of them,
// and what that finds goes in the stage's "measured" key. A detector also becomes one of those if functions stand in
// for earlier stages, and on that sample give it other power than the stages would.
#pragma once

#include "pipeline/base/json.h"
#include "pipeline/engine/mode.h"

// A chain as it is planned so far.
typedef struct {
    const Mode *modes;
    size_t mode_count;
    const cJSON *resolved;
} PlannedModes;

// Whether any of a config's stages asks for that calibration, or may make it necessary.
bool background_may_be_wanted(const cJSON *config, const Registry *registry);

// Whether a detector lacks scales for a mode, has those of other settings, or has such functions to try.
bool background_is_missing(PlannedModes planned);

// For a chain that has no samples: fails if scales are lacking, and takes the functions on trust.
Status background_require(PlannedModes planned, Error *error);

// Measures what is missing from the modes' sources, and writes it in `config`, which must then be planned again.
Status background_measure(PlannedModes planned, cJSON *config, Error *error);

// Gives each stage of `config` the scales that its namesake has in the config `from`. Without `replace`, only one that
// asks for that calibration and has none of its own gets them, and none after a function, whose code may have changed.
void background_copy(const cJSON *from, cJSON *config, bool replace);

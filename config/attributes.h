// The radar values that a capture gives for its samples.
#pragma once

#include "io/capture.h"
#include "pipeline/radar.h"

// Takes those that the config's `given` lacks from the attributes of the file, the samples and the groups between.
// A value that lies elsewhere in the file becomes a warning of the samples.
Status attributes_take(const Capture *capture, Array *samples, const cJSON *given, Radar *radar, Pool *pool,
                       Error *error);

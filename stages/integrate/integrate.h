// Non-coherent integration: the mean of the channels' power.
#pragma once

#include "pipeline/model/stage.h"

extern const StageType integrate_stage;
extern const Implementation integrate_cpu, integrate_opencl;

// On a device, it also covers a `square_law` before it that no Doppler kernel has taken.
extern const Implementation integrate_fused;
Status integrate_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);

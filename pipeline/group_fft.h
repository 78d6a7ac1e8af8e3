// The host's side of kernels/group_fft.cl: power-of-two FFTs inside one work-group.
#pragma once

#include "pipeline/device.h"

// How many transforms of `size` points one work-group can do side by side. 0: not even one.
size_t group_fft_lanes(size_t size, const DeviceLimits *limits);

Status group_fft_twiddles(Device *device, size_t size, Pool *pool, cl_mem *twiddles, Error *error);

// The host's side of kernels/group_fft.cl: FFTs inside one work-group.
#pragma once

#include "pipeline/opencl/device.h"

// How many transforms of `size` points one work-group can do side by side. 0: not even one, or the size is neither a
// power of two nor a product of three factors up to 31.
size_t group_fft_lanes(size_t size, const DeviceLimits *limits);

// The build options and the twiddles for a kernel that does `lanes` transforms.
Status group_fft_prepare(Device *device, size_t size, size_t lanes, Pool *pool, const char **options, cl_mem *twiddles,
                         Error *error);

// How many complex numbers that uploads.
size_t group_fft_twiddles(size_t size);

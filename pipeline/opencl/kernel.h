// Kernels, compiled from embedded source once for each device and kept in the user's cache folder.
#pragma once

#include "pipeline/opencl/device.h"

typedef struct {
    cl_kernel handle;
    const char *name;
    size_t group_items;
    size_t resident_groups; // enough to fill the device
    cl_uint arguments;
} Kernel;

// The build turns kernels/NAME.cl, with all that it includes, into `const char NAME_cl[]`.
typedef struct {
    const char *source;
    const char *options; // may be NULL; GROUP is always defined
} KernelSource;

Status kernel_create(Device *device, KernelSource source, const char *name, Pool *pool, Kernel *kernel, Error *error);

// Work-groups that give each of `items` a work-item.
size_t kernel_groups(const Kernel *kernel, size_t items);

// Work-groups for a kernel that strides over a list of at most `items`, whose length only the device knows.
size_t kernel_striding_groups(const Kernel *kernel, size_t items);

// For commands that do all their work on one side.
#pragma once

#include "cli/setup.h"

// clang-format off
#define SIDE_OPTIONS                                                                                                   \
    {"backend", OPTION_TEXT, &shared.backend, "NAME", "auto (the best GPU, else cpu), opencl (the best OpenCL device) or cpu."}, \
    {"device", OPTION_TEXT, &shared.device, "SELECTOR", "An OpenCL device: its number in `devices`, gpu, cpu, or part of its name."}
// clang-format on

// The device that --backend and --device choose, or NULL for the CPU twins.
Status open_backend(Pool *pool, Device **device, Error *error);

static inline const char *backend_name(const Device *device) {
    return device ? device->info.name : "the CPU twins";
}

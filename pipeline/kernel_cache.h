// Compiled programs in $XDG_CACHE_HOME/radarchain, keyed on source, options, device and driver. The cache only saves
// time, so an entry that is missing, damaged or unwritable is no error.
#pragma once

#include "pipeline/device.h"

// A built program that the caller owns, or NULL.
cl_program kernel_cache_load(const Device *device, const char *source, const char *options);

void kernel_cache_store(const Device *device, const char *source, const char *options, cl_program program);

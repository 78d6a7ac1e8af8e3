// Whoever asks for work other than a run, such as a simulation, a sweep or a probe: the command line or the library.
#pragma once

#include "config/chain.h"
#include "run/options.h"
#include "run/warnings.h"

typedef struct {
    RunOptions options;
    const Registry *registry;
    Warnings *warnings;
    bool (*progress)(void *context, size_t done, size_t total); // may be NULL; false cancels the work
    void *context;
} Caller;

// Fails if the caller cancels.
Status caller_progress(const Caller *caller, size_t done, size_t total, Error *error);

// The OpenCL device that the options choose, or else the best.
Status caller_any_device(const Caller *caller, Pool *pool, Device **device, Error *error);

// For work that is all on one side: the device that the options choose, or NULL for the twins.
Status caller_backend(const Caller *caller, Pool *pool, Device **device, Error *error);

static inline const char *backend_name(const Device *device) {
    return device ? device->info.name : "the CPU twins";
}

Status caller_placement(const Caller *caller, const Chain *chain, Pool *pool, Placement *placement, Error *error);

// For work on one device. NULL if the placement needs none.
Status placement_open_device(const Placement *placement, Pool *pool, Device **device, Error *error);

// What a config is planned for: files, or else samples in a store. All of it must outlive the chain.
typedef struct {
    const char *label; // of the config, for messages
    const char *const *paths;
    size_t count;
    Store *store;
} ChainInput;

// Reading the chain's input is then the caller's progress.
Status caller_open_chain(const Caller *caller, const cJSON *config, const ChainInput *input, Pool *pool, Chain *chain,
                         Error *error);

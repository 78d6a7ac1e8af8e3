// What the commands that take a chain have in common: their options, and turning those into a chain and a request.
#pragma once

#include "cli/common/command.h"
#include "cli/common/warnings.h"
#include "run/caller.h"

typedef struct {
    Vector settings, taps;
    const char *from, *stop_after, *backend, *device;
    bool no_fuse;
    size_t batch_cpis, memory_cap;
} SharedOptions;

extern SharedOptions shared;

// clang-format off
#define SET_OPTION                                                                                                     \
    {"set", OPTION_TEXTS, &shared.settings, "KEY=VALUE", "Change the config, as in radar.prf_hz=2000 or cfar.pfa=1e-8. null removes a key."}
#define CHAIN_OPTIONS                                                                                                  \
    SET_OPTION,                                                                                                        \
    {"from", OPTION_TEXT, &shared.from, "STAGE", "Replay: INPUT is a result file, and this stage's stored cube is the start."}
#define DEVICE_OPTIONS                                                                                                 \
    {"device", OPTION_TEXT, &shared.device, "SELECTOR", "An OpenCL device: its number in `devices`, gpu, cpu, or part of its name. `run` takes a list, or all."}, \
    {"no-fuse", OPTION_FLAG, &shared.no_fuse, NULL, "Take the general path: clFFT or FFTW, and a pass for each stage."}
#define MEMORY_OPTION                                                                                                  \
    {"memory", OPTION_SIZE, &shared.memory_cap, "SIZE", "Shrink batches to fit this much of a device's memory, as in 512M or 2G. Without a device, of the host's."}
#define BACKEND_OPTION                                                                                                 \
    {"backend", OPTION_TEXT, &shared.backend, "NAME", "auto (the best GPU, else cpu), opencl (the best OpenCL device) or cpu."}
#define BACKEND_OPTIONS BACKEND_OPTION, DEVICE_OPTIONS
#define SIDE_OPTIONS                                                                                                   \
    BACKEND_OPTION,                                                                                                    \
    {"device", OPTION_TEXT, &shared.device, "SELECTOR", "An OpenCL device: its number in `devices`, gpu, cpu, or part of its name."}
#define SCHEDULE_OPTIONS                                                                                               \
    {"tap", OPTION_TEXTS, &shared.taps, "STAGE", "Store this stage's output: a name, input, or all. May be repeated."}, \
    {"stop-after", OPTION_TEXT, &shared.stop_after, "STAGE", "Run no further, and store this stage's output."},        \
    {"batch", OPTION_COUNT, &shared.batch_cpis, "CPIS", "At most this many CPIs in a batch. Results do not depend on it."}
// clang-format on

// Without any output files.
Status setup_options(RunOptions *options, Error *error);

// The chain that the operands CHAIN.json and INPUT... name.
Status setup_chain(const Call *call, Chain *chain, Error *error);
Status setup_loaded_chain(const Call *call, cJSON *config, Chain *chain, Error *error);

// Those operands, for a chain that is planned later.
ChainInput setup_input(const Call *call);

// With the options, and no progress bar.
Status setup_caller(Caller *caller, Error *error);

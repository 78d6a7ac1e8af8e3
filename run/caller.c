#include "run/caller.h"

#include "pipeline/base/numeric.h"
#include "run/request.h"

Status caller_progress(const Caller *caller, size_t done, size_t total, Error *error) {
    return !caller->progress || caller->progress(caller->context, done, total) ? OK : FAIL(error, "cancelled");
}

static Status warn_of_devices(const Caller *caller, Backend backend, Pool *pool, Error *error) {
    const char *passed_over;
    TRY(preference_passes_over(&(Preference){backend, caller->options.device}, pool, &passed_over, error));
    warnings_add(caller->warnings, passed_over);
    return OK;
}

Status caller_any_device(const Caller *caller, Pool *pool, Device **device, Error *error) {
    DeviceInfo info;
    TRY(device_select(caller->options.device, pool, &info, error));
    TRY(warn_of_devices(caller, BACKEND_OPENCL, pool, error));
    return device_open(&info, pool, device, error);
}

Status caller_backend(const Caller *caller, Pool *pool, Device **device, Error *error) {
    const RunOptions *options = &caller->options;
    *device = NULL;
    if (preferred_side(&(Preference){options->backend, options->device}) == SIDE_DEVICE)
        return caller_any_device(caller, pool, device, error);
    if (options->device)
        return FAIL(error, "%s", options->names->device_without_opencl);
    return warn_of_devices(caller, options->backend, pool, error);
}

Status caller_placement(const Caller *caller, const Chain *chain, Pool *pool, Placement *placement, Error *error) {
    TRY(request_placement(chain, &caller->options, NULL, pool, placement, error));
    warnings_add(caller->warnings, placement->passed_over);
    return OK;
}

Status placement_open_device(const Placement *placement, Pool *pool, Device **device, Error *error) {
    *device = NULL;
    if (placement->device_count > 1)
        return FAIL(error, "--device: only `run` and `plan` take several devices");
    return placement->device_count ? device_open(placement->devices, pool, device, error) : OK;
}

typedef struct {
    const Caller *caller;
    size_t read, cpis;
} Reading;

// Work may take several passes over the recording, and each is counted from the start.
static Status report_reading(void *watcher, size_t count, Error *error) {
    Reading *self = watcher;
    size_t done = self->read % self->cpis;
    self->read += count;
    return caller_progress(self->caller, done, self->cpis, error);
}

Status caller_open_chain(const Caller *caller, const cJSON *config, const ChainInput *input, Pool *pool, Chain *chain,
                         Error *error) {
    Reading *reading;
    TRY(input->store ? chain_open_store(config, input->label, input->store, caller->registry, pool, chain, error)
                     : request_chain(config, input->label, input->paths, input->count, &caller->options,
                                     caller->registry, pool, chain, error));
    TRY(NEW(reading, 1, pool, error));
    *reading = (Reading){caller, .cpis = max_size(chain->whole->cpis.count, 1)};
    chain->whole->before_read = report_reading;
    chain->whole->watcher = reading;
    return OK;
}

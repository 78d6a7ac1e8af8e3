// Result files, which give their tables and cubes as the chains that wrote them did.
#include "api/chain.h"
#include "api/process_state.h"
#include "api/registry.h"
#include "config/replay.h"

#include <stdlib.h>

static Status open_result(rc_chain *self, const char *path, Error *error) {
    SCOPED Pool process_state = {0};
    Result *file;
    if (!path)
        return FAIL(error, "the path is NULL");
    TRY(process_plain_locale(&process_state, error));
    TRY(process_lock_planning(&process_state, error));
    TRY(registry_copy(&self->pool, &self->registry, error));
    TRY(pool_printf(&self->pool, &path, error, "%s", path));
    TRY(replay_open_result(path, self->registry, &self->pool, &file, error));
    self->file = file;
    self->resolved_config = file->config;
    return results_read(file, &self->pool, &self->results, error);
}

rc_chain *rc_chain_open_result(const char *path) {
    Error error = {"out of memory"};
    rc_chain *chain = calloc(1, sizeof *chain);
    if (chain)
        chain->kind = CHAIN_STORED;
    if (chain && open_result(chain, path, &error) == OK)
        return chain;
    rc_chain_destroy(chain);
    *api_error() = error;
    return NULL;
}

static Status read_map(const rc_chain *self, const char *cube, int cpi, int channel, void *map, Error *error) {
    SCOPED Pool process_state = {0};
    if (!self || !self->file || !map)
        return FAIL(error, "expected a chain from rc_chain_open_result, and room for a map");
    const Result *mode = result_of_cpi(self->file, cpi);
    const Output *output = chain_find_output(self, false, cube, (size_t)(mode - self->file->modes));
    if (!output)
        return FAILED;
    TRY(process_use_files(&process_state, error));
    return result_map(mode, output->value, cpi, channel, map, error);
}

int rc_chain_read_map(const rc_chain *chain, const char *cube, int32_t cpi, int32_t channel, void *map) {
    return read_map(chain, cube, cpi, channel, map, api_error()) == OK ? 0 : -1;
}

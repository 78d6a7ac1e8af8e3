// Chains that read a whole recording, from files or from the caller's memory.
#include "analysis/preview.h"
#include "api/array.h"
#include "api/chain.h"
#include "api/process_state.h"
#include "run/request.h"

typedef struct {
    const char *const *paths;
    size_t count;
} Paths;

static Status plan_files(rc_chain *self, const void *arguments, Pool *pool, Chain *planned, Error *error) {
    const Paths *given = arguments;
    const char **paths;
    TRY(NEW(paths, given->count, pool, error));
    for (size_t p = 0; p < given->count; p++)
        TRY(pool_printf(pool, &paths[p], error, "%s", given->paths[p]));
    return request_chain(self->config, chain_label(self), paths, given->count, &self->options.run, self->registry, pool,
                         planned, error);
}

static Status check_centroid(rc_chain *self, Error *error) {
    SCOPED Pool process_state = {0};
    TRY(process_lock_planning(&process_state, error));
    warnings_add(run_warnings(self->run), preview_centroid_warning(run_chain(self->run)).message);
    warnings_keep(run_warnings(self->run));
    return OK;
}

rc_chain *rc_chain_open(const char *config, const char *options, const char *const *paths, size_t count) {
    bool are_given = paths && count;
    for (size_t p = 0; are_given && p < count; p++)
        are_given = paths[p] != NULL;
    if (are_given)
        return chain_create(&(ChainMaker){CHAIN_OPENED, plan_files, check_centroid, paths, count}, config, options,
                            &(Paths){paths, count});
    error_set(api_error(), "paths: expected at least one, and none that is NULL");
    return NULL;
}

static Status plan_array(rc_chain *self, const void *arguments, Pool *pool, Chain *planned, Error *error) {
    const CallersArray *array = arguments;
    Shape shape;
    Record record;
    Store *store;
    TRY(array_describe(array, &shape, &record, error));
    TRY(chain_require_samples(self, error));
    if (!array->data)
        return FAIL(error, "the data is NULL");
    if (self->options.run.from)
        return FAIL(error, "options.from: a replay takes a result file");
    TRY_AT(store_in_memory(array->data, &shape, record, pool, &store, error), error, "shape: ");
    return chain_open_store(self->config, chain_label(self), store, self->registry, pool, planned, error);
}

rc_chain *rc_chain_open_array(const char *config, const char *options, rc_type type, size_t rank, const size_t *shape,
                              const void *data) {
    return chain_create(&(ChainMaker){CHAIN_OPENED, plan_array, check_centroid}, config, options,
                        &(CallersArray){type, rank, shape, data});
}

size_t rc_chain_cpis_left(const rc_chain *chain) {
    return chain && chain->run ? run_cpis_left(chain->run) : 0;
}

static Status step(rc_chain *self, const void *cpis, Error *error) {
    TRY(chain_require_kind(self, CHAIN_OPENED, error));
    if (!run_cpis_left(self->run))
        return OK;
    TRY(run_step(self->run, *(const size_t *)cpis, error));
    if (run_cpis_left(self->run))
        return OK;
    TRY(results_append_truth(&self->results, error));
    return run_finish(self->run, error);
}

int rc_chain_run(rc_chain *chain, size_t cpis) {
    return chain_call(chain, step, &cpis);
}

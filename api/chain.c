// What every chain does, however it gets its input.
#include "api/chain.h"

#include "api/process_state.h"
#include "api/registry.h"
#include "config/load.h"
#include "pipeline/base/lines.h"
#include "pipeline/base/version.h"

#include <stdlib.h>

const char *rc_version(void) {
    return RADARCHAIN_VERSION;
}

// Creating

const char *chain_label(const rc_chain *self) {
    return self->options.config_file ? self->options.config_file : "config";
}

Status chain_require_samples(const rc_chain *self, Error *error) {
    const TableType *table = chain_input_table(self->config, self->registry);
    if (!table)
        return OK;
    error_set(error, "%s: stages[0]: takes %s, but only samples can be pushed", chain_label(self), table->name);
    for (const StageType *const *type = self->registry->types; *type; type++)
        if ((*type)->table == table && (*type)->inputs[0].quantity == QUANTITY_IQ)
            error_append(error, "; start with %s", (*type)->name);
    return FAILED;
}

static Status read_config(rc_chain *self, const char *text, Error *error) {
    const char *path = self->options.config_file;
    Vector files = {0};
    if (!text)
        return FAIL(error, "is NULL");
    TRY(json_parse(text, &self->pool, &self->config, error));
    if (!cJSON_IsObject(self->config))
        return FAIL(error, "expected an object in { }");
    TRY(config_load_coefficients(self->config, path ? path : "", self->registry, &self->pool, &files, error));
    TRY(guard_note_inputs(&self->guard, &self->options.config_file, path != NULL, error));
    return guard_note_inputs(&self->guard, (const char *const *)files.items, files.count, error);
}

static Status read_texts(rc_chain *self, const char *config, const char *options, Error *error) {
    SCOPED Pool process_state = {0};
    TRY(process_lock_planning(&process_state, error));
    TRY(registry_copy(&self->pool, &self->registry, error));
    TRY_AT(options_read(options, self->kind == CHAIN_OPENED, &self->pool, &self->options, error), error, "options");
    self->guard = (FileGuard){&self->pool, self->options.force, "set the option \"force\"", .registry = self->registry};
    TRY_AT(read_config(self, config, error), error, "%s: ", chain_label(self));
    return OK;
}

typedef struct {
    rc_chain *chain;
    const ChainMaker *maker;
    const void *arguments;
} CreateArguments;

static Status plan(void *context, Pool *pool, Chain *planned, Error *error) {
    SCOPED Pool process_state = {0};
    const CreateArguments *given = context;
    TRY(process_lock_planning(&process_state, error));
    return given->maker->plan(given->chain, given->arguments, pool, planned, error);
}

static Status keep_results(void *chain, const Batch *batch, Error *error) {
    return results_append(&((rc_chain *)chain)->results, batch, error);
}

static bool report_progress(void *chain, size_t cpis) {
    const rc_chain *self = chain;
    return !self->progress || self->progress(self->progress_context, cpis) == 0;
}

static Status make(rc_chain *self, CreateArguments *given, const char *config, const char *options, Error *error) {
    SCOPED Pool process_state = {0};
    const ChainMaker *maker = given->maker;
    RunListener listener = {keep_results, report_progress, .context = self, .keeps_cubes = true};
    TRY(process_plain_locale(&process_state, error));
    TRY(read_texts(self, config, options, error));
    TRY(guard_note_inputs(&self->guard, maker->paths, maker->path_count, error));
    if (self->kind == CHAIN_OPENED)
        TRY(process_use_files(&process_state, error));
    TRY(process_keep_signals(&process_state, error));
    TRY(run_create(&self->options.run, &listener, NULL, &self->pool, &self->run, error));
    TRY(run_start(self->run, &self->guard, plan, given, error));
    TRY(results_create(run_chain(self->run), run_wanted(self->run), &self->pool, &self->results, error));
    TRY(json_print(run_chain(self->run)->config, true, &self->pool, &self->resolved_config, error));
    return maker->complete(self, error);
}

rc_chain *chain_create(const ChainMaker *maker, const char *config, const char *options, const void *arguments) {
    Error error = {"out of memory"};
    rc_chain *chain = calloc(1, sizeof *chain);
    if (chain)
        chain->kind = maker->kind;
    if (chain && make(chain, &(CreateArguments){chain, maker, arguments}, config, options, &error) == OK)
        return chain;
    rc_chain_destroy(chain);
    *api_error() = error;
    return NULL;
}

void rc_chain_destroy(rc_chain *chain) {
    SCOPED Pool process_state = {0};
    if (!chain)
        return;
    if (chain->kind == CHAIN_OPENED || chain->kind == CHAIN_STORED)
        (void)process_use_files(&process_state, &(Error){0});
    pool_release(&chain->pool);
    free(chain);
}

// Calling

Status chain_require_kind(const rc_chain *self, ChainKind kind, Error *error) {
    static const char *const functions[] = {
        [CHAIN_PUSHED] = "rc_chain_push", [CHAIN_OPENED] = "rc_chain_run", [CHAIN_FED] = "rc_chain_feed"};
    if (self->kind == kind)
        return OK;
    return FAIL(error, "this chain was made for %s, and not for %s", functions[self->kind], functions[kind]);
}

Status chain_require_whole_input(const rc_chain *self, Error *error) {
    return self->is_broken ? FAIL(error, "CPIs were lost in an earlier failure; reset the chain to start again") : OK;
}

static Status enter_call(rc_chain *self, Pool *process_state, Error *error) {
    results_clear(&self->results);
    TRY(process_plain_locale(process_state, error));
    if (self->kind == CHAIN_OPENED)
        return process_use_files(process_state, error);
    run_forget(self->run);
    return OK;
}

int chain_call(rc_chain *self, Status (*work)(rc_chain *self, const void *arguments, Error *error),
               const void *arguments) {
    SCOPED Pool process_state = {0};
    Error error;
    if (!self || self->file) {
        error_set(api_error(), self ? "this chain is a result file, which only gives results" : "the chain is NULL");
        return -1;
    }
    if (enter_call(self, &process_state, &error) == OK && work(self, arguments, &error) == OK)
        return 0;
    results_clear(&self->results);
    *api_error() = error;
    return -1;
}

static void start_input_anew(rc_chain *self) {
    self->is_broken = false;
    self->next_cpi = 0;
    if (self->kind == CHAIN_FED)
        stream_reset(self->stream);
    if (self->kind == CHAIN_PUSHED)
        push_clock_reset(&self->clock);
}

static Status flush(rc_chain *self, const void *unused, Error *error) {
    (void)unused;
    if (self->kind == CHAIN_OPENED)
        return run_cpis_left(self->run) ? FAIL(error, "an opened chain is flushed when it has run its last CPI") : OK;
    TRY(chain_require_whole_input(self, error));
    if (self->kind == CHAIN_FED)
        TRY(chain_end_stream(self, error));
    start_input_anew(self);
    return run_flush(self->run, error);
}

int rc_chain_flush(rc_chain *chain) {
    return chain_call(chain, flush, NULL);
}

static Status reset(rc_chain *self, const void *unused, Error *error) {
    (void)unused;
    start_input_anew(self);
    return run_reset(self->run, error);
}

int rc_chain_reset(rc_chain *chain) {
    return chain_call(chain, reset, NULL);
}

void rc_chain_watch(rc_chain *chain, int (*progress)(void *context, size_t cpis), void *context) {
    if (!chain)
        return;
    chain->progress = progress;
    chain->progress_context = context;
}

// Asking

const char *rc_chain_device(const rc_chain *chain) {
    return !chain ? "" : chain->file ? chain->file->device : run_placement(chain->run)->name;
}

const char *rc_chain_config(const rc_chain *chain) {
    return chain ? chain->resolved_config : "";
}

size_t rc_chain_modes(const rc_chain *chain) {
    return !chain ? 0 : chain->file ? chain->file->shapes.count : run_chain(chain->run)->mode_count;
}

const char *rc_chain_warnings(const rc_chain *chain) {
    return !chain ? "" : chain->file ? chain->file->warnings : lines_text(&run_warnings(chain->run)->all);
}

// What lies behind the public header: a Run, and the results of the latest call on it.
#pragma once

#include "api/last_error.h"
#include "api/options.h"
#include "api/push_clock.h"
#include "api/results.h"
#include "run/run.h"

typedef enum { CHAIN_PUSHED, CHAIN_OPENED, CHAIN_FED, CHAIN_STORED } ChainKind;

struct rc_chain {
    ChainKind kind;
    Pool pool;
    Options options;
    const Registry *registry;
    cJSON *config;
    const char *resolved_config;
    FileGuard guard;
    Run *run;
    const Result *file; // in place of that, for a result file
    Results results;
    int (*progress)(void *context, size_t cpis);
    void *progress_context;
    PushClock clock; // of a chain that is pushed, like the next
    size_t next_cpi;
    Stream *stream; // of one that is fed
    bool is_broken; // a failure has lost what later results depend on
};

// What tells one way of making a chain from another. Both functions get the `arguments` of chain_create.
typedef struct {
    ChainKind kind;
    Status (*plan)(rc_chain *self, const void *arguments, Pool *pool, Chain *planned, Error *error);
    Status (*complete)(rc_chain *self, Error *error); // once the run has started
    const char *const *paths;                         // of input files
    size_t path_count;
} ChainMaker;

// NULL on failure, with the reason for rc_error.
rc_chain *chain_create(const ChainMaker *maker, const char *config, const char *options, const void *arguments);

// The table, or that mode's cube, with this name. NULL if there is none, with the reason for rc_error.
const Output *chain_find_output(const rc_chain *chain, bool table, const char *name, size_t mode);

// What messages call the config.
const char *chain_label(const rc_chain *self);

// Fails if the chain's first stage takes a table.
Status chain_require_samples(const rc_chain *self, Error *error);

// Fails unless the chain is of this kind, and says which function takes its input.
Status chain_require_kind(const rc_chain *self, ChainKind kind, Error *error);

// Fails if the chain is broken.
Status chain_require_whole_input(const rc_chain *self, Error *error);

// Does `work` in place of the latest results, and gives the public functions' 0 or -1. A failure leaves no results.
int chain_call(rc_chain *self, Status (*work)(rc_chain *self, const void *arguments, Error *error),
               const void *arguments);

// Processes the last of a stream.
Status chain_end_stream(rc_chain *self, Error *error);

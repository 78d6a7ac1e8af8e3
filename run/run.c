#include "run/run.h"

#include "io/hdf5/hdf5.h"
#include "run/outputs.h"
#include "run/ranks.h"
#include "run/request.h"
#include "run/slice.h"

struct Run {
    RunOptions options;
    RunListener listener;
    FileGuard *guard;
    Ranks ranks;
    Chain chain;
    Placement placement;
    Schedules schedules;
    WorkerList worker_list;
    Workers workers;
    Warnings warnings;
    Pool *pool;
    Pool chain_pool; // one thread may be adding to it while another adds to the others
    // The rest is of one pass through the input, and starts anew at a reset.
    struct Pass {
        Pool pool;
        Outputs outputs;
        Timings timings;
        size_t cpis, reviewed_cpis;
        Vector overflows; // since the last review
        bool has_failed;
    } pass;
};

static bool is_root(const Run *run) {
    return run->ranks.network->rank == 0;
}

static void release_pool(void *pool) {
    pool_release(pool);
}

// Starting

Status run_create(const RunOptions *options, const RunListener *listener, Network *network, Pool *pool, Run **run,
                  Error *error) {
    Run *self;
    TRY(NEW(self, 1, pool, error));
    *self = (Run){*options, *listener, .warnings = {pool, listener->warn, listener->context}, .pool = pool};
    *run = self;
    TRY(pool_hold(pool, &self->chain_pool, release_pool, error));
    return ranks_join(network, pool, &self->ranks, error);
}

Status run_agree(Run *run, Status status, Error *error) {
    return ranks_agree(&run->ranks, status, error);
}

// All that ranks must have in common, or else they are doing different jobs.
static Status digest_job(const Run *run, CacheKey *digest, Error *error) {
    SCOPED Pool scratch = {0};
    const Source *source = run->chain.whole;
    const Request *request = &run->placement.request;
    const uint64_t numbers[] = {source->cpis.count, cube_bytes(&run->chain.modes->source->cube), request->first,
                                request->wanted};
    const char *texts[] = {NULL, run->options.outputs.result, run->options.outputs.csv, source->path};
    TRY(json_print(run->chain.config, false, &scratch, &texts[0], error));
    *digest = cache_key((CacheKey){0}, numbers, sizeof numbers);
    for (size_t t = 0; t < COUNT(texts); t++)
        *digest = texts[t] ? cache_key(*digest, texts[t], strlen(texts[t])) : *digest;
    for (size_t f = 0; f < source->file_count; f++)
        *digest = cache_key(*digest, source->files[f].path, strlen(source->files[f].path));
    return OK;
}

static Status plan_and_place(Run *run, RunPlanner planner, void *context, CacheKey *job, Error *error) {
    const Network *network = run->ranks.network;
    const LocalRank *local = network->size > 1 ? &network->local : NULL;
    if (is_root(run))
        TRY(outputs_claim(&run->options.outputs, run->guard, error));
    TRY(planner(context, &run->chain_pool, &run->chain, error));
    TRY(request_placement(&run->chain, &run->options, local, run->pool, &run->placement, error));
    if (network->local.index == 0)
        warnings_add(&run->warnings, run->placement.passed_over);
    return local ? digest_job(run, job, error) : OK;
}

static Status begin_pass(Run *run, Error *error) {
    struct Pass *pass = &run->pass;
    pool_release(&pass->pool);
    *pass = (struct Pass){.timings = {run->schedules, .worker_list = &run->worker_list}, .has_failed = true};
    TRY(NEW(pass->timings.worker_cpis, run->worker_list.count, &pass->pool, error));
    TRY(NEW(pass->timings.lanes, run->worker_list.count, &pass->pool, error));
    if (is_root(run) && run->chain.whole) {
        OutputContents contents = {&run->chain, run_wanted(run), &run->worker_list, run_last_table(run),
                                   run->listener.keeps_cubes};
        TRY(outputs_create(&run->options, run->guard, &contents, &pass->pool, &pass->outputs, error));
    }
    pass->has_failed = false;
    return OK;
}

static Status prepare(Run *run, Error *error) {
    const Chain *chain = &run->chain;
    size_t workers = max_size(run->ranks.network->size, run->placement.device_count);
    TRY(placement_schedule(chain->modes, chain->mode_count, &run->placement, workers, run->pool, &run->schedules,
                           error));
    TRY(ranks_list_workers(&run->ranks, &run->placement, run->pool, &run->worker_list, error));
    Timing timing = !chain->whole ? UNTIMED : run->options.outputs.trace ? TIME_KERNELS : TIME_STEPS;
    TRY(workers_create(&run->placement, &run->schedules, timing, run->pool, &run->workers, error));
    run->workers.enter_thread = chain->whole ? hdf5_enter_thread : NULL;
    for (size_t m = 0; m < chain->mode_count && is_root(run); m++)
        warnings_add_stages(&run->warnings, chain->modes[m].plan, &run->placement.request);
    if (is_root(run) && chain->whole)
        warnings_add_input(&run->warnings, chain->whole);
    warnings_keep(&run->warnings);
    TRY(pool_hold(run->pool, &run->pass.pool, release_pool, error));
    return begin_pass(run, error);
}

static CacheKey digest_schedules(const Schedules *schedules) {
    CacheKey digest = {0};
    for (size_t m = 0; m < schedules->count; m++) {
        const size_t layout[] = {schedules->items[m]->batch_cpis, schedules->items[m]->step_count};
        digest = cache_key(digest, layout, sizeof layout);
    }
    return digest;
}

Status run_start(Run *run, FileGuard *guard, RunPlanner planner, void *context, Error *error) {
    const Ranks *ranks = &run->ranks;
    CacheKey job = {0};
    run->guard = guard;
    TRY(ranks_agree(ranks, plan_and_place(run, planner, context, &job, error), error));
    TRY(ranks_match(ranks, "its config, inputs or outputs", job, error));
    TRY(ranks_share_limits(ranks, &run->placement, error));
    TRY(ranks_agree(ranks, prepare(run, error), error));
    return ranks_match(ranks, "its batches or steps", digest_schedules(&run->schedules), error);
}

// Processing

static Status write_batch(void *context, size_t first, const Batch *batch, Error *error) {
    (void)first;
    Run *run = context;
    struct Pass *pass = &run->pass;
    TRY(vector_append(&pass->overflows, batch->overflows, batch->overflow_count, sizeof(Overflow), &pass->pool, error));
    if (run->listener.results)
        TRY(run->listener.results(run->listener.context, batch, error));
    return outputs_write(&pass->outputs, batch, error);
}

static Status count_batch(void *context, size_t first, const Batch *batch, Error *error) {
    (void)first;
    Run *run = context;
    struct Pass *pass = &run->pass;
    pass->cpis += batch->cpis;
    if (run->chain.whole)
        timings_add(&pass->timings, batch);
    TRY(outputs_trace(&pass->outputs, batch, error));
    if (run->listener.progress && !run->listener.progress(run->listener.context, pass->cpis))
        return FAIL(error, "cancelled after %zu CPI%s", pass->cpis, plural(pass->cpis));
    return OK;
}

Status run_feed(Run *run, const Mode *modes, Error *error) {
    Sink sink = {write_batch, count_batch, run};
    return ranks_run(&run->ranks, run->workers, modes, &sink, error);
}

static Status step(Run *run, size_t cpis, Error *error) {
    SCOPED Pool scratch = {0};
    const Chain *chain = &run->chain;
    Mode sliced[MAX_MODES];
    if (cpis == chain->whole->cpis.count)
        return run_feed(run, chain->modes, error);
    TRY(modes_slice(chain->modes, chain->mode_count, run->pass.cpis, cpis, &scratch, sliced, error));
    return run_feed(run, sliced, error);
}

// The files of a pass that has failed would lack some of its results.
static Status abandon_unless_ok(Run *run, Status status) {
    if (status != OK) {
        pool_release(&run->pass.pool);
        run->pass = (struct Pass){.has_failed = true};
    }
    return status;
}

Status run_step(Run *run, size_t cpis, Error *error) {
    double start_s = clock_s();
    if (run->pass.has_failed)
        return FAIL(error, "the run has failed or was cancelled; reset it to start again");
    cpis = min_size(cpis, run_cpis_left(run));
    Status status = cpis ? step(run, cpis, error) : OK;
    run->pass.timings.wall_s += clock_s() - start_s;
    return abandon_unless_ok(run, status);
}

static Rows unreviewed_overflows(const Run *run) {
    return (Rows){run->pass.overflows.items, run->pass.overflows.count};
}

Status run_check_cpis_left(const Run *run, Error *error) {
    Rows overflows = unreviewed_overflows(run);
    if (!overflows.count || overflows.count < run->pass.cpis - run->pass.reviewed_cpis)
        return OK;
    overflow_describe(run->chain.modes->plan, overflows, error);
    error_prepend(error, "no CPI is left: ");
    return FAILED;
}

static void mark_reviewed(Run *run) {
    run->pass.overflows.count = 0;
    run->pass.reviewed_cpis = run->pass.cpis;
}

void run_review(Run *run, const Source *source) {
    warnings_add_overflows(&run->warnings, run->chain.modes->plan, unreviewed_overflows(run));
    warnings_add_input(&run->warnings, source);
    mark_reviewed(run);
}

void run_forget(Run *run) {
    warnings_forget(&run->warnings);
    mark_reviewed(run);
}

// Ending

static Status note_warning(void *run, const char *line, Error *error) {
    (void)error;
    warnings_add(run_warnings(run), line);
    return OK;
}

Status run_flush(Run *run, Error *error) {
    return workers_flush(&run->workers, &(Sink){write_batch, NULL, run, note_warning}, error);
}

static Status finish(Run *run, Error *error) {
    TRY(run_check_cpis_left(run, error));
    TRY(run_flush(run, error));
    run_review(run, run->chain.whole);
    if (run->pass.outputs.result)
        TRY(result_writer_add_learnt(run->pass.outputs.result, run->workers.ordered, error));
    return outputs_commit(&run->pass.outputs, &run->pass.timings, &run->warnings, error);
}

Status run_finish(Run *run, Error *error) {
    return is_root(run) ? abandon_unless_ok(run, finish(run, error)) : OK;
}

Status run_reset(Run *run, Error *error) {
    warnings_forget(&run->warnings);
    ordered_reset(run->workers.ordered);
    if (run->chain.whole)
        run->chain.whole->findings = (Findings){0};
    return abandon_unless_ok(run, begin_pass(run, error));
}

// Asking

const Chain *run_chain(const Run *run) {
    return &run->chain;
}

ValueSet run_wanted(const Run *run) {
    return run->placement.request.wanted;
}

const Value *run_last_table(const Run *run) {
    const Plan *plan = run->chain.modes->plan;
    for (size_t v = plan->value_count; v-- > 0;)
        if (plan->values[v].table && run_wanted(run) & value_bit(&plan->values[v]))
            return &plan->values[v];
    return NULL;
}

const Placement *run_placement(const Run *run) {
    return &run->placement;
}

const Timings *run_timings(const Run *run) {
    return &run->pass.timings;
}

Warnings *run_warnings(Run *run) {
    return &run->warnings;
}

bool run_has_ordered_stages(const Run *run) {
    return run->workers.ordered != NULL;
}

size_t run_cpis_in_flight(const Run *run) {
    size_t cpis = 0;
    for (size_t m = 0; m < run->schedules.count; m++)
        cpis += run->schedules.items[m]->batch_cpis * run->schedules.items[m]->slots;
    return cpis * run->workers.count;
}

size_t run_cpis_left(const Run *run) {
    return run->chain.whole ? run->chain.whole->cpis.count - run->pass.cpis : 0;
}

#include "cli/outputs.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/setup.h"

static OutputOptions paths;
static size_t shown_rows = 20;

static const Option options[] = {
    {"output", OPTION_TEXT, &paths.result, "RESULT.h5", "The result file.", 'o'},
    {"csv", OPTION_TEXT, &paths.csv, "FILE", "The plots as CSV, or the detections if the chain ends with those."},
    {"trace", OPTION_TEXT, &paths.trace, "FILE", "A timeline, as Chrome trace JSON for Perfetto."},
    {"rows", OPTION_COUNT, &shown_rows, "N", "How many plots to print (20)."},
    CHAIN_OPTIONS,
    BACKEND_OPTIONS,
    SCHEDULE_OPTIONS,
    {"tap-cpis", OPTION_TEXT, &paths.tap_cpis, "LIST", "Store cubes of these CPIs only, as in 0,4-7."},
    {"tap-channels", OPTION_TEXT, &paths.tap_channels, "LIST", "Store cubes of these channels or beams only."},
    {0},
};

typedef struct {
    Outputs outputs;
    Timings timings;
    Progress *progress;
    Vector shown;
    size_t rows;
    Pool *pool;
} Run;

static Status write_batch(void *context, size_t first, const Batch *batch, Error *error) {
    Run *run = context;
    const Value *table = run->outputs.last_table;
    if (table) {
        Rows rows = table_rows(batch->data[table->index]);
        run->rows += rows.count;
        TRY(vector_append(&run->shown, rows.rows, min_size(rows.count, shown_rows - run->shown.count),
                          table->table->row_size, run->pool, error));
    }
    return outputs_write(&run->outputs, first, batch, error);
}

static Status note_batch(void *context, size_t first, const Batch *batch, Error *error) {
    Run *run = context;
    timings_add(&run->timings, batch);
    TRY(outputs_trace(&run->outputs, first, batch, error));
    return progress_update(run->progress, first + batch->cpis, error);
}

static Status process(Run *run, const Chain *chain, const Placement *placement, Error *error) {
    SCOPED Pool pool = {0};
    const Schedule *schedule = run->timings.schedule;
    Device *device;
    Executor *executor;
    TRY(setup_device(placement, &pool, &device, error));
    TRY(executor_create(schedule, device, true, &pool, &executor, error));
    TRY(progress_start(chain->source->cpis.count, &pool, &run->progress, error));
    TRY(outputs_create(&paths, chain, schedule, placement->name, &pool, &run->outputs, error));
    double start_s = clock_s();
    TRY(stream_run(executor, chain->start, chain->source, &(Sink){write_batch, note_batch, run}, error));
    run->timings.wall_s = clock_s() - start_s;
    return outputs_commit(&run->outputs, &run->timings, error);
}

static void print_summary(const Run *run, const Placement *placement) {
    const Timings *timings = &run->timings;
    Lane bound = timings_bound(timings);
    fprintf(stderr, "%zu CPIs on %s%s in %.3g s: %.1f Msample/s", timings->cpis,
            placement->request.limits ? "OpenCL device " : "the ", placement->name, timings->wall_s,
            timings_samples_per_s(timings) / 1e6);
    if (!isnan(timings_real_time_multiple(timings)))
        fprintf(stderr, ", %.3g times real time", timings_real_time_multiple(timings));
    fprintf(stderr, ", bound by %s (%.0f%% of the time)\n", lane_name(bound),
            100 * timings->lane_s[bound] / timings->wall_s);
}

static Status run_chain(Call *call, Error *error) {
    Chain chain;
    Placement placement;
    Schedule *schedule;
    TRY(check_outputs(call, (const char *[]){paths.result, paths.csv, paths.trace}, 3, error));
    TRY(setup_chain(call, &chain, error));
    TRY(setup_placement(&chain, call->pool, &placement, error));
    TRY(schedule_create(chain.plan, &placement.request, call->pool, &schedule, error));
    Run run = {.timings = {schedule}, .pool = call->pool};
    TRY(process(&run, &chain, &placement, error));
    if (run.outputs.last_table)
        print_rows(run.outputs.last_table, (Rows){run.shown.items, run.shown.count}, run.rows, chain.truth);
    fflush(stdout);
    warn_of_input(chain.source);
    print_summary(&run, &placement);
    return OK;
}

const Command run_command = {
    "run", "CHAIN.json INPUT...", "Run a chain on captures, and print its plots.", 2, SIZE_MAX, options, run_chain};

// Times a chain on a capture's first CPIs, from samples that are on the device to its last table on the host.
//
// usage: resident-times CONFIG CAPTURE DEVICE BATCH TABLE.csv
//
// It prints a line of JSON, and writes the table of the last timed run of the first batch.
#include "config/load.h"
#include "io/table/csv.h"
#include "pipeline/engine/worker.h"
#include "stages/registry.h"
#include "tests/unit/support.h"

#include <stdlib.h>

enum { REPEATS = 25, STREAM_ROUNDS = 8 };

typedef struct {
    const Schedule *schedule;
    const Value *table;
    Executor *executor;
    Batch first; // the first slot's last
} Loaded;

// With `overlap`, as many batches are in flight as in a run.
static Loaded load(const Mode *mode, size_t cpis, bool overlap, bool timed, Pool *memory) {
    const Plan *plan = mode->plan;
    Request request = {.end = plan->stage_count,
                       .wanted = plan_results(plan, plan->stage_count),
                       .side = SIDE_DEVICE,
                       .limits = &device->info.limits,
                       .cpis = MAX_SLOTS * cpis,
                       .batch_cpis = cpis,
                       .no_overlap = !overlap};
    Loaded self = {.table = plan->stages[plan->stage_count - 1].out[0]};
    Schedule *schedule;
    MUST(schedule_create(plan, &request, memory, &schedule, &error));
    MUST(executor_create(schedule, device, timed ? TIME_KERNELS : UNTIMED, memory, &self.executor, &error));
    CHECK(schedule->batch_cpis == cpis && mode->source->cpis.count % cpis == 0, "the batches do not fit");
    for (size_t s = 0; s < schedule->slots; s++) {
        MUST(
            executor_read(self.executor, mode->start, mode->source, s * cpis % mode->source->cpis.count, cpis, &error));
        MUST(executor_submit(self.executor, cpis, &error));
        MUST(executor_collect(self.executor, &self.first, &error));
    }
    MUST(executor_poison(self.executor, &error));
    self.schedule = schedule;
    return self;
}

static void collect(Loaded *self, Batch *batch) {
    SCOPED Pool scratch = {0};
    Rows rows;
    MUST(executor_collect(self->executor, batch, &error));
    batch_label(batch);
    MUST(rows_export(self->table, cpis_of_batch(batch), table_rows(batch->data[self->table->index]), &scratch, &rows,
                     &error));
}

// For each batch.
static double median_ms(Loaded *self, size_t rounds) {
    size_t slots = self->schedule->slots, batches = rounds * slots;
    double seconds[REPEATS];
    CHECK(slots > 0, "no batch is in flight");
    for (size_t r = 0; r < REPEATS; r++) {
        double start_s = clock_s();
        for (size_t b = 0; b < batches + slots; b++) {
            if (b >= slots)
                collect(self, b % slots ? &(Batch){0} : &self->first);
            if (b < batches)
                MUST(executor_resubmit(self->executor, &error));
        }
        seconds[r] = clock_s() - start_s;
    }
    return 1e3 * median(seconds, REPEATS) / (double)batches;
}

static void print_steps(const Mode *mode, size_t cpis) {
    SCOPED Pool scratch = {0};
    Loaded stream = load(mode, cpis, false, true, &scratch);
    const char *name, *separator = "";
    median_ms(&stream, 1);
    for (size_t s = 0; s < stream.schedule->step_count; s++) {
        if (stream.schedule->steps[s].kind != STEP_RUN)
            continue;
        MUST(step_name(&stream.schedule->steps[s], &scratch, &name, &error));
        printf("%s\"%s\": %g", separator, name, 1e3 * timeline_step_s(stream.first.timeline, s));
        separator = ", ";
    }
}

int main(int argc, char **argv) {
    DeviceInfo info;
    cJSON *config;
    Chain chain;
    OutputFile *file;
    CHECK(argc == 6, "usage: resident-times CONFIG CAPTURE DEVICE BATCH TABLE.csv");
    size_t cpis = strtoul(argv[4], NULL, 10);
    MUST(device_select(argv[3], &pool, &info, &error));
    MUST(device_open(&info, &pool, &device, &error));
    MUST(config_read(argv[1], &pool, &config, &error));
    MUST(chain_open(config, argv[1], (Origin){argv[2]}, &stage_registry, &pool, &chain, &error));

    Loaded alone = load(chain.modes, cpis, false, false, &pool), stream = load(chain.modes, cpis, true, false, &pool);
    printf("{\"device\": \"%s\", \"alone_ms\": %g, ", info.name, median_ms(&alone, 1));
    printf("\"stream_ms\": %g, \"in_flight\": %zu, \"steps_ms\": {", median_ms(&stream, STREAM_ROUNDS),
           stream.schedule->slots);
    print_steps(chain.modes, cpis);
    puts("}}");

    MUST(csv_create(argv[5], stream.table->table, &pool, &file, &error));
    MUST(csv_append(file, stream.table, cpis_of_batch(&stream.first),
                    table_rows(stream.first.data[stream.table->index]), &error));
    MUST(output_commit(&file, 1, &error));
    pool_release(&pool);
    return 0;
}

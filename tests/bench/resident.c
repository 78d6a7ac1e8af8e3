// Times a chain on a capture's first CPIs, from samples that are on the device to its last table on the host.
//
// usage: resident-times CONFIG CAPTURE DEVICE BATCH TABLE.csv
//
// It prints a line of JSON, and writes the table of the stream's last batch.
#include "analysis/resident.h"
#include "config/load.h"
#include "io/table/csv.h"
#include "stages/registry.h"
#include "tests/unit/support.h"

#include <stdlib.h>

enum { REPEATS = 25, STREAM_ROUNDS = 8 };

static Status read_batch(const void *context, Executor *executor, size_t first, Error *failure) {
    const Mode *mode = context;
    return executor_read(executor, mode->start, mode->source, first % mode->source->cpis.count,
                         executor_schedule(executor)->batch_cpis, failure);
}

// With `overlap`, as many batches are in flight as in a run.
static Resident load(const Mode *mode, size_t cpis, bool overlap, Timing timing) {
    const Plan *plan = mode->plan;
    Request request = {.end = plan->stage_count,
                       .wanted = plan_results(plan, plan->stage_count),
                       .side = SIDE_DEVICE,
                       .limits = &device->info.limits,
                       .cpis = MAX_SLOTS * cpis,
                       .batch_cpis = cpis,
                       .no_overlap = !overlap};
    Resident resident;
    Schedule *schedule;
    MUST(schedule_create(plan, &request, &pool, &schedule, &error));
    CHECK(schedule->batch_cpis == cpis && mode->source->cpis.count % cpis == 0, "the batches do not fit");
    MUST(resident_create(schedule, device, timing, read_batch, mode, &pool, &resident, &error));
    resident.exported = plan->stages[plan->stage_count - 1].out[0];
    return resident;
}

// For each batch.
static double median_ms(Resident *resident, size_t rounds) {
    double seconds[REPEATS];
    for (size_t r = 0; r < REPEATS; r++)
        MUST(resident_run(resident, rounds, &seconds[r], &error));
    return 1e3 * median(seconds, REPEATS) / (double)(rounds * resident->schedule->slots);
}

static void print_steps(Resident timed) {
    const char *name, *separator = "";
    median_ms(&timed, 1);
    for (size_t s = 0; s < timed.schedule->step_count; s++) {
        if (timed.schedule->steps[s].kind != STEP_RUN)
            continue;
        MUST(step_name(&timed.schedule->steps[s], &pool, &name, &error));
        printf("%s\"%s\": %g", separator, name, 1e3 * timeline_step_s(timed.last.timeline, s));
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

    Resident alone = load(chain.modes, cpis, false, UNTIMED), stream = load(chain.modes, cpis, true, TIME_STEPS);
    printf("{\"device\": \"%s\", \"alone_ms\": %g, ", info.name, median_ms(&alone, 1));
    printf("\"stream_ms\": %g, \"in_flight\": %zu, \"steps_ms\": {", median_ms(&stream, STREAM_ROUNDS),
           stream.schedule->slots);
    print_steps(load(chain.modes, cpis, false, TIME_KERNELS));
    puts("}}");

    MUST(csv_create(argv[5], stream.exported->table, &pool, &file, &error));
    MUST(csv_append(file, stream.exported, cpis_of_batch(&stream.last),
                    table_rows(stream.last.data[stream.exported->index]), &error));
    MUST(output_commit(&file, 1, &error));
    pool_release(&pool);
    return 0;
}

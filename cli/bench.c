#include "analysis/bench.h"
#include "cli/common/print.h"
#include "cli/common/setup.h"
#include "config/overrides.h"
#include "stages/registry.h"

#include <string.h>

static bool as_json, pauses;
static size_t repeats = 15, batch_cpis = SIZE_MAX, channels, pulses, samples;

static const Option options[] = {
    {"json", OPTION_FLAG, &as_json, NULL, "Print a line of JSON for each workload."},
    {"pause", OPTION_FLAG, &pauses, NULL,
     "Before and after timed runs, print a line and wait for one, so that a script can take several in turn."},
    {"repeats", OPTION_COUNT, &repeats, "N", "Timed runs, of which the median counts (15)."},
    {"batch", OPTION_COUNT, &batch_cpis, "CPIS",
     "CPIs in each batch, if that many fit (1 alone, and as in `run` for the stream)."},
    {"channels", OPTION_COUNT, &channels, "N", "Channels, in place of the workload's."},
    {"pulses", OPTION_COUNT, &pulses, "N", "Pulses in a CPI, likewise."},
    {"samples", OPTION_COUNT, &samples, "N", "Samples in a pulse, likewise."},
    SET_OPTION,
    BACKEND_OPTIONS,
    MEMORY_OPTION,
    {0},
};

// Of the cubes that a step reads and writes; tables are small beside them.
static size_t bytes_moved(const Step *step, size_t cpis) {
    const Value *in = step->stages->in[0], *out = step_last_stage(step)->out[0];
    return (in->table ? 0 : value_bytes(in, cpis)) + (out->table ? 0 : value_bytes(out, cpis));
}

static Status add_profile(const Measurement *measured, Pool *pool, cJSON *json, Error *error) {
    const Schedule *schedule = measured->timings.schedules.items[0];
    cJSON *steps = cJSON_AddObjectToObject(json, "steps_ms"), *bytes = cJSON_AddObjectToObject(json, "steps_bytes");
    for (size_t s = 0; s < schedule->step_count; s++) {
        const char *name;
        TRY(step_name(&schedule->steps[s], pool, &name, error));
        if (schedule->steps[s].kind == STEP_DOWNLOAD)
            TRY(pool_printf(pool, &name, error, "download %s", name));
        if (schedule->steps[s].kind != STEP_UPLOAD)
            cJSON_AddNumberToObject(steps, name, 1e3 * measured->timings.step_s[0][s] / (double)measured->repeats);
        if (schedule->steps[s].kind == STEP_RUN)
            cJSON_AddNumberToObject(bytes, name, (double)bytes_moved(&schedule->steps[s], schedule->batch_cpis));
    }
    cJSON *kernels = cJSON_AddObjectToObject(json, "kernels_ms");
    for (size_t k = 0; k < measured->kernel_count; k++)
        cJSON_AddNumberToObject(kernels, measured->kernels[k].name, 1e3 * measured->kernels[k].seconds);
    return OK;
}

static Status report(const Workload *workload, const Chain *chain, const char *device, const Measurement *measured,
                     Pool *pool, Error *error) {
    const Schedule *schedule = measured->timings.schedules.items[0];
    size_t cpis = schedule->batch_cpis, cells = cube_cells(&schedule->plan->values[0].cube);
    double samples_per_s = (double)(cpis * cells) / measured->median_s;
    const char *text;
    cJSON *json;
    TRY(json_hold(cJSON_CreateObject(), pool, &json, error));
    cJSON_AddStringToObject(json, "workload", workload->name);
    double shape[] = {(double)workload->channels, (double)workload->pulses, (double)workload->samples};
    json_set(json, "shape", cJSON_CreateDoubleArray(shape, COUNT(shape)));
    cJSON_AddNumberToObject(json, "cpis", (double)cpis);
    json_set(json, "config", cJSON_Duplicate(chain->config, true));
    cJSON_AddStringToObject(json, "device", device);
    cJSON_AddNumberToObject(json, "total_ms", 1e3 * measured->median_s);
    cJSON_AddNumberToObject(json, "fastest_ms", 1e3 * measured->fastest_s);
    cJSON_AddNumberToObject(json, "samples_per_s", samples_per_s);
    cJSON_AddNumberToObject(json, "sustained_ms", 1e3 * measured->sustained_s);
    cJSON_AddNumberToObject(json, "stream_batch_cpis", (double)measured->stream_batch_cpis);
    cJSON_AddNumberToObject(json, "stream_batches_in_flight", (double)measured->stream_slots);
    cJSON_AddNumberToObject(json, "detections", (double)measured->detections);
    cJSON_AddNumberToObject(json, "plots", (double)measured->plots);
    cJSON_AddNumberToObject(json, "power_error", measured->power_error);
    TRY(add_profile(measured, pool, json, error));
    if (as_json) {
        TRY(json_print(json, false, pool, &text, error));
        puts(text);
        return OK;
    }
    printf("%s (%zu x %zu x %zu) on %s: %.3f ms, %.3g Gsample/s\n", workload->name, workload->channels,
           workload->pulses, workload->samples, device, 1e3 * measured->median_s, samples_per_s / 1e9);
    for (const cJSON *step = cJSON_GetObjectItem(json, "steps_ms")->child; step; step = step->next)
        printf("  %-26s %9.3f ms\n", step->string, step->valuedouble);
    printf("  sustained: %.4f ms a CPI, %.3g Gsample/s, in batches of %zu with %zu in flight\n",
           1e3 * measured->sustained_s, (double)cells / measured->sustained_s / 1e9, measured->stream_batch_cpis,
           measured->stream_slots);
    printf("  checked: all %zu targets found; %zu detections and %zu plots match the CPU twins; power within %.1e\n",
           measured->targets, measured->detections, measured->plots, measured->power_error);
    return OK;
}

static void wait_for_turn(bool before) {
    if (!pauses)
        return;
    puts(before ? "ready" : "timed");
    fflush(stdout);
    for (int typed = 0; typed != '\n' && typed != EOF;)
        typed = getchar();
}

static Status bench_workload(Workload workload, Device *device, Error *error) {
    SCOPED Pool pool = {0};
    const char *text;
    cJSON *config;
    Chain chain;
    Measurement measurement;
    size_t asked_cpis = batch_cpis == SIZE_MAX ? 0 : batch_cpis;
    workload.channels = channels ? channels : workload.channels;
    workload.pulses = pulses ? pulses : workload.pulses;
    workload.samples = samples ? samples : workload.samples;
    TRY(workload_config(&workload, &pool, &text, error));
    TRY(json_parse(text, &pool, &config, error));
    TRY(config_override_all(config, shared.settings.items, shared.settings.count, error));
    TRY(chain_plan(config, &stage_registry, ELEMENT_COMPLEX64,
                   (size_t[]){workload.channels, workload.pulses, workload.samples}, &pool, &chain, error));
    if (chain.mode_count > 1)
        return FAIL(error, "a workload has one PRF and one number of pulses, but --set gives it %zu modes",
                    chain.mode_count);
    TRY(bench_measure(chain.modes->plan, device, shared.no_fuse, shared.memory_cap, asked_cpis, repeats, wait_for_turn,
                      &pool, &measurement, error));
    if (measurement.timings.schedules.items[0]->batch_cpis < asked_cpis)
        fprintf(stderr, "warning: %s: only %zu of the %zu CPIs fit, so each run has that many\n", workload.name,
                measurement.timings.schedules.items[0]->batch_cpis, batch_cpis);
    return report(&workload, &chain, device ? device->info.name : "CPU twins", &measurement, &pool, error);
}

static Status bench(Call *call, Error *error) {
    size_t asked = 0, known = 0;
    for (const Workload *workload = workloads; workload->name; workload++, known++)
        for (size_t i = 0; i < call->operand_count; i++)
            asked |= (size_t)(strcmp(call->operands[i], workload->name) == 0) << known;
    if ((size_t)__builtin_popcountl(asked) != call->operand_count)
        return FAIL(error, "bench: the workloads are small, medium, array and long; name each at most once");
    if (repeats == 0 || batch_cpis == 0)
        return FAIL(error, "--%s: at least one is needed", repeats ? "batch" : "repeats");

    Device *device;
    Caller caller;
    TRY(setup_caller(&caller, error));
    TRY(caller_backend(&caller, call->pool, &device, error));
    for (size_t w = 0; w < known; w++)
        if (!asked || asked >> w & 1)
            TRY_AT(bench_workload(workloads[w], device, error), error, "%s: ", workloads[w].name);
    return OK;
}

const Command bench_command = {
    "bench",
    "[small] [medium] [array] [long]",
    "Time the standard chain on resident data, and check its outputs.\nWith no workload named, all four run.",
    0,
    SIZE_MAX,
    options,
    bench};

#include "analysis/bench.h"

#include "analysis/difference.h"
#include "analysis/resident.h"
#include "analysis/runner.h"
#include "pipeline/engine/label.h"
#include "sim/truth.h"
#include "stages/cfar/detection_table.h"
#include "stages/plots/plot_table.h"
#include "stages/plots/truth.h"

#include <string.h>

#define SAMPLE_RATE_HZ 1e7
#define PEAK_SNR_DB 28.0
enum { TARGETS = 100, WARM_UPS = 3, STREAMS = 5 };

const Workload workloads[] = {
    {"small", 1, 16, 8192, 84, 16},
    {"medium", 1, 128, 9000, 1000, 256},
    {"array", 16, 128, 9000, 1000, 256},
    {"long", 8, 256, 32768, 512, 256},
    {0},
};

Status workload_config(const Workload *workload, Pool *pool, const char **config, Error *error) {
    return pool_printf(pool, config, error,
                       "{\"radar\": {\"carrier_hz\": 1e10, \"prf_hz\": 250, \"sample_rate_hz\": %g,"
                       "             \"bandwidth_hz\": %g, \"pulse_width_s\": %g},"
                       " \"stages\": ["
                       "  {\"type\": \"pulse_compression\", \"window\": \"hamming\"},"
                       "  {\"type\": \"mti\", \"pulses\": 3},"
                       "  {\"type\": \"mtd\", \"window\": \"hamming\", \"fft_size\": %zu},"
                       "  {\"type\": \"square_law\"},"
                       "  {\"type\": \"cfar\", \"guard\": 2, \"train\": 16, \"rank\": 24, \"pfa\": 1e-6,"
                       "   \"calibration\": \"textbook\"},"
                       "  {\"type\": \"plots\"}]}",
                       SAMPLE_RATE_HZ, SAMPLE_RATE_HZ, (double)workload->pulse_samples / SAMPLE_RATE_HZ,
                       workload->doppler_bins);
}

// Simulating every map would take far longer than all that is timed. So one map's echoes and one map's noise are
// simulated, and each map is those echoes in that noise, rotated by an amount of its own.
typedef struct {
    Target targets[TARGETS];
    Scene scene;
    float complex *echoes, *noise;
} Signals;

// Targets are spread evenly in range, and over the half of the Doppler band that is farthest from the clutter notch.
static void lay_out_scene(const Plan *plan, Target *targets, Scene *scene) {
    const Radar *radar = &plan->radar;
    const Cube *input = &plan->values[0].cube, *map = &plan_newest(plan, QUANTITY_POWER)->cube;
    double gain_db = decibels(radar->pulse_width_s * radar->sample_rate_hz * (double)input->rows.length);
    for (int t = 0; t < TARGETS; t++) {
        double doppler_hz = fold(0.25 + 0.5 * fmod(t * M_SQRT2, 1), 1) * radar->prf_hz;
        targets[t] = (Target){axis_position(&map->columns, (t + 0.5) / TARGETS * (double)map->whole_columns),
                              radar_range_rate_mps(radar, doppler_hz), PEAK_SNR_DB - gain_db};
    }
    *scene = (Scene){*radar, 1, 1, input->rows.length, input->columns.length, 1, 0, targets, TARGETS, .restart = true};
}

static Status simulate_map(const Scene *scene, Pool *pool, float complex **map, Error *error) {
    SCOPED Pool scratch = {0};
    Source *source;
    TRY(NEW(*map, scene->pulses * scene->samples, pool, error));
    TRY(scene_source(scene, &scratch, &source, error));
    return source_read(source, 0, 1, *map, error);
}

static Status signals_create(const Plan *plan, Pool *pool, Signals *self, Error *error) {
    lay_out_scene(plan, self->targets, &self->scene);
    Scene empty = self->scene;
    empty.noise_power = 1;
    empty.target_count = 0;
    TRY(simulate_map(&self->scene, pool, &self->echoes, error));
    return simulate_map(&empty, pool, &self->noise, error);
}

// Fills the executor's next batch with the CPIs from `first` on.
static Status signals_fill(const void *signals, Executor *executor, size_t first, Error *error) {
    (void)error;
    const Signals *self = signals;
    const Schedule *schedule = executor_schedule(executor);
    const Plan *plan = schedule->plan;
    const Cube *cube = &plan->values[0].cube;
    float complex *maps = executor_input(executor, plan->values);
    size_t cells = cube_map_cells(cube);
    for (size_t c = 0; c < schedule->batch_cpis; c++)
        executor_next_cpis(executor)[c] = cpi_describe((Cpis){0}, cube, &plan->radar, (int)(first + c));
#pragma omp parallel for
    for (size_t map = 0; map < schedule->batch_cpis * cube->channels; map++) {
        size_t turn = (size_t)(fmod((double)(first * cube->channels + map) * M_SQRT2, 1) * (double)cells);
        for (size_t n = 0; n < cells; n++)
            maps[map * cells + n] = self->echoes[n] + self->noise[n < turn ? n + cells - turn : n - turn];
    }
    return OK;
}

static Status check_targets(const Scene *scene, const Value *value, const Batch *batch, Error *error) {
    size_t channels = batch->schedule->plan->values[0].cube.channels;
    for (size_t map = 0; map < batch->cpis * channels; map++) {
        int cpi = batch->cpi[map / channels].number, channel = (int)(map % channels);
        for (size_t t = 0; t < scene->target_count; t++) {
            Truth truth = scene_truth(scene, (size_t)cpi, t);
            bool found = false;
            Rows near = rows_of_map(table_rows(batch->data[value->index]), &plot_table, cpi, channel);
            for (const Plot *plot = near.rows; !found && near.count-- > 0; plot++)
                found = plot_near_truth(value, plot, &truth);
            if (!found)
                return FAIL(error, "the target at %.0f m has no plot in channel %d", truth.range_m, channel);
        }
    }
    return OK;
}

static Status check_tables(const Plan *plan, const Batch *tested, const Batch *reference, Error *error) {
    const Value *plots = plan_batch_table(plan, &plot_table);
    const Value *cells = plan_batch_table(plan, &detection_table);
    size_t d = cells->index;
    Rows detections[] = {table_rows(tested->data[d]), table_rows(reference->data[d])};
    Rows plot_rows[] = {table_rows(tested->data[plots->index]), table_rows(reference->data[plots->index])};
    Difference difference = {0};
    difference_add_table(&difference, cells, detections, NULL, (TableTolerance){DEFAULT_BORDERLINE_TOLERANCE});
    difference_add_table(&difference, plots, plot_rows, detections, (TableTolerance){DEFAULT_BORDERLINE_TOLERANCE});
    for (const Finding *f = difference.findings; f < difference.findings + difference.finding_count; f++)
        if (!f->borderline)
            return FAIL(error,
                        "%zu detections and plots differ from the CPU twins'; range bin %.0f, Doppler bin %.0f: %s",
                        difference.mismatched, f->key[2], f->key[3], f->why);
    return OK;
}

// Tapping the power map changes no kernel, but adds a download, so it has a run of its own.
static Request up_to_power(const Plan *plan, Request request) {
    const Value *power = plan_newest(plan, QUANTITY_POWER);
    request.end = plan_stages_before(plan, power);
    request.wanted = value_bit(power);
    return request;
}

static Status check_power(const Plan *plan, Request request, Device *device, const Batch *reference,
                          Measurement *measurement, Error *error) {
    SCOPED Pool scratch = {0};
    const Value *power = plan_newest(plan, QUANTITY_POWER);
    Difference difference = {0};
    Runner runner;
    TRY(runner_create(plan, up_to_power(plan, request), device, &scratch, &runner, error));
    TRY(runner_run(&runner, reference, error));
    difference_add_cube(&difference, power,
                        (const void *[]){runner.batch.data[power->index], reference->data[power->index]}, 0, 0,
                        (Numbering){reference->cpis * power->cube.channels}, DEFAULT_RMS_TOLERANCE);
    measurement->power_error = difference.rms_error;
    return difference.failed ? FAIL(error, "power differs from the CPU twins' by %.2g", difference.rms_error) : OK;
}

static Status twins_create(const Schedule *schedule, Pool *pool, Runner *twins, Error *error) {
    const Plan *plan = schedule->plan;
    Request request = {.end = plan->stage_count,
                       .wanted = schedule->wanted | value_bit(plan_newest(plan, QUANTITY_POWER)),
                       .no_fuse = true,
                       .cpis = schedule->batch_cpis,
                       .batch_cpis = schedule->batch_cpis};
    return runner_create(plan, request, NULL, pool, twins, error);
}

// Leaves the twins' batch, with its power map, in `twins`.
static Status check(const Signals *signals, const Batch *batch, Runner *twins, Error *error) {
    const Plan *plan = batch->schedule->plan;
    TRY(runner_run(twins, batch, error));
    batch_label(&twins->batch);
    TRY(check_tables(plan, batch, &twins->batch, error));
    return check_targets(&signals->scene, plan_batch_table(plan, &plot_table), batch, error);
}

// Of the timed batches only the last is still there, so the other slots are checked in one more round.
static Status check_stream(const Signals *signals, Resident *resident, Error *error) {
    SCOPED Pool scratch = {0};
    Runner twins;
    TRY(twins_create(resident->schedule, &scratch, &twins, error));
    TRY(check(signals, &resident->last, &twins, error));
    for (size_t s = 1; s < resident->schedule->slots; s++)
        TRY(executor_resubmit(resident->executor, error));
    while (executor_in_flight(resident->executor)) {
        TRY(executor_collect_labelled(resident->executor, &resident->last, error));
        TRY(check(signals, &resident->last, &twins, error));
    }
    return OK;
}

static Status measure_latency(const Signals *signals, const Schedule *schedule, Device *device, Pool *pool,
                              Runner *twins, Measurement *measurement, Error *error) {
    SCOPED Pool scratch = {0};
    const Plan *plan = schedule->plan;
    Resident resident;
    double *seconds;
    TRY(NEW(seconds, measurement->repeats, &scratch, error));
    TRY(resident_create(schedule, device, UNTIMED, signals_fill, signals, &scratch, &resident, error));
    measurement->pause(true);
    TRY(resident_run(&resident, WARM_UPS, seconds, error));
    for (size_t run = 0; run < measurement->repeats; run++)
        TRY(resident_run(&resident, 1, &seconds[run], error));
    measurement->pause(false);
    measurement->median_s = median(seconds, measurement->repeats);
    measurement->fastest_s = seconds[0];
    measurement->detections = table_rows(resident.last.data[plan_batch_table(plan, &detection_table)->index]).count;
    measurement->plots = table_rows(resident.last.data[plan_batch_table(plan, &plot_table)->index]).count;
    measurement->targets = TARGETS * schedule->batch_cpis * plan->values[0].cube.channels;
    TRY(twins_create(schedule, pool, twins, error));
    return check(signals, &resident.last, twins, error);
}

static void add_kernels(const Timeline *timeline, Measurement *measurement) {
    for (const Span *span = timeline->spans; span < timeline->spans + timeline->count; span++) {
        KernelTime *kernel = measurement->kernels, *end = kernel + measurement->kernel_count;
        while (kernel < end && strcmp(kernel->name, span->name) != 0)
            kernel++;
        if (span->lane != LANE_DEVICE || kernel == measurement->kernels + MAX_TIMED_KERNELS)
            continue;
        measurement->kernel_count += kernel == end;
        *kernel =
            (KernelTime){span->name, kernel->seconds + (span->end_s - span->start_s) / (double)measurement->repeats};
    }
}

static Status profile(const Signals *signals, const Schedule *schedule, Device *device, Measurement *measurement,
                      Error *error) {
    SCOPED Pool scratch = {0};
    Resident resident;
    double seconds;
    TRY(resident_create(schedule, device, TIME_KERNELS, signals_fill, signals, &scratch, &resident, error));
    measurement->pause(true);
    TRY(resident_run(&resident, WARM_UPS, &seconds, error));
    for (size_t run = 0; run < measurement->repeats; run++) {
        TRY(resident_run(&resident, 1, &seconds, error));
        timings_add(&measurement->timings, &resident.last);
        add_kernels(resident.last.timeline, measurement);
    }
    measurement->pause(false);
    return OK;
}

// The stream's start and end count, and event timing is on, as it is in a run.
static Status measure_stream(const Signals *signals, const Plan *plan, Request request, Device *device,
                             Measurement *measurement, Error *error) {
    SCOPED Pool scratch = {0};
    Schedule *schedule;
    Resident resident;
    double seconds[STREAMS];
    size_t streams = min_size(STREAMS, measurement->repeats);
    request.cpis = INT32_MAX;
    TRY(schedule_create(plan, &request, &scratch, &schedule, error));
    TRY(resident_create(schedule, device, TIME_STEPS, signals_fill, signals, &scratch, &resident, error));
    measurement->pause(true);
    TRY(resident_run(&resident, 1, seconds, error));
    for (size_t s = 0; s < streams; s++)
        TRY(resident_run(&resident, measurement->repeats, &seconds[s], error));
    measurement->pause(false);
    measurement->stream_batch_cpis = schedule->batch_cpis;
    measurement->stream_slots = schedule->slots;
    measurement->sustained_s =
        median(seconds, streams) / (double)(measurement->repeats * schedule->slots * schedule->batch_cpis);
    return check_stream(signals, &resident, error);
}

// The timed runs and the check of power take their turns in the same memory.
static Status shrink_to_fit(const Plan *plan, Request *request, Error *error) {
    SCOPED Pool scratch = {0};
    const Request turns[] = {*request, up_to_power(plan, *request)};
    for (size_t t = 0; t < COUNT(turns); t++) {
        Schedule *schedule;
        TRY(schedule_create(plan, &turns[t], &scratch, &schedule, error));
        request->cpis = request->batch_cpis = min_size(request->cpis, schedule->batch_cpis);
    }
    return OK;
}

Status bench_measure(const Plan *plan, Device *device, bool no_fuse, size_t memory_cap, size_t cpis, size_t repeats,
                     Pause pause, Pool *pool, Measurement *measurement, Error *error) {
    SCOPED Pool scratch = {0};
    Signals signals;
    Runner twins;
    Schedule *schedule;
    if (!plan_batch_table(plan, &plot_table))
        return FAIL(error, "the chain must end with plots");
    const Request stream = {.end = plan->stage_count,
                            .wanted = plan_results(plan, plan->stage_count),
                            .side = device ? SIDE_DEVICE : SIDE_HOST,
                            .no_fuse = no_fuse,
                            .limits = device ? &device->info.limits : NULL,
                            .batch_cpis = cpis,
                            .memory_cap = memory_cap};
    Request alone = stream;
    alone.cpis = alone.batch_cpis = max_size(cpis, 1);
    alone.no_overlap = true;
    TRY(shrink_to_fit(plan, &alone, error));
    TRY(schedule_create(plan, &alone, pool, &schedule, error));
    *measurement = (Measurement){repeats, pause, .timings.schedules = {{schedule}, 1}};
    TRY(signals_create(plan, pool, &signals, error));
    TRY(measure_latency(&signals, schedule, device, &scratch, &twins, measurement, error));
    TRY(profile(&signals, schedule, device, measurement, error));
    TRY(check_power(plan, alone, device, &twins.batch, measurement, error));
    pool_release(&scratch);
    return measure_stream(&signals, plan, stream, device, measurement, error);
}

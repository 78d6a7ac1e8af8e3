#include "tests/unit/harness.h"

#include "analysis/difference.h"
#include "stages/cfar/cfar.h"
#include "stages/plots/plots.h"
#include "stages/registry.h"
#include "tests/unit/oracle.h"

#include <string.h>

static char label[512]; // of the case and variant, for messages

static void fill_iq(const Cube *cube, size_t cpis, Fill fill, void *data) {
    size_t cells = cpis * cube_cells(cube), columns = cube->columns.length;
    if (!cube_is_float(cube)) {
        for (size_t byte = 0; byte < cpis * cube_bytes(cube); byte++)
            ((uint8_t *)data)[byte] = (uint8_t)random_between(0, 255);
        return;
    }
    if (cube->element == ELEMENT_REAL_FLOAT32) {
        for (size_t i = 0; i < cells; i++)
            ((float *)data)[i] = (float)creal(random_gaussian());
        return;
    }
    double complex *clutter = allocate(columns, sizeof *clutter);
    for (size_t c = 0; fill == FILL_CLUTTER && c < columns; c++)
        clutter[c] = 1000 * random_gaussian();
    for (size_t first = 0; first < cells; first += columns)
        for (size_t c = 0; c < columns; c++)
            ((float complex *)data)[first + c] = (float complex)(random_gaussian() + clutter[c]);
}

static void fill_power(size_t cells, Fill fill, float *power) {
    for (size_t i = 0; i < cells; i++) {
        power[i] = (float)pow(cabs(random_gaussian()), 2);
        if (fill == FILL_TIES)
            power[i] = floorf(power[i]);
        if (fill == FILL_SPIKES && random_between(0, 99) == 0)
            power[i] *= powf(10, (float)random_between(4, 12));
        if (fill == FILL_HOSTILE && random_between(0, 4) == 0)
            power[i] = (float[]){NAN, INFINITY, 0, 1e38F}[random_between(0, 3)];
    }
}

static double complex cell_of(const Cube *cube, const void *data, size_t i) {
    return cube->element == ELEMENT_FLOAT32 ? ((const float *)data)[i] : ((const float complex *)data)[i];
}

static void check_cube(const Value *value, const void *data, const double complex *expected, double floor,
                       size_t cpis) {
    double error_sum = 0, sum = 0, largest_error = 0, largest = 0;
    size_t cells = cpis * cube_cells(&value->cube);
    for (size_t i = 0; i < cells; i++) {
        double cell_error = cabs(cell_of(&value->cube, data, i) - expected[i]);
        error_sum += cell_error * cell_error;
        sum += pow(cabs(expected[i]), 2);
        largest_error = fmax(largest_error, cell_error);
        largest = fmax(largest, cabs(expected[i]));
    }
    double rms_error = sqrt(error_sum / fmax(sum, floor * floor * (double)cells));
    CHECK(rms_error <= DEFAULT_RMS_TOLERANCE / 5, "%s: relative RMS error %g", label, rms_error);
    CHECK(largest_error <= DEFAULT_RMS_TOLERANCE * fmax(largest, floor), "%s: a cell errs by %g", label, largest_error);
}

// An order statistic is exact. A mean is a float32 sum, held against a float64 one.
static void check_cfar(const Stage *stage, const Batch *batch, const Batch *twin, OracleCfar expected) {
    double tolerance = ((const Cfar *)stage->settings)->method == CFAR_OS ? 0 : 1e-6;
    const float *noise = batch->data[stage->out[CFAR_NOISE]->index],
                *threshold = batch->data[stage->out[CFAR_THRESHOLD]->index];
    for (size_t i = 0; i < batch->cpis * cube_cells(&stage->in[0]->cube); i++) {
        CHECK(noise[i] == expected.noise[i] || fabs(noise[i] / (double)expected.noise[i] - 1) <= tolerance,
              "%s: noise differs", label);
        CHECK(threshold[i] == expected.threshold[i] ||
                  fabs(threshold[i] / (double)expected.threshold[i] - 1) <= tolerance,
              "%s: threshold differs", label);
    }
    Rows found = table_rows(batch->data[stage->out[CFAR_DETECTIONS]->index]), wanted = table_rows(expected.detections);
    CHECK(found.count == wanted.count, "%s: %zu detections, not %zu", label, found.count, wanted.count);
    for (size_t d = 0; d < found.count; d++) {
        const Detection *a = (const Detection *)found.rows + d, *b = (const Detection *)wanted.rows + d;
        size_t i = oracle_offset(&stage->in[0]->cube, b->cell);
        CHECK(cell_compare(a, b) == 0 && a->power == b->power && a->noise == noise[i] && a->threshold == threshold[i],
              "%s: detection %zu differs", label, d);
    }
    CHECK(memcmp(noise, twin->data[stage->out[CFAR_NOISE]->index], value_bytes(stage->out[CFAR_NOISE], batch->cpis)) ==
              0,
          "%s: the noise is not the twin's, bit for bit", label);
}

static void check_plots(Rows found, Rows wanted) {
    CHECK(found.count == wanted.count, "%s: %zu plots, not %zu", label, found.count, wanted.count);
    for (size_t p = 0; p < found.count; p++) {
        const Plot *a = (const Plot *)found.rows + p, *b = (const Plot *)wanted.rows + p;
        CHECK(memcmp(a, b, offsetof(Plot, range_offset)) == 0, "%s: plot %zu has the wrong peak or extent", label, p);
        CHECK(fabsf(a->range_offset - b->range_offset) < 1e-3 && fabsf(a->doppler_offset - b->doppler_offset) < 1e-3,
              "%s: plot %zu is interpolated wrongly", label, p);
        CHECK(a->power == b->power, "%s: plot %zu has the wrong power", label, p);
        CHECK(a->snr_db == b->snr_db || fabsf(a->snr_db - b->snr_db) < 1e-4, "%s: plot %zu has the wrong SNR", label,
              p);
    }
}

const Plan *harness_plan(const Case *test) {
    if (test->radar)
        return plan_for(&stage_registry, test->element, test->shape, "{'radar': {%s}, 'input': {%s}, 'stages': [%s]}",
                        test->radar, test->input ? test->input : "", test->stages);
    return plan_for(&stage_registry, test->element, test->shape,
                    "{'radar': {'carrier_hz': 1e9, 'prf_hz': 10, 'sample_rate_hz': 1e6, 'bandwidth_hz': 8e5,"
                    " 'pulse_width_s': %zue-6, 'sweep': '%s'}, 'input': {%s}, 'stages': [%s]}",
                    max_size(test->pulse_samples, 1), test->sweep ? test->sweep : "up", test->input ? test->input : "",
                    test->stages);
}

typedef struct {
    const Stage *first, *last;
    Batch input;
    double complex *cube;
    double floor;
    OracleCfar cfar;
    Rows plots;
} Expectation;

static Expectation expect(const Plan *plan, const Case *test) {
    const Stage *last = &plan->stages[plan->stage_count - 1], *first = last + 1 - test->tested;
    const Value *in = last->type == &plots_stage ? last->in[PLOTS_POWER] : first->in[0];
    Expectation expected = {first, last, {test->cpis}};
    void *data = expected.input.data[in->index] = allocate(1, value_bytes(in, test->cpis));
    if (suite_of(last->type)->make_input) {
        suite_of(last->type)->make_input(last->type->ordered ? first : last, test->cpis, data);
        return expected;
    }
    if (in->cube.quantity == QUANTITY_IQ) {
        double rms[MAX_VALUES] = {0};
        fill_iq(&in->cube, test->cpis, test->fill, data);
        rms[in->index] = test->fill == FILL_CLUTTER ? cube_rms(&in->cube, data, 1) : 0;
        expected.cube = oracle_cube(first, test->tested, data, test->cpis);
        expected.floor = error_floor(last->out[0], first, rms);
        return expected;
    }
    fill_power(test->cpis * cube_cells(&in->cube), test->fill, data);
    expected.cfar = oracle_cfar(last->type == &plots_stage ? last - 1 : last, data, test->cpis);
    CHECK(expected.cfar.detections->count > 0, "%s: the case detects nothing", test->stages);
    if (last->type == &plots_stage) {
        expected.input.data[last->in[PLOTS_DETECTIONS]->index] = expected.cfar.detections;
        expected.plots = oracle_plots(last, table_rows(expected.cfar.detections), data);
    }
    return expected;
}

static void check_batch(const Expectation *expected, const Batch *batch, const Batch *twin) {
    const Value *out = expected->last->out[0];
    if (suite_of(expected->last->type)->check) {
        const Value *in = expected->last->in[0];
        TableHeader *table = batch->data[out->index];
        CHECK(table->count == batch->cpis * out->capacity, "%s: %u rows", label, table->count);
        expected->last->type->finish(expected->last, cpis_of_batch(batch),
                                     table_rows(in->table ? batch->data[in->index] : NULL), TABLE_ROWS(table),
                                     table->count);
        suite_of(expected->last->type)->check(expected->last, batch, label);
    } else if (expected->cube) {
        size_t cells = batch->cpis * cube_cells(&out->cube);
        double complex *twins = allocate(cells, sizeof *twins);
        for (size_t i = 0; i < cells; i++)
            twins[i] = cell_of(&out->cube, twin->data[out->index], i);
        check_cube(out, batch->data[out->index], expected->cube, expected->floor, batch->cpis);
        check_cube(out, batch->data[out->index], twins, expected->floor, batch->cpis);
    } else if (out->table == &detection_table) {
        check_cfar(expected->last, batch, twin, expected->cfar);
    } else {
        check_plots(table_rows(batch->data[out->index]), expected->plots);
    }
}

static bool same_table(const Value *table, const Batch *a, const Batch *b) {
    size_t bytes = value_used_bytes(table, a->data[table->index], 0);
    return bytes == value_used_bytes(table, b->data[table->index], 0) &&
           memcmp(a->data[table->index], b->data[table->index], bytes) == 0;
}

static Batch slice_of(const Schedule *schedule, const Batch *recording, size_t first, size_t most) {
    Batch batch = *recording;
    batch.schedule = schedule;
    batch.cpi += first;
    batch.cpis = min_size(most, recording->cpis - first);
    for (size_t v = 0; v < schedule->plan->value_count; v++)
        if (batch.data[v] && !schedule->plan->values[v].table)
            batch.data[v] = (char *)batch.data[v] + value_bytes(&schedule->plan->values[v], first);
    return batch;
}

static Batch run_once(OrderedStages *ordered, const Schedule *schedule, const Batch *recording, size_t batch_cpis) {
    const Plan *plan = schedule->plan;
    GatheredTables gathered = {&pool};
    Sink sink = gathering_sink(&gathered);
    Batch batch, whole = *recording;
    for (size_t first = 0; first < recording->cpis; first += batch_cpis) {
        batch = slice_of(schedule, recording, first, batch_cpis);
        MUST(ordered_step(ordered, &batch, &error));
        MUST(sink.write(sink.context, first, &batch, &error));
    }
    MUST(ordered_flush(ordered, &batch, &(Error){0}, &error));
    MUST(sink.write(sink.context, 0, &batch, &error));
    for (const Value *value = plan->values; value < plan->values + plan->value_count; value++) {
        Rows rows = gathered_rows(&gathered, value);
        if (!value_is_ordered(value))
            continue;
        TableHeader *table = whole.data[value->index] =
            allocate(1, sizeof *table + rows.count * value->table->row_size);
        table->found = table->count = (unsigned)rows.count;
        if (rows.count)
            memcpy(TABLE_ROWS(table), rows.rows, rows.count * value->table->row_size);
    }
    return whole;
}

Batch run_ordered(const Plan *plan, size_t first, const Batch *recording, size_t batch_cpis) {
    Request request = {first, plan->stage_count, .cpis = recording->cpis};
    Schedule *schedule;
    OrderedStages *ordered;
    for (size_t s = first; s < plan->stage_count; s++)
        request.wanted |= stage_outputs(&plan->stages[s]);
    MUST(schedule_create(plan, &request, &pool, &schedule, &error));
    MUST(ordered_create(&(Schedules){{schedule}, 1}, &pool, &ordered, &error));
    Batch once = run_once(ordered, schedule, recording, batch_cpis);
    Batch again = run_once(ordered, schedule, recording, batch_cpis);
    CHECK(same_table(plan->stages[plan->stage_count - 1].out[0], &once, &again), "state outlives a flush");
    return again;
}

static bool uses_clfft(const Plan *plan, Request request, const Variant *variant) {
    Schedule *schedule;
    request.side = variant->side;
    request.no_fuse = variant->no_fuse;
    request.limits = &(*variant->device)->info.limits;
    MUST(schedule_create(plan, &request, &pool, &schedule, &error));
    for (size_t s = 0; s < schedule->step_count; s++)
        if (schedule->steps[s].kind == STEP_RUN && strstr(schedule->steps[s].implementation->method, "clFFT"))
            return true;
    return false;
}

// An ordered stage has one implementation, whose results must not depend on the batches.
static void check_ordered(const Plan *plan, const Case *test, const Expectation *expected, uint64_t seed) {
    const size_t sizes[] = {test->cpis, 1, 3};
    const Value *out = expected->last->out[0];
    Batch recording = expected->input, whole;
    Cpi *cpis = allocate(test->cpis, sizeof *cpis);
    for (size_t c = 0; c < test->cpis; c++)
        cpis[c] = cpi_describe((Cpis){0}, &plan->values[0].cube, &plan->radar, (int)c);
    recording.cpi = cpis;
    for (size_t s = 0; s < COUNT(sizes); s++) {
        snprintf(label, sizeof label, "%s on %zu CPIs, seed %llu, %zu at a time", test->stages, test->cpis,
                 (unsigned long long)seed, sizes[s]);
        Batch batch = run_ordered(plan, plan->stage_count - test->tested, &recording, sizes[s]);
        whole = s ? whole : batch;
        suite_of(expected->last->type)->check(expected->last, &batch, label);
        CHECK(same_table(out, &batch, &whole), "%s: the table depends on the batches", label);
    }
}

void harness_check(const Case *test, uint64_t seed) {
    const Plan *plan = harness_plan(test);
    const Suite *suite = suite_of(plan->stages[plan->stage_count - 1].type);
    random_seed(seed);
    if (suite->check_case) {
        suite->check_case(plan, test);
        pool_release(&pool);
        return;
    }
    Expectation expected = expect(plan, test);
    if (expected.last->type->ordered) {
        check_ordered(plan, test, &expected, seed);
        pool_release(&pool);
        return;
    }
    // There is room for one more CPI than is run, as in a file's last batch.
    Request request = {plan->stage_count - test->tested, plan->stage_count, stage_outputs(expected.last),
                       .cpis = test->cpis + 1, .batch_cpis = test->cpis + 1};
    Batch twin;
    for (const Variant *variant = variants; variant < variants + VARIANTS; variant++) {
        if (test->skip_general && uses_clfft(plan, request, variant))
            continue;
        snprintf(label, sizeof label, "%s on %zu x %zu x %zu x %zu, pulse %zu, seed %llu, %s", test->stages, test->cpis,
                 test->shape[0], test->shape[1], test->shape[2], test->pulse_samples, (unsigned long long)seed,
                 variant->name);
        Runner runner = poisoned_runner(plan, request, variant);
        for (int run = 0; run < 2; run++) { // the second shows any state that the first left behind
            MUST(executor_poison(runner.executor, &error));
            CHECK(runner_run(&runner, &expected.input, &error) == OK, "%s: %s", label, error.message);
            twin = variant == variants ? runner.batch : twin;
            check_batch(&expected, &runner.batch, &twin);
        }
    }
    pool_release(&pool);
}

// Times plot extraction alone and OS-CFAR alone, on made-up power maps, and checks each against the CPU twin.
// With the argument "context" it only opens the device, as a measure for start-up.
#include "analysis/difference.h"
#include "stages/cfar/cfar.h"
#include "stages/plots/plots.h"
#include "stages/registry.h"
#include "tests/unit/support.h"

#include <omp.h>

enum { REPEATS = 15 };

typedef struct {
    const Plan *plan;
    const Stage *cfar, *plots;
    Batch input;
    float *power;
} Map;

static Map noise_map(size_t rows, size_t columns, const char *cfar) {
    const Plan *plan =
        plan_for(&stage_registry, ELEMENT_COMPLEX64, (size_t[]){1, rows, columns},
                 "{'radar': {'carrier_hz': 1e10, 'sample_rate_hz': 1e7, 'prf_hz': 250}, 'stages': ["
                 "{'type': 'mtd'}, {'type': 'square_law'}, {'type': 'cfar', %s}, {'type': 'plots', 'resolve': false}]}",
                 cfar);
    Map map = {plan, &plan->stages[2], &plan->stages[3], {1}, allocate(rows * columns, sizeof(float))};
    for (size_t cell = 0; cell < rows * columns; cell++)
        map.power[cell] = (float)pow(cabs(random_gaussian()), 2);
    map.input.data[map.cfar->in[0]->index] = map.power;
    return map;
}

typedef struct {
    double ms;
    Batch batch;
} Timed;

// From inputs on the host to finished tables there, or, if `kernels_only`, the stage's time on the device.
static Timed time_stage(const Map *map, const Stage *stage, Side side, ValueSet wanted, bool kernels_only) {
    size_t index = (size_t)(stage - map->plan->stages);
    Request request = {index, index + 1, wanted, side, .limits = &device->info.limits, .cpis = 1};
    Runner runner;
    double seconds[REPEATS];
    MUST(schedule_create(map->plan, &request, &pool, &runner.schedule, &error));
    MUST(executor_create(runner.schedule, device, kernels_only ? TIME_KERNELS : UNTIMED, &pool, &runner.executor,
                         &error));
    MUST(runner_run(&runner, &map->input, &error));
    for (size_t r = 0; r < REPEATS; r++) {
        double start_s = clock_s();
        MUST(executor_submit(runner.executor, 1, &error));
        MUST(executor_collect_labelled(runner.executor, &runner.batch, &error));
        seconds[r] = kernels_only ? timeline_step_s(runner.batch.timeline, 1) : clock_s() - start_s;
    }
    return (Timed){1e3 * median(seconds, REPEATS), runner.batch};
}

static Rows rows_of(const Batch *batch, const Stage *stage) {
    return table_rows(batch->data[stage->out[0]->index]);
}

// `count` targets of `height` x `width` cells on a grid, each cell of which is a detection. They are not a radar's
// point response, so they are only grouped, and not resolved.
static void time_plots(size_t count, size_t height, size_t width) {
    const size_t rows = 256, columns = 2048, across = columns / (width + 2);
    Map map = noise_map(rows, columns, "'scale': 10, 'max_detections': 200000");
    TableHeader *table = map.input.data[map.cfar->out[0]->index] = allocate(1, value_bytes(map.cfar->out[0], 1));
    for (size_t column = 0; column < across * (width + 2); column++) {
        for (size_t row = 0; row < rows; row++) {
            size_t target = row / (height + 2) * across + column / (width + 2);
            if (target < count && row % (height + 2) < height && column % (width + 2) < width)
                ((Detection *)TABLE_ROWS(table))[table->count++] = (Detection){
                    {0, 0, (int)column, (int)row - (int)rows / 2}, map.power[row * columns + column] += 20, 1, 10};
        }
    }
    table->found = table->count;

    Timed timed[] = {time_stage(&map, map.plots, SIDE_DEVICE, value_bit(map.plots->out[0]), false),
                     time_stage(&map, map.plots, SIDE_HOST, value_bit(map.plots->out[0]), false)};
    Difference difference = {0};
    difference_add_table(&difference, map.plots->out[0],
                         (Rows[]){rows_of(&timed[0].batch, map.plots), rows_of(&timed[1].batch, map.plots)},
                         (Rows[]){table_rows(table), table_rows(table)}, (TableTolerance){DEFAULT_RMS_TOLERANCE});
    CHECK(!difference.failed && difference.rows[TESTED] == count, "the plots are wrong");
    printf("| %zu of %zu cells | %.3f | %.3f | %.1f |\n", count, height * width, timed[0].ms, timed[1].ms,
           timed[1].ms / timed[0].ms);
}

// The textbook way, with the sort that is fastest on so few values.
static size_t detect_by_sorting(const Map *map) {
    const Cfar *cfar = map->cfar->settings;
    const Cube *cube = &map->cfar->in[0]->cube;
    int columns = (int)cube->columns.length;
    size_t found = 0;
    float sorted[CFAR_MAX_CELLS] = {0};
    for (const float *row = map->power; row < map->power + cube_cells(cube); row += columns) {
        for (int column = 0; column < columns; column++) {
            for (int slot = 0; slot < cfar->rule.cells; slot++) {
                float value = row[cfar_training_column(&cfar->rule, columns, column, cfar->offsets[slot])];
                int place = slot;
                for (; place > 0 && sorted[place - 1] > value; place--)
                    sorted[place] = sorted[place - 1];
                sorted[place] = value;
            }
            found += row[column] > cfar->rows->scale * sorted[cfar->rank - 1];
        }
    }
    return found;
}

static void time_cfar(void) {
    Map map = noise_map(16, 8192, "'guard': 2, 'train': 16, 'rank': 24, 'pfa': 1e-3");
    ValueSet detections = value_bit(map.cfar->out[0]), maps = stage_outputs(map.cfar);
    double seconds[REPEATS];
    size_t found = 0;
    for (size_t r = 0; r < REPEATS; r++) {
        double start_s = clock_s();
        found = detect_by_sorting(&map);
        seconds[r] = clock_s() - start_s;
    }
    double sort_ms = 1e3 * median(seconds, REPEATS);
    printf("\n| OS-CFAR on 16 x 8192 | ms | ratio |\n|---|---|---|\n| one CPU thread, sorting | %.3f | 1 |\n", sort_ms);
    omp_set_num_threads(1);
    const struct {
        const char *name;
        Timed timed;
    } ways[] = {
        {"one CPU thread, counting (the twin)", time_stage(&map, map.cfar, SIDE_HOST, detections, false)},
        {"device, counting", time_stage(&map, map.cfar, SIDE_DEVICE, detections, true)},
        {"the same with transfers", time_stage(&map, map.cfar, SIDE_DEVICE, detections, false)},
        {"device, also estimating every cell's noise", time_stage(&map, map.cfar, SIDE_DEVICE, maps, true)},
        {"the same with transfers, of both maps too", time_stage(&map, map.cfar, SIDE_DEVICE, maps, false)},
    };
    for (size_t w = 0; w < COUNT(ways); w++) {
        CHECK(found > 0 && rows_of(&ways[w].timed.batch, map.cfar).count == found, "%s is wrong", ways[w].name);
        printf("| %s | %.3f | %.0f |\n", ways[w].name, ways[w].timed.ms, sort_ms / ways[w].timed.ms);
    }
}

int main(int argc, char **argv) {
    DeviceInfo info;
    MUST(device_select(NULL, &pool, &info, &error));
    MUST(device_open(&info, &pool, &device, &error));
    if (argc < 2 || strcmp(argv[1], "context") != 0) {
        random_seed(1);
        printf("%s\n\n| targets | device ms | twin ms | ratio |\n|---|---|---|---|\n", info.name);
        time_plots(10000, 3, 3);
        time_plots(1, 200, 500);
        time_cfar();
    }
    pool_release(&pool);
    return 0;
}

#include "tests/unit/support.h"

#include "pipeline/engine/label.h"
#include "sim/random.h"

#include <stdlib.h>

Pool pool;
Error error;
Device *device, *lean_device, *small_device;

const Variant variants[VARIANTS] = {
    {"cpu", SIDE_HOST, &device},
    {"fused", SIDE_DEVICE, &device},
    {"general", SIDE_DEVICE, &device, .no_fuse = true},
    {"lean device", SIDE_DEVICE, &lean_device},
    {"small device", SIDE_DEVICE, &small_device},
    {"plain cpu", SIDE_HOST, &device, .no_fuse = true},
};

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void check_near(double value, double expected, double tolerance, const char *what, const char *file, int line) {
    if (!(fabs(value - expected) <= tolerance))
        fail_at(file, line, "%s is %.9g, not %.9g within %g", what, value, expected, tolerance);
}

int empty_pool(void **state) {
    (void)state;
    pool_release(&pool);
    return 0;
}

void *allocate(size_t count, size_t size) {
    void *memory = pool_alloc(&pool, count, size, &error);
    CHECK(memory, "%s", error.message);
    return memory;
}

Status plan_or_fail(const Registry *registry, Element element, const size_t shape[3], const char *quoted,
                    const Plan **plan) {
    cJSON *config;
    Chain chain;
    char *text = memcpy(allocate(strlen(quoted) + 1, 1), quoted, strlen(quoted) + 1);
    for (char *c = text; *c; c++)
        if (*c == '\'')
            *c = '"';
    MUST(json_parse(text, &pool, &config, &error));
    TRY(chain_plan(config, registry, element, shape, &pool, &chain, &error));
    *plan = chain.modes->plan;
    return OK;
}

const Plan *plan_for(const Registry *registry, Element element, const size_t shape[3], const char *format, ...) {
    char text[2048];
    const Plan *plan;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    CHECK(plan_or_fail(registry, element, shape, text, &plan) == OK, "%s\n%s", error.message, text);
    return plan;
}

Runner poisoned_runner(const Plan *plan, Request request, const Variant *variant) {
    Runner runner;
    request.side = variant->side;
    request.no_fuse = variant->no_fuse;
    MUST(runner_create(plan, request, *variant->device, &pool, &runner, &error));
    MUST(executor_poison(runner.executor, &error));
    return runner;
}

Batch run_source(const Plan *plan, Source *source, const Variant *variant, bool tap) {
    size_t cpis = source->cpis.count;
    Request request = {
        .end = plan->stage_count, .wanted = plan_results(plan, plan->stage_count), .cpis = cpis, .batch_cpis = cpis};
    for (size_t s = 0; tap && s < plan->stage_count; s++)
        request.wanted |= value_bit(plan->stages[s].out[0]);
    Runner runner = poisoned_runner(plan, request, variant);
    Batch input = {cpis, {allocate(cpis, cube_bytes(&source->cube))}};
    MUST(source_read(source, 0, cpis, input.data[0], &error));
    MUST(runner_run(&runner, &input, &error));
    batch_label(&runner.batch);
    return runner.batch;
}

static uint64_t random_key;
static uint32_t random_counter;

void random_seed(uint64_t seed) {
    random_key = seed;
    random_counter = 0;
}

size_t random_between(size_t low, size_t high) {
    return low + philox((RandomBlock){{random_counter++}}, random_key).word[0] % (high - low + 1);
}

double complex random_gaussian(void) {
    RandomBlock block = philox((RandomBlock){{random_counter++}}, random_key);
    return gaussian(block.word[0], block.word[1]);
}

// What the unit tests share: a pool for each test, one device for all, and ways to plan and run a chain.
#pragma once

#include "analysis/runner.h"
#include "config/chain.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

extern Pool pool; // emptied after each test
extern Error error;
extern Device *device;
// The same device, claiming less: 32 KiB of local memory, and then work-groups of 64 as well.
extern Device *lean_device, *small_device;

// Ends the test. Unlike cmocka's own macros, it is known not to return.
_Noreturn PRINTF_LIKE(3) void fail_at(const char *file, int line, const char *format, ...);

#define CHECK(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))
#define MUST(call) CHECK((call) == OK, "%s", error.message)
#define CHECK_NEAR(value, expected, tolerance) check_near(value, expected, tolerance, #value, __FILE__, __LINE__)
void check_near(double value, double expected, double tolerance, const char *what, const char *file, int line);

typedef struct {
    const char *name;
    Side side;
    Device **device;
    bool no_fuse;
} Variant;

enum { VARIANTS = 6 };
extern const Variant variants[VARIANTS];

void *allocate(size_t count, size_t size);

// Plans a config, written with ' for ", for CPIs of channels x pulses x samples.
PRINTF_LIKE(4)
const Plan *plan_for(const Registry *registry, Element element, const size_t shape[3], const char *format, ...);

// The same for a config that may be refused, with the message in `error`.
Status plan_or_fail(const Registry *registry, Element element, const size_t shape[3], const char *quoted,
                    const Plan **plan);

// A runner for the request on a variant, with every buffer that it will write poisoned.
Runner poisoned_runner(const Plan *plan, Request request, const Variant *variant);

// Runs a whole plan on a source's CPIs as one batch. Every stage's main output is in the result if `tap` is set.
Batch run_source(const Plan *plan, Source *source, const Variant *variant, bool tap);

// Seeded, so that a failure can be replayed.
void random_seed(uint64_t seed);
size_t random_between(size_t low, size_t high);
double complex random_gaussian(void);

// Ends a file of tests, and adds them to the run.
#define TESTS(...)                                                                                                     \
    __attribute__((constructor)) static void add_tests_of_file(void) {                                                 \
        static const struct CMUnitTest tests[] = {__VA_ARGS__};                                                        \
        add_tests(tests, COUNT(tests));                                                                                \
    }
#define TEST(function) cmocka_unit_test_teardown(function, empty_pool)

void add_tests(const struct CMUnitTest *more, size_t more_count);
int empty_pool(void **state);

// A device that runs out of memory. This file's clCreateBuffer stands in front of the driver's for the whole program.
#include "stages/registry.h"
#include "tests/unit/support.h"

#include <dlfcn.h>

static long allocations_left = -1; // before one fails; negative for never

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr, cl_int *errcode_ret) {
    __typeof__(clCreateBuffer) *drivers;
    void *symbol = dlsym(RTLD_NEXT, "clCreateBuffer");
    memcpy((void *)&drivers, (const void *)&symbol, sizeof drivers);
    if (allocations_left < 0 || allocations_left-- > 0)
        return drivers(context, flags, size, host_ptr, errcode_ret);
    if (errcode_ret)
        *errcode_ret = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

static void any_device_allocation_may_fail(void **state) {
    (void)state;
    const Plan *plan =
        plan_for(&stage_registry, ELEMENT_INT16, (size_t[]){1, 18, 300},
                 "{'radar': {'carrier_hz': 1e10, 'sample_rate_hz': 1e6, 'prf_hz': 1000, 'bandwidth_hz': 1e6,"
                 " 'pulse_width_s': 5e-5}, 'stages': [{'type': 'pulse_compression'}, {'type': 'mti'},"
                 " {'type': 'mtd'}, {'type': 'square_law'}, {'type': 'cfar', 'calibration': 'textbook'},"
                 " {'type': 'plots'}]}");
    Request request = {0, plan->stage_count, plan_results(plan, plan->stage_count), .side = SIDE_DEVICE, .cpis = 1};
    long failures = 0;
    for (;; failures++) {
        SCOPED Pool scratch = {0};
        Runner runner;
        allocations_left = failures;
        Status status = runner_create(plan, request, device, &scratch, &runner, &error);
        bool planted = allocations_left < 0;
        allocations_left = -1;
        CHECK(planted == (status != OK), "allocation %ld: %s", failures,
              planted ? "its failure went unseen" : error.message);
        if (!planted)
            break;
        CHECK(strstr(error.message, "allocating") && strstr(error.message, "memory"), "%s", error.message);
    }
    assert_true(failures > 10);
}

TESTS(TEST(any_device_allocation_may_fail))

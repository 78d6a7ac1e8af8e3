#include "pipeline/kernel.h"

#include "pipeline/kernel_cache.h"
#include "pipeline/numeric.h"

#include <string.h>

enum { GROUPS_PER_COMPUTE_UNIT = 8 };

typedef struct Program {
    struct Program *next;
    const char *source, *options;
    cl_program handle;
} Program;

static void release_program(void *program) {
    clReleaseProgram(program);
}

static void release_kernel(void *kernel) {
    clReleaseKernel(kernel);
}

static Status compile(Device *device, Program *program, Error *error) {
    cl_int code;
    program->handle = clCreateProgramWithSource(device->context, 1, &program->source, NULL, &code);
    TRY(opencl_check(code, "loading kernels", error));
    TRY(pool_hold(device->pool, program->handle, release_program, error));
    code = clBuildProgram(program->handle, 1, &device->info.id, program->options, NULL, NULL);
    if (code == CL_SUCCESS)
        return OK;

    SCOPED Pool scratch = {0};
    size_t size = 0;
    char *log;
    clGetProgramBuildInfo(program->handle, device->info.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    TRY(NEW(log, size + 1, &scratch, error));
    clGetProgramBuildInfo(program->handle, device->info.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return FAIL(error, "%s did not compile a kernel (OpenCL error %d):\n%s", device->info.name, code, log);
}

static Status find_program(Device *device, KernelSource source, cl_program *handle, Error *error) {
    const char *options;
    TRY(pool_printf(device->pool, &options, error, "-cl-std=CL1.2 -DGROUP=%zu %s", device->info.limits.group_items,
                    source.options ? source.options : ""));
    Program *program = device->programs;
    while (program && (program->source != source.source || strcmp(program->options, options) != 0))
        program = program->next;
    if (!program) {
        TRY(NEW(program, 1, device->pool, error));
        *program =
            (Program){device->programs, source.source, options, kernel_cache_load(device, source.source, options)};
        if (program->handle) {
            TRY(pool_hold(device->pool, program->handle, release_program, error));
        } else {
            TRY(compile(device, program, error));
            kernel_cache_store(device, source.source, options, program->handle);
        }
        device->programs = program;
    }
    *handle = program->handle;
    return OK;
}

Status kernel_create(Device *device, KernelSource source, const char *name, Pool *pool, Kernel *kernel, Error *error) {
    cl_program program;
    cl_int code;
    size_t group[3];
    TRY(find_program(device, source, &program, error));
    cl_kernel handle = clCreateKernel(program, name, &code);
    TRY(opencl_check(code, name, error));
    TRY(pool_hold(pool, handle, release_kernel, error));
    code =
        clGetKernelWorkGroupInfo(handle, device->info.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group, group, NULL);
    TRY(opencl_check(code, name, error));
    *kernel = (Kernel){handle, name, group[0], GROUPS_PER_COMPUTE_UNIT * device->info.limits.compute_units};
    return OK;
}

size_t kernel_groups(const Kernel *kernel, size_t items) {
    return divide_up(items, kernel->group_items);
}

size_t kernel_striding_groups(const Kernel *kernel, size_t items) {
    return min_size(kernel_groups(kernel, items), kernel->resident_groups);
}

#include "pipeline/opencl/kernel.h"

#include "pipeline/base/cache.h"
#include "pipeline/base/numeric.h"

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

static CacheKey program_key(const Device *device, const Program *program) {
    const char *parts[] = {program->source, program->options, device->info.name, device->info.platform,
                           device->info.driver};
    CacheKey key = {0};
    for (size_t p = 0; p < COUNT(parts); p++)
        key = cache_key(key, parts[p], strlen(parts[p]));
    return key;
}

static Status load_binary(Device *device, Program *program, Error *error) {
    SCOPED Pool scratch = {0};
    size_t size;
    cl_int code;
    const unsigned char *binary = cache_load(program_key(device, program), &scratch, &size);
    if (!binary)
        return FAIL(error, "not cached");
    program->handle = clCreateProgramWithBinary(device->context, 1, &device->info.id, &size, &binary, NULL, &code);
    TRY(opencl_check(code, "loading kernels", error));
    TRY(pool_hold(device->pool, program->handle, release_program, error));
    return opencl_check(clBuildProgram(program->handle, 1, &device->info.id, program->options, NULL, NULL),
                        "loading kernels", error);
}

static Status store_binary(const Device *device, const Program *program, Error *error) {
    SCOPED Pool scratch = {0};
    size_t size = 0;
    unsigned char *binary;
    clGetProgramInfo(program->handle, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    TRY(NEW(binary, size, &scratch, error));
    if (size && clGetProgramInfo(program->handle, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        cache_store(program_key(device, program), binary, size);
    return OK;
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
        *program = (Program){device->programs, source.source, options};
        if (load_binary(device, program, error) != OK) {
            TRY(compile(device, program, error));
            TRY(store_binary(device, program, error));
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
    return opencl_check(clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof kernel->arguments, &kernel->arguments, NULL),
                        name, error);
}

size_t kernel_groups(const Kernel *kernel, size_t items) {
    return divide_up(items, kernel->group_items);
}

size_t kernel_striding_groups(const Kernel *kernel, size_t items) {
    return min_size(kernel_groups(kernel, items), kernel->resident_groups);
}

#include "pipeline/opencl/device.h"

#include "pipeline/base/numeric.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, PREFERRED_GROUP_ITEMS = 256 };

static const char *opencl_cause(cl_int code) {
    switch (code) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_RESOURCES: return "the device is out of resources";
    case CL_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case CL_BUILD_PROGRAM_FAILURE: return "a kernel did not compile";
    case CL_INVALID_BUFFER_SIZE: return "the buffer is too large for the device";
    case CL_INVALID_WORK_GROUP_SIZE: return "the work-group is too large for the device";
    default: return "the driver refused";
    }
}

Status opencl_check(cl_int code, const char *doing, Error *error) {
    return code == CL_SUCCESS ? OK : FAIL(error, "%s: %s (OpenCL error %d)", doing, opencl_cause(code), code);
}

static bool has_flag(cl_device_id id, cl_device_info name) {
    cl_bool flag;
    return clGetDeviceInfo(id, name, sizeof flag, &flag, NULL) == CL_SUCCESS && flag;
}

// The version reads "OpenCL C MAJOR.MINOR ...", and an OpenCL 1.0 driver has none.
static const char *find_obstacle(cl_device_id id) {
    static const char oldest[] = "OpenCL C 1.2";
    char version[256] = "";
    if (!has_flag(id, CL_DEVICE_AVAILABLE))
        return "it is not available";
    if (!has_flag(id, CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has no compiler";
    clGetDeviceInfo(id, CL_DEVICE_OPENCL_C_VERSION, sizeof version, version, NULL);
    return strverscmp(version, oldest) < 0 ? "its compiler is older than OpenCL C 1.2" : NULL;
}

static Status describe(cl_platform_id platform, cl_device_id id, DeviceInfo *info, Error *error) {
    cl_ulong local, memory, buffer;
    cl_uint units, clock;
    size_t group, items[16];
    const struct {
        cl_device_info name;
        size_t size;
        void *value;
    } queries[] = {
        {CL_DEVICE_NAME, sizeof info->name, info->name},       {CL_DRIVER_VERSION, sizeof info->driver, info->driver},
        {CL_DEVICE_TYPE, sizeof info->type, &info->type},      {CL_DEVICE_LOCAL_MEM_SIZE, sizeof local, &local},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory},   {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof buffer, &buffer},
        {CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units},   {CL_DEVICE_MAX_CLOCK_FREQUENCY, sizeof clock, &clock},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof group, &group}, {CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items},
    };
    for (size_t q = 0; q < COUNT(queries); q++)
        TRY(opencl_check(clGetDeviceInfo(id, queries[q].name, queries[q].size, queries[q].value, NULL),
                         "describing a device", error));
    TRY(opencl_check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof info->platform, info->platform, NULL),
                     "describing a platform", error));
    group = min_size(min_size(group, items[0]), PREFERRED_GROUP_ITEMS);
    info->shares_memory = has_flag(id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    info->clock_mhz = clock;
    info->limits =
        (DeviceLimits){power_of_two(group + 1) / 2, local, memory, buffer, units, info->type & CL_DEVICE_TYPE_GPU};
    return OK;
}

Status device_list(Pool *pool, DeviceInfo **devices, size_t *count, Error *error) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    *count = 0;
    if (!(*devices = pool_alloc(pool, MAX_DEVICES, sizeof **devices, error)))
        return FAILED;
    cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR)
        return OK;
    TRY(opencl_check(code, "listing platforms", error));
    for (size_t p = 0; p < min_size(platform_count, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint found = 0;
        // A driver that is installed without its hardware must not hide the others.
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &found) != CL_SUCCESS)
            continue;
        for (size_t d = 0; d < found && *count < MAX_DEVICES; d++) {
            DeviceInfo *device = &(*devices)[*count];
            *device = (DeviceInfo){ids[d], (*count)++, .obstacle = find_obstacle(ids[d])};
            if (describe(platforms[p], ids[d], device, &(Error){0}) != OK && !device->obstacle)
                device->obstacle = "its driver cannot describe it";
        }
    }
    return OK;
}

DeviceClass device_class(const DeviceInfo *device) {
    if (!(device->type & CL_DEVICE_TYPE_GPU))
        return CLASS_NO_GPU;
    return device->shares_memory ? CLASS_INTEGRATED_GPU : CLASS_DISCRETE_GPU;
}

const char *device_kind(const DeviceInfo *device) {
    return device->type & CL_DEVICE_TYPE_GPU ? "gpu" : device->type & CL_DEVICE_TYPE_CPU ? "cpu" : "other";
}

bool device_matches(const DeviceInfo *device, const char *selector) {
    if (!selector)
        return true;
    char *end;
    unsigned long asked = strtoul(selector, &end, 10);
    if (end != selector && !*end)
        return asked == device->number;
    if (strcasecmp(selector, "gpu") == 0 || strcasecmp(selector, "cpu") == 0)
        return strcasecmp(selector, device_kind(device)) == 0;
    return strcasestr(device->name, selector) || strcasestr(device->platform, selector);
}

static bool better(const DeviceInfo *a, const DeviceInfo *b) {
    if (!a->obstacle != !b->obstacle)
        return !a->obstacle;
    if (device_class(a) != device_class(b))
        return device_class(a) > device_class(b);
    return a->limits.compute_units * a->clock_mhz > b->limits.compute_units * b->clock_mhz;
}

Status device_select(const char *selector, Pool *pool, DeviceInfo *device, Error *error) {
    DeviceInfo *devices;
    size_t count = 0;
    TRY(device_list(pool, &devices, &count, error));
    if (count == 0)
        return FAIL(error, "no OpenCL device: install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU");
    const DeviceInfo *best = NULL;
    for (size_t d = 0; d < count; d++)
        if (device_matches(&devices[d], selector) && (!best || better(&devices[d], best)))
            best = &devices[d];
    if (!best)
        return FAIL(error, "no OpenCL device matches \"%s\"; `radarchain devices` lists them", selector);
    if (best->obstacle)
        return FAIL(error, "OpenCL device %zu, %s, cannot be used: %s", best->number, best->name, best->obstacle);
    *device = *best;
    return OK;
}

static void close_device(void *thing) {
    Device *device = thing;
    if (device->setup_queue) {
        clFinish(device->setup_queue);
        clReleaseCommandQueue(device->setup_queue);
    }
    if (device->context)
        clReleaseContext(device->context);
}

Status device_open(const DeviceInfo *info, Pool *pool, Device **device, Error *error) {
    cl_int code;
    TRY(NEW(*device, 1, pool, error));
    TRY(pool_hold(pool, *device, close_device, error));
    (*device)->info = *info;
    (*device)->pool = pool;
    (*device)->context = clCreateContext(NULL, 1, &info->id, NULL, NULL, &code);
    TRY(opencl_check(code, info->name, error));
    (*device)->setup_queue = clCreateCommandQueue((*device)->context, info->id, 0, &code);
    return opencl_check(code, info->name, error);
}

static void release_buffer(void *buffer) {
    clReleaseMemObject(buffer);
}

static Status allocate(Device *device, size_t bytes, cl_mem_flags flags, Pool *pool, cl_mem *buffer, Error *error) {
    cl_int code;
    *buffer = clCreateBuffer(device->context, flags, divide_up(max_size(bytes, 1), 16) * 16, NULL, &code);
    TRY_AT(opencl_check(code, device->info.name, error), error, "allocating %zu MiB on ", divide_up(bytes, MIB));
    return pool_hold(pool, *buffer, release_buffer, error);
}

Status device_buffer(Device *device, size_t bytes, const void *contents, Pool *pool, cl_mem *buffer, Error *error) {
    TRY(allocate(device, bytes, CL_MEM_READ_WRITE, pool, buffer, error));
    device->buffer_bytes += bytes;
    // Drivers allocate at a buffer's first use, which would otherwise stall a batch, or fail in the middle of a run.
    cl_command_queue queue = device->setup_queue;
    cl_int code =
        contents ? clEnqueueWriteBuffer(queue, *buffer, CL_TRUE, 0, bytes, contents, 0, NULL, NULL)
                 : clEnqueueMigrateMemObjects(queue, 1, buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
    // A blocking write only promises that `contents` is free again, and other queues will read the buffer.
    TRY_AT(opencl_check(code == CL_SUCCESS ? clFinish(queue) : code, device->info.name, error), error,
           "allocating %zu MiB on ", divide_up(bytes, MIB));
    return OK;
}

Status device_zeros(Device *device, size_t bytes, Pool *pool, cl_mem *buffer, Error *error) {
    SCOPED Pool scratch = {0};
    char *zeros;
    TRY(NEW(zeros, bytes, &scratch, error));
    return device_buffer(device, bytes, zeros, pool, buffer, error);
}

typedef struct {
    cl_command_queue queue;
    cl_mem buffer;
    void *memory;
} Mapping;

static void unmap(void *thing) {
    Mapping *mapping = thing;
    clEnqueueUnmapMemObject(mapping->queue, mapping->buffer, mapping->memory, 0, NULL, NULL);
    clFinish(mapping->queue);
}

// OpenCL has no call for pinned memory; drivers give it to a host-allocated buffer that stays mapped.
Status device_pinned(Device *device, size_t bytes, Pool *pool, void **memory, Error *error) {
    Mapping *mapping;
    cl_int code;
    TRY(NEW(mapping, 1, pool, error));
    TRY(allocate(device, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, pool, &mapping->buffer, error));
    mapping->queue = device->setup_queue;
    *memory = mapping->memory = clEnqueueMapBuffer(mapping->queue, mapping->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                   0, bytes, 0, NULL, NULL, &code);
    TRY(opencl_check(code, "pinning host memory", error));
    return pool_hold(pool, mapping, unmap, error);
}

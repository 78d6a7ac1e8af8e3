#include "pipeline/kernel_cache.h"

#include "pipeline/file.h"
#include "pipeline/numeric.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAX_ENTRY_BYTES (256 * MIB)

// An entry is a checksum and then the driver's binary. Drivers may crash on a damaged binary, so they never see one.
typedef XXH64_hash_t Checksum;

static Status entry_path(const Device *device, const char *source, const char *options, Pool *pool, const char **path,
                         Error *error) {
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME"), *folder;
    if (!base || !*base) {
        if (!home)
            return FAIL(error, "no cache folder");
        TRY(pool_printf(pool, &base, error, "%s/.cache", home));
    }
    TRY(pool_printf(pool, &folder, error, "%s/radarchain", base));
    mkdir(base, S_IRWXU);
    mkdir(folder, S_IRWXU);

    const char *parts[] = {source, options, device->info.name, device->info.platform, device->info.driver};
    XXH64_hash_t key = 0;
    for (size_t p = 0; p < COUNT(parts); p++)
        key = XXH64(parts[p], strlen(parts[p]), key);
    return pool_printf(pool, path, error, "%s/%016llx.bin", folder, (unsigned long long)key);
}

cl_program kernel_cache_load(const Device *device, const char *source, const char *options) {
    SCOPED Pool scratch = {0};
    Error ignored;
    const char *path;
    char *entry;
    size_t size;
    if (entry_path(device, source, options, &scratch, &path, &ignored) != OK ||
        file_read(path, MAX_ENTRY_BYTES, &scratch, &entry, &size, &ignored) != OK || size <= sizeof(Checksum))
        return NULL;
    const unsigned char *binary = (unsigned char *)entry + sizeof(Checksum);
    size -= sizeof(Checksum);
    if (memcmp(entry, &(Checksum){XXH64(binary, size, 0)}, sizeof(Checksum)) != 0)
        return NULL;

    cl_program program = clCreateProgramWithBinary(device->context, 1, &device->info.id, &size, &binary, NULL, NULL);
    if (program && clBuildProgram(program, 1, &device->info.id, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        return NULL;
    }
    return program;
}

static Status store(const char *path, cl_program program, Pool *pool, Error *error) {
    size_t size;
    unsigned char *binary;
    OutputFile *file;
    TRY(opencl_check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL), path, error));
    TRY(NEW(binary, size, pool, error));
    TRY(opencl_check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL), path, error));
    TRY(output_create(path, pool, &file, error));
    fwrite(&(Checksum){XXH64(binary, size, 0)}, sizeof(Checksum), 1, file->stream);
    fwrite(binary, 1, size, file->stream);
    return output_commit(&file, 1, error);
}

void kernel_cache_store(const Device *device, const char *source, const char *options, cl_program program) {
    SCOPED Pool scratch = {0};
    Error ignored;
    const char *path;
    if (entry_path(device, source, options, &scratch, &path, &ignored) == OK)
        (void)store(path, program, &scratch, &ignored);
}

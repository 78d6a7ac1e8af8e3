#include "io/formats/hdf5_elsewhere.h"

#include "io/formats/formats.h"
#include "pipeline/numeric.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NAME_BYTES = 4096, MAX_VIRTUAL_DEPTH = 16 };

Status hdf5_file_path(hid_t object, Pool *pool, const char **path, Error *error) {
    ssize_t length = H5Fget_name(object, NULL, 0);
    char *text;
    TRY(hdf5_check(length < 0 ? -1 : 0, error));
    TRY(NEW(text, (size_t)length + 1, pool, error));
    *path = text;
    return hdf5_check(H5Fget_name(object, text, (size_t)length + 1) < 0 ? -1 : 0, error);
}

// Looks where the library does: at the path if it is absolute, and then under its prefix, beside the virtual dataset's
// file, and in the working folder.
static Status find_source_file(const char *own_path, const char *name, Pool *pool, const char **path, Error *error) {
    const char *prefix = getenv("HDF5_VDS_PREFIX");
    const char *relative = *name == '/' ? basename(name) : name;
    const char *places[] = {strcmp(name, ".") == 0 ? own_path : *name == '/' ? name : NULL, NULL, NULL, relative};
    if (prefix)
        TRY(pool_printf(pool, &places[1], error, "%s/%s", prefix, relative));
    TRY(pool_printf(pool, &places[2], error, "%.*s%s", (int)(basename(own_path) - own_path), own_path, relative));
    *path = NULL;
    for (size_t p = 0; p < COUNT(places) && !*path; p++)
        *path = places[p] && access(places[p], R_OK) == 0 ? places[p] : NULL;
    return OK;
}

Status hdf5_virtual_source(hid_t dataset, hid_t layout, size_t mapping, Pool *pool, VirtualSource *source,
                           Error *error) {
    char *file_name, *name;
    const char *own_path;
    TRY(NEW(file_name, MAX_NAME_BYTES, pool, error));
    TRY(NEW(name, MAX_NAME_BYTES, pool, error));
    H5Pget_virtual_filename(layout, mapping, file_name, MAX_NAME_BYTES - 1);
    H5Pget_virtual_dsetname(layout, mapping, name, MAX_NAME_BYTES - 1);
    *source = (VirtualSource){file_name, name};
    TRY(hdf5_file_path(dataset, pool, &own_path, error));
    return find_source_file(own_path, file_name, pool, &source->path, error);
}

Status hdf5_raw_part(hid_t dataset, hid_t layout, int index, Pool *pool, RawPart *part, Error *error) {
    char name[MAX_NAME_BYTES] = "", prefix[MAX_NAME_BYTES] = "";
    hid_t settings;
    off_t offset;
    hsize_t bytes;
    TRY(hdf5_check(H5Pget_external(layout, (unsigned)index, sizeof name - 1, name, &offset, &bytes), error));
    TRY(hdf5_hold(H5Dget_access_plist(dataset), pool, &settings, error));
    if (*name != '/')
        H5Pget_efile_prefix(settings, prefix, sizeof prefix - 1);
    *part = (RawPart){NULL, (size_t)offset, bytes};
    return pool_printf(pool, &part->path, error, "%s%s%s", prefix, *prefix ? "/" : "", name);
}

static Status find_file(hid_t root, const char *name, const char *wanted, int depth, bool *found, Error *error);

// A source may be virtual too. Those that lead in a circle are taken to hold every file.
static bool source_holds(const VirtualSource *source, const char *wanted, int depth) {
    SCOPED Pool scratch = {0};
    Error ignored;
    hid_t file;
    bool found = file_same(source->path, wanted) || depth == MAX_VIRTUAL_DEPTH;
    return found || (hdf5_open(source->path, &scratch, &file, &ignored) == OK &&
                     find_file(file, source->name, wanted, depth + 1, &found, &ignored) == OK && found);
}

static Status find_file(hid_t root, const char *name, const char *wanted, int depth, bool *found, Error *error) {
    SCOPED Pool scratch = {0};
    const char *path;
    hid_t object, layout;
    size_t mappings = 0;
    TRY(hdf5_hold(H5Oopen(root, name, H5P_DEFAULT), &scratch, &object, error));
    TRY(hdf5_file_path(object, &scratch, &path, error));
    *found = file_same(path, wanted);
    if (H5Iget_type(object) != H5I_DATASET)
        return OK;
    TRY(hdf5_hold(H5Dget_create_plist(object), &scratch, &layout, error));
    if (H5Pget_layout(layout) == H5D_VIRTUAL)
        TRY(hdf5_check(H5Pget_virtual_count(layout, &mappings), error));
    for (size_t m = 0; m < mappings && !*found; m++) {
        SCOPED Pool names = {0};
        VirtualSource source;
        TRY(hdf5_virtual_source(object, layout, m, &names, &source, error));
        *found = source.path && source_holds(&source, wanted, depth);
    }
    for (int f = 0; f < H5Pget_external_count(layout); f++) {
        RawPart part;
        TRY(hdf5_raw_part(object, layout, f, &scratch, &part, error));
        *found |= file_same(part.path, wanted);
    }
    return OK;
}

// Ends the visit by returning 1. What cannot be opened will not be read either.
static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *link, void *wanted) {
    (void)link;
    bool found = false;
    Error ignored;
    return find_file(root, name, wanted, 0, &found, &ignored) == OK && found;
}

bool hdf5_includes(const char *path, const char *other) {
    SCOPED Pool scratch = {0};
    Error ignored;
    hid_t file;
    return access(other, F_OK) == 0 && hdf5_open(path, &scratch, &file, &ignored) == OK &&
           H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit_link, (void *)other) > 0;
}

// HDF5 reads what was never written, and what a virtual dataset cannot find, as the fill value and without a word.
#include "io/formats/hdf5_dataset.h"

#include "pipeline/numeric.h"

#include <stdlib.h>
#include <string.h>

#define AS_FILL "as the fill value, usually zero"
enum { MAX_NAME_BYTES = 4096, MAX_DEPTH = 4 };

static Status find_gaps(hid_t dataset, int depth, Error *warning, Error *error);

static Status find_missing_chunks(hid_t dataset, hid_t layout, hid_t space, Error *warning, Error *error) {
    hsize_t lengths[H5S_MAX_RANK], chunk[H5S_MAX_RANK], written, expected = 1;
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    TRY(hdf5_check(H5Pget_chunk(layout, H5S_MAX_RANK, chunk) == rank ? rank : -1, error));
    TRY(hdf5_check(H5Dget_num_chunks(dataset, space, &written), error));
    for (int d = 0; d < rank; d++)
        expected *= divide_up(lengths[d], max_size(chunk[d], 1));
    if (written < expected)
        error_set(warning, "%zu of its %zu chunks were never written, and read " AS_FILL, (size_t)(expected - written),
                  (size_t)expected);
    return OK;
}

// Looks where the library does: at the path if it is absolute, and then under its prefix, beside the virtual dataset's
// file, and in the working folder.
static bool open_source_file(const char *own_path, const char *name, Pool *pool, hid_t *file) {
    const char *slash = strrchr(own_path, '/'), *prefix = getenv("HDF5_VDS_PREFIX"), *path;
    Error ignored;
    if (strcmp(name, ".") == 0)
        return hdf5_open(own_path, pool, file, &ignored) == OK;
    if (*name == '/' && hdf5_open(name, pool, file, &ignored) == OK)
        return true;
    name = *name == '/' ? strrchr(name, '/') + 1 : name;
    return (prefix && pool_printf(pool, &path, &ignored, "%s/%s", prefix, name) == OK &&
            hdf5_open(path, pool, file, &ignored) == OK) ||
           (pool_printf(pool, &path, &ignored, "%.*s%s", slash ? (int)(slash + 1 - own_path) : 0, own_path, name) ==
                OK &&
            hdf5_open(path, pool, file, &ignored) == OK) ||
           hdf5_open(name, pool, file, &ignored) == OK;
}

static Status check_source(hid_t dataset, hid_t layout, size_t mapping, int depth, Error *warning, Error *error) {
    SCOPED Pool scratch = {0};
    char file_name[MAX_NAME_BYTES] = "", name[MAX_NAME_BYTES] = "";
    const char *own_path;
    hid_t file, source;
    Error inner = {""};
    H5Pget_virtual_filename(layout, mapping, file_name, sizeof file_name - 1);
    H5Pget_virtual_dsetname(layout, mapping, name, sizeof name - 1);
    if (strchr(file_name, '%') || strchr(name, '%')) // a numbered series, which ends where its files do
        return OK;
    TRY(hdf5_file_path(dataset, &scratch, &own_path, error));
    if (!open_source_file(own_path, file_name, &scratch, &file) ||
        hdf5_hold(H5Dopen2(file, name, H5P_DEFAULT), &scratch, &source, &inner) != OK) {
        error_set(warning, "it is virtual, and its source %s in %s is missing; that part reads " AS_FILL, name,
                  file_name);
        return OK;
    }
    TRY(find_gaps(source, depth + 1, &inner, error));
    if (*inner.message)
        error_set(warning, "its source %s in %s: %s", name, file_name, inner.message);
    return OK;
}

static Status find_missing_sources(hid_t dataset, hid_t layout, hid_t space, int depth, Error *warning, Error *error) {
    size_t mappings;
    double mapped = 0, size = (double)H5Sget_simple_extent_npoints(space);
    if (depth == MAX_DEPTH)
        return FAIL(error, "its virtual datasets are nested more than %d deep, or lead back to themselves", MAX_DEPTH);
    TRY(hdf5_check(H5Pget_virtual_count(layout, &mappings), error));
    for (size_t m = 0; m < mappings && !*warning->message; m++) {
        SCOPED Pool scratch = {0};
        hid_t part;
        TRY(hdf5_hold(H5Pget_virtual_vspace(layout, m), &scratch, &part, error));
        hssize_t count = H5Sget_select_npoints(part);
        mapped += count < 0 ? size : (double)count; // a selection without an end has no count
        TRY(check_source(dataset, layout, m, depth, warning, error));
    }
    if (!*warning->message && mapped < size)
        error_set(warning, "it is virtual, and %.0f of its %.0f elements have no source; they read " AS_FILL,
                  size - mapped, size);
    return OK;
}

static Status find_gaps(hid_t dataset, int depth, Error *warning, Error *error) {
    SCOPED Pool scratch = {0};
    hid_t layout, space;
    TRY(hdf5_hold(H5Dget_create_plist(dataset), &scratch, &layout, error));
    TRY(hdf5_hold(H5Dget_space(dataset), &scratch, &space, error));
    if (H5Pget_layout(layout) == H5D_CHUNKED)
        return find_missing_chunks(dataset, layout, space, warning, error);
    if (H5Pget_layout(layout) == H5D_VIRTUAL)
        return find_missing_sources(dataset, layout, space, depth, warning, error);
    if (H5Dget_storage_size(dataset) == 0 && H5Sget_simple_extent_npoints(space) > 0)
        error_set(warning, "it was never written, and reads " AS_FILL);
    return OK;
}

Status hdf5_find_gaps(hid_t dataset, Error *warning, Error *error) {
    return find_gaps(dataset, 0, warning, error);
}

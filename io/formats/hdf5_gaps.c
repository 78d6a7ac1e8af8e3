// HDF5 reads what was never written, and what a virtual dataset cannot find, as the fill value and without a word.
#include "io/formats/hdf5_dataset.h"

#include "io/formats/hdf5_elsewhere.h"
#include "pipeline/numeric.h"

#include <string.h>
#include <sys/stat.h>

#define AS_FILL "as the fill value, usually zero"
enum { MAX_DEPTH = 4 };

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

static Status check_source(hid_t dataset, hid_t layout, size_t mapping, int depth, Error *warning, Error *error) {
    SCOPED Pool scratch = {0};
    VirtualSource named;
    hid_t file, source;
    Error inner = {""};
    TRY(hdf5_virtual_source(dataset, layout, mapping, &scratch, &named, error));
    const char *file_name = named.file_name, *name = named.name;
    if (strchr(file_name, '%') || strchr(name, '%')) // a numbered series, which ends where its files do
        return OK;
    if (!named.path || hdf5_open(named.path, &scratch, &file, &inner) != OK ||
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

// The library itself complains of a raw file that is missing, but not of one that is short.
static Status find_short_files(hid_t dataset, hid_t layout, Error *warning, Error *error) {
    size_t remaining = H5Dget_storage_size(dataset);
    for (int f = 0; f < H5Pget_external_count(layout) && remaining && !*warning->message; f++) {
        SCOPED Pool scratch = {0};
        RawPart part;
        struct stat status;
        TRY(hdf5_raw_part(dataset, layout, f, &scratch, &part, error));
        size_t bytes = min_size(part.bytes, remaining);
        remaining -= bytes;
        if (stat(part.path, &status) == 0 && (size_t)status.st_size < part.offset + bytes)
            error_set(warning, "its samples are in %s, which is truncated: the last %zu of %zu bytes read as zeros",
                      part.path, min_size(part.offset + bytes - (size_t)status.st_size, bytes), bytes);
    }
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
    if (H5Pget_external_count(layout) > 0)
        return find_short_files(dataset, layout, warning, error);
    if (H5Dget_storage_size(dataset) == 0 && H5Sget_simple_extent_npoints(space) > 0)
        error_set(warning, "it was never written, and reads " AS_FILL);
    return OK;
}

Status hdf5_find_gaps(hid_t dataset, Error *warning, Error *error) {
    return find_gaps(dataset, 0, warning, error);
}

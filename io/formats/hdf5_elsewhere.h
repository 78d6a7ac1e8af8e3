// The other files in which an HDF5 file may keep its samples.
#pragma once

#include "io/hdf5.h"

// The path by which the file that holds an object was opened.
Status hdf5_file_path(hid_t object, Pool *pool, const char **path, Error *error);

// Where a part of a virtual dataset comes from. `layout` is the dataset's creation property list.
typedef struct {
    const char *file_name, *name; // as they are stored
    const char *path;             // where the library will find that file; NULL if nowhere
} VirtualSource;

Status hdf5_virtual_source(hid_t dataset, hid_t layout, size_t mapping, Pool *pool, VirtualSource *source,
                           Error *error);

// A part of a dataset that is kept in raw files, which HDF5 calls external storage.
typedef struct {
    const char *path;
    size_t offset, bytes;
} RawPart;

Status hdf5_raw_part(hid_t dataset, hid_t layout, int index, Pool *pool, RawPart *part, Error *error);

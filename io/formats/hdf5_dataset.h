// What the parts of the HDF5 reader share. The library finds a dataset's bytes, but it has one thread and converts
// compounds slowly, so it reads them only where we cannot.
#pragma once

#include "io/hdf5.h"
#include "io/store/store.h"

typedef struct {
    hid_t id, layout;  // the latter is its creation property list
    hid_t type;        // in which the library is to give a record
    bool is_as_stored; // which is the type in the file
    Shape shape;
    Record record;
    InputFile file; // that holds it, which an external link makes another than was opened
} Hdf5Dataset;

// As NumPy would call a dataset's type, as far as that goes. `parts` is 2 if it is complex, 1 if real, and else 0.
Status hdf5_type_name(hid_t type, Pool *pool, const char **name, size_t *parts, Error *error);

Status hdf5_store_open(hid_t file, const char *name, Pool *pool, Store **store, Error *error);

// Leaves `store` NULL if the chunks are too large to hold.
Status hdf5_chunked_open(const Hdf5Dataset *dataset, Pool *pool, Store **store, Error *error);

Status hdf5_check_filters(hid_t layout, Error *error);

// Says which of a dataset the library would make up from its fill value. `warning` is left alone if none.
Status hdf5_find_gaps(hid_t dataset, Error *warning, Error *error);

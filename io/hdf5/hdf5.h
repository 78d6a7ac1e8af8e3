// HDF5 with statuses and pools.
#pragma once

#include "io/hdf5/shape.h"
#include "pipeline/base/file.h"
#include "pipeline/base/json.h"
#include "pipeline/model/cube.h"
#include "pipeline/model/table.h"

#include <hdf5.h>

// For a new thread that will use files which another has opened. Each thread has its own setting for printing errors.
Status hdf5_enter_thread(Error *error);

// Fails with the library's own account of what went wrong.
Status hdf5_check(herr_t code, Error *error);

// Checks a new identifier and gives it to the pool.
Status hdf5_hold(hid_t created, Pool *pool, hid_t *id, Error *error);

bool hdf5_recognises(const char *path);
Status hdf5_open(const char *path, Pool *pool, hid_t *file, Error *error);

// The same for a file that is known to be HDF5. Messages do not name it.
Status hdf5_open_known(const char *path, Pool *pool, hid_t *file, Error *error);

// Whether the file is marked as open for writing: its writer is still at work, or stopped without closing it.
bool hdf5_is_unclosed(const char *path);

typedef struct {
    OutputFile *output;
    hid_t id;
} Hdf5Output;

Status hdf5_create(const char *path, Pool *pool, Hdf5Output **file, Error *error);

// Passes the status on, and remembers a failure: HDF5 would then crash if it were closed.
Status hdf5_note_write(Status status);
bool hdf5_write_has_failed(void);

#define TRY_WRITING(call, file, error) TRY_AT(hdf5_note_write(call), error, "%s: cannot write: ", (file)->output->path)

// Closes the file, which leaves its output ready to commit.
Status hdf5_close(Hdf5Output *file, Error *error);

bool hdf5_exists(hid_t parent, const char *path);

Status hdf5_shape(hid_t dataset, Shape *shape, Error *error);

// Attributes as a JSON object: numbers, lists of numbers, and text. Anything else is null.
Status hdf5_read_attributes(hid_t object, Pool *pool, cJSON **attributes, Error *error);

// One of them, or NULL if the object has none of that name. This may succeed where the others cannot be listed.
Status hdf5_read_attribute(hid_t object, const char *name, Pool *pool, cJSON **value, Error *error);

// UTF-8 of variable length, since an attribute of fixed length cannot pass 64 KiB.
Status hdf5_text_type(Pool *pool, hid_t *type, Error *error);

Status hdf5_write_text(hid_t object, const char *name, const char *text, Error *error);
Status hdf5_write_attribute(hid_t object, const char *name, hid_t type, const void *values, size_t count, Error *error);
Status hdf5_write_pairs(hid_t object, const char *name, const cJSON *list, Error *error); // [[a, b], ...]

// A dataset of fixed shape. Groups on its path are made as needed.
Status hdf5_create_array(hid_t parent, const char *path, hid_t type, const hsize_t *shape, int rank, Pool *pool,
                         hid_t *dataset, Error *error);

// The same, with all its values.
Status hdf5_write_array(hid_t parent, const char *path, hid_t type, const hsize_t *shape, int rank, const void *values,
                        Pool *pool, hid_t *dataset, Error *error);

// The type of a float32, complex64 or int16 cube's cells. Complex ones are {r, i}, as h5py has them.
Status hdf5_element_type(Element element, Pool *pool, hid_t *type, Error *error);

// Moves the box at `start`, of `count` in each dimension, from or to packed memory.
Status hdf5_read_box(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count, void *data, Error *error);
Status hdf5_write_box(hid_t dataset, hid_t type, const hsize_t *start, const hsize_t *count, const void *data,
                      Error *error);

// A compound dataset that grows.
typedef struct {
    const TableType *type;
    hid_t dataset, packed;
    hsize_t count;
} Hdf5Table;

// Each column's unit and meaning are attributes of the dataset. Groups on its path are made as needed.
Status hdf5_create_table(hid_t parent, const char *path, const TableType *type, Pool *pool, Hdf5Table *table,
                         Error *error);
Status hdf5_append(Hdf5Table *table, Rows rows, Error *error);
Status hdf5_read_table(hid_t parent, const char *path, const TableType *type, Pool *pool, Rows *rows, Error *error);

// An array of records, wherever and however its bytes are kept.
#pragma once

#include "io/capture/store/packing.h"
#include "io/capture/store/transfer.h"
#include "pipeline/base/pool.h"

typedef struct {
    int descriptor;
    size_t bytes; // when it was opened
} InputFile;

// Messages do not name the file.
Status input_file_open(const char *path, Pool *pool, InputFile *file, Error *error);

// Fails if the file has shrunk since.
Status input_file_check(InputFile file, Error *error);

typedef struct Store Store;
struct Store {
    Shape shape;
    Record record;
    Error warning; // about records that the file does not really hold; usually empty
    bool is_flat;  // the records lie end to end, last axis fastest, so that `read` can take any shape up to this size
    bool is_column_major; // the first axis varies fastest where they are kept
    Status (*read)(Store *store, const Shape *shape, const Slice *slices, size_t count, const Conversion *conversion,
                   Error *error);
    InputFile file;         // that holds the records; of no bytes if none does
    size_t hole_bytes;      // among them, if that file is sparse
    const Packing *packing; // NULL if the numbers stand for themselves
};

// Reads slices of the store as it would be after reshaping to `shape`, last axis fastest, which may leave records
// over. Floats are given unpacked.
Status store_read(Store *store, const Shape *shape, const Slice *slices, size_t count, const Conversion *conversion,
                  Error *error);

typedef enum { LAST_AXIS_FASTEST, FIRST_AXIS_FASTEST } AxisOrder;

// Records that lie end to end, from `offset` in a file or in memory that outlives the store.
Status store_in_file(InputFile file, size_t offset, const Shape *shape, AxisOrder order, Record record, Pool *pool,
                     Store **store, Error *error);
Status store_in_memory(const void *memory, const Shape *shape, Record record, Pool *pool, Store **store, Error *error);

// The numbers of such a store of complex records, one by one, with a last axis of 2.
bool store_can_unpair(const Store *store);
Status store_unpaired(const Store *paired, Pool *pool, Store **store, Error *error);

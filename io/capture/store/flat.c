#include "io/capture/store/store.h"

#include "pipeline/base/numeric.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Store store;
    Place origin;
} Flat;

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

Status input_file_open(const char *path, Pool *pool, InputFile *file, Error *error) {
    struct stat status;
    int *descriptor;
    TRY(NEW(descriptor, 1, pool, error));
    if ((*descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0) // opening a pipe would wait for its writer
        return FAIL(error, "%s", strerror(errno));
    TRY(pool_hold(pool, descriptor, close_descriptor, error));
    if (fstat(*descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(error, "not a regular file");
    *file = (InputFile){*descriptor, (size_t)status.st_size};
    return OK;
}

Status input_file_check(InputFile file, Error *error) {
    struct stat status;
    if (file.bytes && fstat(file.descriptor, &status) == 0 && (size_t)status.st_size < file.bytes)
        return FAIL(error, "truncated while it was being read: the file has shrunk from %zu bytes to %zu", file.bytes,
                    (size_t)status.st_size);
    return OK;
}

static Status read_flat(Store *store, const Shape *shape, const Slice *slices, size_t count,
                        const Conversion *conversion, Error *error) {
    Transfers transfers = {store->record, conversion};
    size_t stride[MAX_RANK];
    packed_strides(shape->length, shape->rank, store->record.bytes, stride);
    for (size_t d = 0; store->is_column_major && d < shape->rank; d++)
        stride[d] = d ? stride[d - 1] * shape->length[d - 1] : store->record.bytes;
    for (size_t s = 0; s < count; s++)
        TRY(transfers_add(&transfers, ((Flat *)store)->origin, stride, shape->rank, &slices[s], error));
    return transfers_finish(&transfers, error);
}

static Status create(Place origin, const Shape *shape, AxisOrder order, Record record, Pool *pool, Store **store,
                     Error *error) {
    Flat *self;
    TRY(shape_check(shape, record.bytes, error));
    TRY(NEW(self, 1, pool, error));
    *self = (Flat){{*shape, record, .is_flat = order == LAST_AXIS_FASTEST,
                    .is_column_major = order == FIRST_AXIS_FASTEST, .read = read_flat},
                   origin};
    *store = &self->store;
    return OK;
}

// A writer that sizes its file first and then stops early leaves holes, which is all that tells them from samples.
static size_t bytes_in_holes(int file, off_t start, off_t end) {
    size_t bytes = 0;
    for (off_t hole; start < end && (hole = lseek(file, start, SEEK_HOLE)) >= 0 && hole < end;) {
        start = lseek(file, hole, SEEK_DATA);
        start = start <= hole || start > end ? end : start;
        bytes += (size_t)(start - hole);
    }
    return bytes;
}

Status store_in_file(InputFile file, size_t offset, const Shape *shape, AxisOrder order, Record record, Pool *pool,
                     Store **store, Error *error) {
    TRY(create((Place){NULL, file.descriptor, offset}, shape, order, record, pool, store, error));
    size_t bytes = shape_size(shape) * record.bytes, held = file.bytes - min_size(offset, file.bytes);
    if (bytes > held)
        return FAIL(error, "truncated: %s elements need %zu bytes, and the file holds %zu of them",
                    shape_text(shape).text, bytes, held);
    (*store)->file = file;
    (*store)->hole_bytes = bytes_in_holes(file.descriptor, (off_t)offset, (off_t)(offset + bytes));
    return OK;
}

Status store_in_memory(const void *memory, const Shape *shape, Record record, Pool *pool, Store **store, Error *error) {
    return create((Place){memory}, shape, LAST_AXIS_FASTEST, record, pool, store, error);
}

bool store_can_unpair(const Store *store) {
    Record record = store->record;
    return store->read == read_flat && store->is_flat && !store->packing && store->shape.rank < MAX_RANK &&
           record.bytes == 2 * record.number.bytes && record.offset[0] == 0;
}

Status store_unpaired(const Store *paired, Pool *pool, Store **store, Error *error) {
    Flat *self;
    TRY(NEW(self, 1, pool, error));
    *self = *(const Flat *)paired;
    self->store.record = record_packed(paired->record.number, 1);
    self->store.shape.length[self->store.shape.rank++] = 2;
    *store = &self->store;
    return OK;
}

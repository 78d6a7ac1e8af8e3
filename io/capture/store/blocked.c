// Where the last axis holds whole blocks, it is three axes of the numbers: (block, I or Q, place in the block). A slice
// of samples is then a slice of those, and reading puts I beside Q as it would reorder any other axes.
#include "io/capture/store/blocked.h"

#include "pipeline/base/numeric.h"

typedef struct {
    Store store;
    Store *numbers;
    size_t block;
    Store *by_rows; // the same with a block in each row, from which a shape that cuts through blocks is gathered
} Blocked;

// The start of `rest` along its last axis that is whole blocks, or else part of one. That is taken off `rest`.
static Slice take_blocks(Slice *rest, size_t last, size_t block, size_t number_bytes) {
    size_t start = rest->box.start[last], count = rest->box.count[last], step = rest->stride[last];
    size_t places = min_size(count, block - start % block), blocks = places == block ? count / block : 1;
    const size_t starts[] = {start / block, 0, start % block}, counts[] = {blocks, 2, places};
    const size_t strides[] = {block * step, number_bytes, step};
    Slice taken = *rest;
    for (size_t d = 0; d < 3; d++) {
        taken.box.start[last + d] = starts[d];
        taken.box.count[last + d] = counts[d];
        taken.stride[last + d] = strides[d];
    }
    rest->box.start[last] += blocks * places;
    rest->box.count[last] -= blocks * places;
    rest->data += blocks * places * step;
    return taken;
}

static Status read_blocked(Store *store, const Shape *shape, const Slice *slices, size_t count,
                           const Conversion *conversion, Error *error) {
    const Blocked *self = (Blocked *)store;
    SCOPED Pool scratch = {0};
    Shape split = *shape;
    Vector parts = {0};
    size_t last = shape->rank - 1;
    if (shape->length[last] % self->block || shape->rank + 2 > MAX_RANK)
        return store_read(self->by_rows, shape, slices, count, conversion, error);
    split.length[last] /= self->block;
    split.length[split.rank++] = 2;
    split.length[split.rank++] = self->block;
    for (size_t s = 0; s < count; s++) {
        for (Slice rest = slices[s]; rest.box.count[last] > 0;) {
            Slice part = take_blocks(&rest, last, self->block, conversion->number.bytes);
            TRY(vector_append(&parts, &part, 1, sizeof part, &scratch, error));
        }
    }
    return store_read(self->numbers, &split, parts.items, parts.count, conversion, error);
}

Status store_blocked(Store *numbers, size_t block, const Shape *shape, Pool *pool, Store **store, Error *error) {
    Blocked *self;
    TRY(NEW(self, 2, pool, error));
    self[0] = (Blocked){*numbers, numbers, block, &self[1].store};
    self[0].store.record = record_packed(numbers->record.number, 2);
    self[0].store.read = read_blocked;
    self[1] = self[0];
    self[0].store.shape = *shape;
    self[0].store.is_flat = true;
    self[1].store.shape = (Shape){2, {shape_size(shape) / block, block}};
    self[1].store.is_flat = false;
    *store = &self->store;
    return OK;
}

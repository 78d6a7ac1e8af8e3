#include "io/capture/framing/read_ahead.h"

#include "io/capture/store/chunked.h"

#include <sys/mman.h>

enum { SHORT_RUN_BYTES = 2 << 10, LONG_RUN_BYTES = 16 << 10 };

typedef struct {
    Store store;
    Array *stored;
    int axis;     // along which one CPI follows another
    size_t reach; // along it, that is held at a time
    Slice held;   // has no length along that axis while nothing is
    size_t bytes; // that it has room for
    size_t next;  // where the last read ended, along the axis
} ReadAhead;

// The samples that lie side by side in the file for each step along an axis, or 0 if steps follow each other there.
static size_t run_of_step(const Array *array, const Shape *shape, size_t axis) {
    bool reversed = array->dataset.column_major != array->dataset.store->is_column_major;
    size_t before = 1, after = 1;
    for (size_t d = 0; d < shape->rank; d++)
        *(d < axis ? &before : &after) *= d == axis ? 1 : shape->length[d];
    return (reversed ? after : before) == 1 ? 0 : reversed ? before : after;
}

static void unmap(void *thing) {
    ReadAhead *self = thing;
    if (self->held.data)
        munmap(self->held.data, self->bytes);
}

// Reading scatters its writes all over this, so with small pages it would mostly wait for the page tables.
static Status reserve(ReadAhead *self, Error *error) {
    void *memory = mmap(NULL, self->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return FAIL(error, "out of memory: %zu MiB were needed", self->bytes / MIB);
    madvise(memory, self->bytes, MADV_HUGEPAGE);
    self->held.data = memory;
    return OK;
}

static Status hold_from(ReadAhead *self, size_t start, Error *error) {
    const Shape *shape = &self->store.shape;
    Slice slice = self->held;
    if (!self->held.data)
        TRY(reserve(self, error));
    slice.data = self->held.data;
    slice.box.start[self->axis] = start;
    slice.box.count[self->axis] = min_size(self->reach, shape->length[self->axis] - start);
    self->held.box.count[self->axis] = 0;
    TRY(array_read_slices(self->stored, shape, &slice, 1, error));
    self->held = slice;
    return OK;
}

static bool holds(const ReadAhead *self, const Box *box) {
    size_t start = self->held.box.start[self->axis], first = box->start[self->axis];
    return first >= start && first + box->count[self->axis] <= start + self->held.box.count[self->axis];
}

// A survey looks at CPIs far apart, and would not use their neighbours.
static Status read_held(Store *store, const Shape *shape, const Slice *slices, size_t count,
                        const Conversion *conversion, Error *error) {
    ReadAhead *self = (ReadAhead *)store;
    Transfers transfers = {store->record, conversion};
    bool holds_all = self->reach == shape->length[self->axis];
    for (size_t s = 0; s < count; s++) {
        Slice slice = slices[s];
        size_t first = slice.box.start[self->axis];
        bool carries_on = first <= self->next && self->next < first + self->reach;
        self->next = first + slice.box.count[self->axis];
        if (!holds(self, &slice.box) && !holds_all && !carries_on) {
            TRY(array_read_slices(self->stored, shape, &slice, 1, error));
            continue;
        }
        if (!holds(self, &slice.box)) {
            TRY(transfers_finish(&transfers, error));
            TRY(hold_from(self, holds_all ? 0 : first, error));
        }
        for (size_t d = 0; d < shape->rank; d++)
            slice.box.start[d] -= self->held.box.start[d];
        TRY(transfers_add(&transfers, (Place){self->held.data}, self->held.stride, shape->rank, &slice, error));
    }
    return transfers_finish(&transfers, error);
}

// Orders what is held as CPIs are, and returns its bytes.
static size_t lay_out_held(const Layout *layout, size_t bytes, Slice *held) {
    static const Role inner_first[] = {ROLE_SAMPLE, ROLE_PULSE, ROLE_CHANNEL, ROLE_TRANSMITTER, ROLE_CPI};
    for (size_t r = 0; r < COUNT(inner_first); r++) {
        int axis = layout->axis_of[inner_first[r]];
        if (axis == ABSENT)
            continue;
        held->stride[axis] = bytes;
        bytes *= held->box.count[axis];
    }
    return bytes;
}

Status read_ahead_open(Array *stored, const Layout *layout, Pool *pool, Array **array, Error *error) {
    Role role = layout->records > 1 ? ROLE_CPI : ROLE_PULSE;
    int axis = layout->axis_of[role];
    *array = stored;
    const Store *store = stored->dataset.store; // one that is in chunks holds those instead
    if (!(store->is_flat || store->is_column_major) || layout->samples_per_pri > 0 || layout_cpis(layout) < 2)
        return OK;
    size_t size = element_size(stored->element), cpi_steps = role == ROLE_CPI ? 1 : layout->pulses;
    size_t run_bytes = run_of_step(stored, &layout->shape, (size_t)axis) * size;
    Slice held = {layout->whole};
    layout_narrow(layout, ROLE_SAMPLE, layout->gate.first, layout->gate.count, &held.box);
    layout_narrow(layout, role, 0, 1, &held.box);
    size_t room = MAX_HELD_CHUNK_BYTES / lay_out_held(layout, size, &held);
    if (!run_bytes || run_bytes * cpi_steps > SHORT_RUN_BYTES || room < 2 * cpi_steps || layout->in_bursts)
        return OK;

    ReadAhead *self;
    TRY(NEW(self, 1, pool, error));
    TRY(NEW(*array, 1, pool, error));
    Number number = stored->conversion.number;
    *self = (ReadAhead){
        {layout->shape, record_packed(number, element_parts(stored->element)), .read = read_held}, stored, axis};
    size_t length = layout_length(layout, role), most = min_size(room, LONG_RUN_BYTES / run_bytes);
    size_t even = divide_up(length, divide_up(length, most)) + cpi_steps - 1; // no more than as many passes need
    self->reach = held.box.count[axis] = min_size(even, min_size(most, length));
    self->bytes = lay_out_held(layout, size, &held);
    self->held = held;
    self->held.box.count[axis] = 0;
    **array = (Array){stored->path,    stored->name,           layout->shape,
                      stored->element, .conversion = {number}, .dataset = {&self->store, .gaps = stored->dataset.gaps}};
    return pool_hold(pool, self, unmap, error);
}

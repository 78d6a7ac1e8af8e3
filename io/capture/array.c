#include "io/capture/array.h"

#include <math.h>

Shape dataset_shape(const Dataset *dataset) {
    return dataset->column_major ? shape_reversed(&dataset->store->shape) : dataset->store->shape;
}

static Slice slice_reversed(const Slice *slice, size_t rank) {
    Slice reversed = *slice;
    for (size_t d = 0; d < rank; d++) {
        reversed.box.start[d] = slice->box.start[rank - 1 - d];
        reversed.box.count[d] = slice->box.count[rank - 1 - d];
        reversed.stride[d] = slice->stride[rank - 1 - d];
    }
    return reversed;
}

Status dataset_read(const Dataset *dataset, const Shape *shape, const Slice *slices, size_t count,
                    const Conversion *conversion, Error *error) {
    SCOPED Pool scratch = {0};
    Shape stored_shape = dataset->column_major ? shape_reversed(shape) : *shape;
    Slice *stored;
    TRY(NEW(stored, count, &scratch, error));
    for (size_t s = 0; s < count; s++)
        stored[s] = dataset->column_major ? slice_reversed(&slices[s], shape->rank) : slices[s];
    TRY(store_read(dataset->store, &stored_shape, stored, count, conversion, error));
    if (!dataset->imaginary)
        return OK;
    for (size_t s = 0; s < count; s++)
        stored[s].data += conversion->number.bytes;
    return store_read(dataset->imaginary, &stored_shape, stored, count, conversion, error);
}

Status array_read_slices(Array *array, const Shape *shape, const Slice *slices, size_t count, Error *error) {
    if (!array->has_pair_axis)
        return dataset_read(&array->dataset, shape, slices, count, &array->conversion, error);
    if (shape->rank == MAX_RANK)
        return FAIL(error, "with the axis of I and Q, there are more than the limit of %d axes", MAX_RANK);
    SCOPED Pool scratch = {0};
    Shape paired_shape = *shape;
    Slice *paired;
    TRY(NEW(paired, count, &scratch, error));
    paired_shape.length[paired_shape.rank++] = 2;
    for (size_t s = 0; s < count; s++) {
        paired[s] = slices[s];
        paired[s].box.start[shape->rank] = 0;
        paired[s].box.count[shape->rank] = 2;
        paired[s].stride[shape->rank] = array->conversion.number.bytes;
    }
    return dataset_read(&array->dataset, &paired_shape, paired, count, &array->conversion, error);
}

Status array_read_reshaped(Array *array, const Shape *shape, const Box *box, void *data, Error *error) {
    Slice slice = slice_packed(box, shape->rank, element_size(array->element), data);
    return array_read_slices(array, shape, &slice, 1, error);
}

static bool is_code(Number stored) {
    return stored.kind != NUMBER_FLOAT && stored.bytes <= 4 && stored.bytes != 3;
}

void array_keep_codes(Array *array) {
    static const Element integers[] = {[1] = ELEMENT_INT8, [2] = ELEMENT_INT16, [4] = ELEMENT_INT32};
    Number stored = array->dataset.store->record.number;
    if (!is_code(stored))
        return;
    array->is_unsigned = stored.kind == NUMBER_UNSIGNED;
    array->element = element_with_parts(integers[stored.bytes], element_parts(array->element));
    array->conversion = (Conversion){{stored.kind, stored.bytes}};
}

bool array_code_is_missing(const Array *array, uint32_t bits) {
    const Store *store = array->dataset.store, *imaginary = array->dataset.imaginary;
    double codes = ldexp(1, 8 * (int)store->record.number.bytes);
    double code = store->record.number.kind == NUMBER_SIGNED && bits >= codes / 2 ? bits - codes : bits;
    return packing_is_missing(store->packing, code) || (imaginary && packing_is_missing(imaginary->packing, code));
}

Status array_bridge_gaps(Array *array, double zero_code, Pool *pool, Error *error) {
    Dataset *dataset = &array->dataset;
    const Vector *gaps = &dataset->gaps.places;
    TRY(store_bridged(dataset->store, gaps->items, gaps->count, zero_code, pool, &dataset->store, error));
    array->shape.length[0] = dataset->store->shape.length[0];
    return OK;
}

void array_look_up(Array *array, const float *table) {
    array->element = element_with_parts(ELEMENT_COMPLEX64, element_parts(array->element));
    array->is_unsigned = false;
    array->conversion = (Conversion){{NUMBER_FLOAT, sizeof(float)}, table};
}

#include "io/array.h"

#include <string.h>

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

// The device widens integers of up to 32 bits. All else is made a float here.
static Status choose_element(Array *array, Number stored, Error *error) {
    static const Element integers[] = {[1] = ELEMENT_INT8, [2] = ELEMENT_INT16, [4] = ELEMENT_INT32};
    bool stays = stored.kind != NUMBER_FLOAT && stored.bytes <= 4;
    array->is_unsigned = stored.kind == NUMBER_UNSIGNED;
    array->element = stays ? integers[stored.bytes] : ELEMENT_COMPLEX64;
    array->conversion.number = stays ? (Number){stored.kind, stored.bytes} : (Number){NUMBER_FLOAT, sizeof(float)};
    if (array->is_unsigned && !stays)
        return FAIL(error, "its type is %s; unsigned samples have 8, 16 or 32 bits", number_name(stored, true).text);
    return OK;
}

static Status check_parts(const Store *real, const Store *imaginary, Error *error) {
    NumberName types[] = {number_name(real->record.number, real->record.parts == 2),
                          number_name(imaginary->record.number, imaginary->record.parts == 2)};
    if (real->record.parts == 2 || strcmp(types[0].text, types[1].text) != 0)
        return FAIL(error, "I is %s and Q is %s; they must be real, and of one type", types[0].text, types[1].text);
    if (!shape_equal(&real->shape, &imaginary->shape))
        return FAIL(error, "I and Q have different shapes");
    return OK;
}

Status array_create(const char *path, const char *name, const Dataset *dataset, Pool *pool, Array **array,
                    Error *error) {
    const Store *store = dataset->store, *imaginary = dataset->imaginary;
    Shape shape = dataset_shape(dataset);
    bool has_pair_axis = store->record.parts == 1 && !imaginary;
    if (has_pair_axis && (shape.rank < 2 || shape.length[--shape.rank] != 2))
        return FAIL(error, "its type is %s; I/Q is complex, or has a last axis of 2, or has its Q in input.q_dataset",
                    number_name(store->record.number, false).text);
    if (imaginary)
        TRY(check_parts(store, imaginary, error));
    TRY(NEW(*array, 1, pool, error));
    **array = (Array){path, name, shape, .dataset = *dataset, .has_pair_axis = has_pair_axis};
    (*array)->warning = imaginary && !*store->warning.message ? imaginary->warning : store->warning;
    return choose_element(*array, store->record.number, error);
}

void array_look_up(Array *array, const float *table) {
    array->element = ELEMENT_COMPLEX64;
    array->is_unsigned = false;
    array->conversion = (Conversion){{NUMBER_FLOAT, sizeof(float)}, table};
}

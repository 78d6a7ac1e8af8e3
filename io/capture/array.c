#include "io/capture/array.h"

#include <math.h>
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

static bool is_code(Number stored) {
    return stored.kind != NUMBER_FLOAT && stored.bytes <= 4;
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

// The device widens integers that stand for themselves. All else is made a float here.
static Status choose_element(Array *array, Error *error) {
    const Store *store = array->dataset.store, *imaginary = array->dataset.imaginary;
    Number stored = store->record.number;
    array->conversion.number = (Number){NUMBER_FLOAT, sizeof(float)};
    if (packing_needs_floats(store->packing, stored) || (imaginary && packing_needs_floats(imaginary->packing, stored)))
        return OK;
    if (stored.kind == NUMBER_UNSIGNED && !is_code(stored))
        return FAIL(error, "its type is %s; unsigned samples have 8, 16 or 32 bits", number_name(stored, true).text);
    array_keep_codes(array);
    return OK;
}

bool array_code_is_missing(const Array *array, uint32_t bits) {
    const Store *store = array->dataset.store, *imaginary = array->dataset.imaginary;
    double codes = ldexp(1, 8 * (int)store->record.number.bytes);
    double code = store->record.number.kind == NUMBER_SIGNED && bits >= codes / 2 ? bits - codes : bits;
    return packing_is_missing(store->packing, code) || (imaginary && packing_is_missing(imaginary->packing, code));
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

static Status take_real(Array *array, Error *error) {
    Dataset *dataset = &array->dataset;
    dataset->store = dataset->unpaired ? dataset->unpaired : dataset->store;
    if (dataset->store->record.parts == 2 || dataset->imaginary)
        return FAIL(error, "its type is %s, and not real; leave out input.real",
                    number_name(dataset->store->record.number, true).text);
    array->shape = dataset_shape(dataset);
    array->element = ELEMENT_REAL_FLOAT32;
    return OK;
}

static Status take_pairs(Array *array, Error *error) {
    const Store *store = array->dataset.store, *imaginary = array->dataset.imaginary;
    Shape *shape = &array->shape;
    *shape = dataset_shape(&array->dataset);
    array->element = ELEMENT_COMPLEX64;
    array->has_pair_axis = store->record.parts == 1 && !imaginary;
    if (array->has_pair_axis && (shape->rank < 2 || shape->length[--shape->rank] != 2))
        return FAIL(error,
                    "its type is %s; I/Q is complex, or has a last axis of 2, or has its Q in input.q_dataset. If the "
                    "samples are real, set input.real to true",
                    number_name(store->record.number, false).text);
    return imaginary ? check_parts(store, imaginary, error) : OK;
}

Status array_create(const char *path, const char *name, const Dataset *dataset, SampleForm form, Pool *pool,
                    Array **array, Error *error) {
    TRY(NEW(*array, 1, pool, error));
    **array = (Array){path, name, .dataset = *dataset};
    TRY(form.real || dataset->is_real ? take_real(*array, error) : take_pairs(*array, error));
    const Store *store = (*array)->dataset.store, *imaginary = dataset->imaginary;
    (*array)->warning = store->warning;
    if (imaginary && *imaginary->warning.message && strcmp(store->warning.message, imaginary->warning.message) != 0)
        WARN(&(*array)->warning, "its Q: %s", imaginary->warning.message);
    size_t hole_bytes = store->hole_bytes + (imaginary ? imaginary->hole_bytes : 0);
    if (hole_bytes)
        WARN(&(*array)->warning, "%zu of its bytes seem never to have been written, and read as zeros", hole_bytes);
    gaps_warn(&dataset->gaps, &(*array)->warning);
    return choose_element(*array, error);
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

// Opening an array: how its dataset's numbers make up samples, alone or as I and Q in one of several orders.
#include "io/capture/array.h"
#include "io/capture/store/blocked.h"
#include "pipeline/base/numeric.h"

#include <string.h>

enum { PROBED_SAMPLES = 1 << 14 };

static bool is_complex(const Dataset *dataset) {
    return dataset->store->record.parts == 2 || dataset->imaginary;
}

// Whether any I and Q are in one run of numbers.
static bool is_interleaved(const Dataset *dataset) {
    const Store *store = dataset->store;
    return !dataset->imaginary && store->shape.rank > 0 &&
           (dataset->unpaired || store->record.parts == 1 || store_can_unpair(store));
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

static Status take_pairs(Array *array, Error *error) {
    const Store *store = array->dataset.store, *imaginary = array->dataset.imaginary;
    Shape *shape = &array->shape;
    *shape = dataset_shape(&array->dataset);
    array->element = ELEMENT_COMPLEX64;
    array->has_pair_axis = !is_complex(&array->dataset);
    if (array->has_pair_axis && (shape->rank < 2 || shape->length[--shape->rank] != 2))
        return FAIL(error,
                    "its type is %s; I/Q is complex, or has a last axis of 2, or has its Q in input.q_dataset. For "
                    "real samples set input.real to true, and for I and Q in turn, input.iq_block to 1",
                    number_name(store->record.number, false).text);
    return imaginary ? check_parts(store, imaginary, error) : OK;
}

// Real samples are often saved in a complex type. The middle of the recording must show that these were.
static Status check_q_is_zero(const Array *array, Error *error) {
    SCOPED Pool scratch = {0};
    Shape flat = {1, {shape_size(&array->shape)}};
    size_t count = min_size(flat.length[0], PROBED_SAMPLES);
    float complex *samples;
    TRY(NEW(samples, count, &scratch, error));
    Slice slice = slice_packed(&(Box){{(flat.length[0] - count) / 2}, {count}}, 1, sizeof *samples, samples);
    TRY(dataset_read(&array->dataset, &flat, &slice, 1, &(Conversion){{NUMBER_FLOAT, sizeof(float)}}, error));
    for (size_t n = 0; n < count; n++)
        if (fabsf(cimagf(samples[n])) > 0)
            return FAIL(error, "is complex, and its Q is not zero; leave out input.real");
    return OK;
}

static Status take_real(Array *array, Error *error) {
    Dataset *dataset = &array->dataset;
    dataset->store = dataset->unpaired ? dataset->unpaired : dataset->store;
    if (is_complex(dataset)) {
        TRY(take_pairs(array, error));
        return check_q_is_zero(array, error);
    }
    array->shape = dataset_shape(dataset);
    array->element = ELEMENT_REAL_FLOAT32;
    return OK;
}

// The axis along which the numbers follow each other is halved, or dropped if it held one pair. A plain run of numbers
// may stop within a block.
static Status halve_fastest_axis(Shape *shape, size_t block, Error *warning, Error *error) {
    size_t numbers = shape_size(shape), axis = shape->rank - 1, left_over = numbers % (2 * block);
    while (axis > 0 && shape->length[axis] == 1)
        axis--;
    bool is_run = shape->length[axis] == numbers;
    if (numbers < 2 * block || (!is_run && (left_over || shape->length[axis] % 2)))
        return FAIL(error, "its %s numbers are not whole blocks of %zu I and %zu Q, as input.iq_block has them",
                    shape_text(shape).text, block, block);
    if (left_over)
        WARN(warning, "%zu number%s left over after the last whole block of I and Q", left_over,
             left_over > 1 ? "s are" : " is");
    shape->length[axis] = (shape->length[axis] - left_over) / 2;
    shape->rank -= !is_run && axis == shape->rank - 1 && shape->length[axis] == 1;
    return OK;
}

static Status take_blocks(Array *array, size_t block, Pool *pool, Error *error) {
    Dataset *dataset = &array->dataset;
    Store *numbers = dataset->unpaired ? dataset->unpaired : dataset->store;
    if (!is_interleaved(dataset))
        return FAIL(error, "input.iq_block is for I and Q that lie in one run of numbers, and these do not");
    if (numbers->record.parts == 2)
        TRY(store_unpaired(numbers, pool, &numbers, error));
    Shape shape = numbers->shape;
    Error warning = numbers->warning;
    TRY(halve_fastest_axis(&shape, block, &warning, error));
    TRY(store_blocked(numbers, block, &shape, pool, &dataset->store, error));
    dataset->store->warning = warning;
    return take_pairs(array, error);
}

// An axis of I and Q would come after that of the samples.
static bool is_labelled_real(const Dataset *dataset) {
    size_t rank = dataset->store->shape.rank;
    const char *last = rank ? dataset->axis_names[rank - 1] : NULL;
    return !is_complex(dataset) && last && strcmp(last, "sample") == 0;
}

static Status take_form(Array *array, SampleForm form, Pool *pool, Error *error) {
    Dataset *dataset = &array->dataset;
    dataset->is_real |= is_labelled_real(dataset);
    bool is_planar = dataset->column_major && shape_squeezed(&dataset->store->shape).rank > 1;
    array->may_pair_otherwise =
        is_interleaved(dataset) && !is_planar && !dataset->is_real && !dataset->store->is_column_major;
    bool has_blocks = form.iq_block > 1 || (form.iq_block == 1 && !is_complex(dataset));
    if (form.real && form.iq_block)
        return FAIL(error, "real samples have no blocks of I and Q; leave out input.real or input.iq_block");
    array->form = (SampleForm){form.real || (!has_blocks && dataset->is_real), form.iq_block};
    return has_blocks         ? take_blocks(array, form.iq_block, pool, error)
           : array->form.real ? take_real(array, error)
                              : take_pairs(array, error);
}

// The device widens integers that stand for themselves. All else is made a float here.
static Status choose_element(Array *array, Error *error) {
    const Store *store = array->dataset.store, *imaginary = array->dataset.imaginary;
    Number stored = store->record.number;
    array->conversion.number = (Number){NUMBER_FLOAT, sizeof(float)};
    if (packing_needs_floats(store->packing, stored) || (imaginary && packing_needs_floats(imaginary->packing, stored)))
        return OK;
    if (stored.kind == NUMBER_UNSIGNED && stored.bytes > 4)
        return FAIL(error, "its type is %s; unsigned samples have 8, 16 or 32 bits", number_name(stored, true).text);
    array_keep_codes(array);
    return OK;
}

Status array_create(const char *path, const char *name, const Dataset *dataset, SampleForm form, Pool *pool,
                    Array **array, Error *error) {
    TRY(NEW(*array, 1, pool, error));
    **array = (Array){path, name, .dataset = *dataset};
    TRY(take_form(*array, form, pool, error));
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

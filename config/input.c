#include "config/input.h"

#include "io/coefficients.h"
#include "pipeline/numeric.h"

#include <string.h>

static List lookup_of(const InputSettings *input) {
    return input->lookup_dataset ? input->lookup_values : input->lookup_table;
}

static Status check_codes(const InputSettings *input, Element element, Error *error) {
    bool looks_up = input->lookup_dataset || input->lookup_table.count;
    size_t type_bits = 4 * element_size(element);
    if (input->lookup_dataset && input->lookup_table.count)
        return FAIL(error, ".lookup_table: give either that or lookup_dataset");
    if (looks_up && input->unsigned_codes != NO_CHOICE)
        return FAIL(error, ".unsigned_codes: the look-up table already says what the codes mean");
    if (input->code_bits != UNSET && !looks_up && input->unsigned_codes == NO_CHOICE)
        return FAIL(error, ".code_bits: needs unsigned_codes or a look-up table");
    if (input->code_bits != UNSET && input->code_bits > type_bits)
        return FAIL(error, ".code_bits: %zu are more than the %zu bits of %s", input->code_bits, type_bits,
                    element_name(element));
    return OK;
}

// A value for every bit pattern of the element: NAN where the table has none.
static Status expand_table(const InputSettings *input, Element element, Pool *pool, const float **table, Error *error) {
    List values = lookup_of(input);
    size_t patterns = unpack_table_length(element);
    size_t codes = input->code_bits == UNSET ? patterns : (size_t)1 << input->code_bits;
    float *expanded;
    if (values.count > codes)
        return FAIL(error, ".%s: has %zu values for %zu codes",
                    input->lookup_dataset ? "lookup_dataset" : "lookup_table", values.count, codes);
    TRY(NEW(expanded, patterns, pool, error));
    for (size_t p = 0; p < patterns; p++)
        expanded[p] = p % codes < values.count ? (float)values.items[p % codes] : NAN;
    *table = expanded;
    return OK;
}

Status input_unpacking(const InputSettings *input, Element element, Pool *pool, Unpack *unpack, Error *error) {
    bool is_coded = input->unsigned_codes != NO_CHOICE && input->code_bits != UNSET;
    TRY(check_codes(input, element, error));
    *unpack = (Unpack){input->unsigned_codes == CODES_OFFSET_BINARY, input->conjugate, input->invert_doppler,
                       input->swap_iq, is_coded ? input->code_bits : 0};
    if (!lookup_of(input).count || (element != ELEMENT_INT8 && element != ELEMENT_INT16))
        return OK;
    return expand_table(input, element, pool, &unpack->table, error);
}

static Status load_table(const Capture *capture, InputSettings *input, Pool *lasting, Error *error) {
    SCOPED Pool scratch = {0};
    Matrix matrix;
    List values;
    TRY(coefficients_read(capture, input->lookup_dataset, &scratch, &matrix, error));
    values.count = matrix.rows * matrix.columns;
    TRY(NEW(values.items, values.count, input->lookup_values.count ? &scratch : lasting, error));
    for (size_t i = 0; i < values.count; i++) {
        if (min_size(matrix.rows, matrix.columns) > 1 || cimag(matrix.items[i]) != 0)
            return FAIL(error, "%s: %s is not one list of real numbers", capture->path, input->lookup_dataset);
        values.items[i] = creal(matrix.items[i]);
    }
    if (!input->lookup_values.count)
        input->lookup_values = values;
    if (values.count != input->lookup_values.count ||
        memcmp(values.items, input->lookup_values.items, values.count * sizeof *values.items) != 0)
        return FAIL(error, "%s: %s differs from that of the first file; run them apart", capture->path,
                    input->lookup_dataset);
    return OK;
}

// The device looks codes up, unless some have no finite value. The reader then does, so that those samples are counted
// and located like any others that are not finite.
static Status place_lookup(const InputSettings *input, Array *array, Pool *pool, Error *error) {
    const float *table;
    if (array->element != ELEMENT_INT8 && array->element != ELEMENT_INT16)
        return FAIL(error, ".%s: codes have 8 or 16 bits, but %s in %s is %s",
                    input->lookup_dataset ? "lookup_dataset" : "lookup_table", array->name, array->path,
                    number_name(array->dataset.store->record.number, true).text);
    TRY(expand_table(input, array->element, pool, &table, error));
    bool is_complete = true;
    for (size_t p = 0; p < unpack_table_length(array->element); p++)
        is_complete &= isfinite(table[p]) != 0;
    if (!is_complete)
        array_look_up(array, table);
    return OK;
}

static Status check_meaning(const InputSettings *input, Array *array, Pool *pool, Error *error) {
    TRY(check_codes(input, array->element, error));
    if (lookup_of(input).count)
        return place_lookup(input, array, pool, error);
    if (array->is_unsigned && input->unsigned_codes == NO_CHOICE)
        return FAIL(error,
                    ".unsigned_codes: needed, since %s in %s is unsigned: \"offset_binary\" or \"twos_complement\"; or "
                    "give a look-up table",
                    array->name, array->path);
    if (!array->is_unsigned && input->unsigned_codes != NO_CHOICE && input->code_bits == UNSET)
        return FAIL(error, ".unsigned_codes: %s in %s is not unsigned; if it holds such codes, give their code_bits",
                    array->name, array->path);
    return OK;
}

Status input_samples(const Capture *capture, InputSettings *input, const char *label, Pool *lasting, Pool *pool,
                     Array **array, Error *error) {
    SampleNames names = {input->dataset, input->q_dataset};
    TRY(capture_samples(capture, &names, pool, array, error));
    if (!input->dataset)
        TRY(pool_printf(lasting, &input->dataset, error, "%s", names.name));
    if (!input->q_dataset && names.q_name)
        TRY(pool_printf(lasting, &input->q_dataset, error, "%s", names.q_name));
    if (input->lookup_dataset)
        TRY_AT(load_table(capture, input, lasting, error), error, "%s: input.lookup_dataset: ", label);
    TRY_AT(check_meaning(input, *array, pool, error), error, "%s: input", label);
    return OK;
}

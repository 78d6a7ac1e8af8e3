#include "api/array.h"

#include "pipeline/base/numeric.h"

#include <string.h>

Status type_record(rc_type type, Record *record, Error *error) {
    static const struct {
        rc_type real, pair;
        Number number;
    } types[] = {
        {RC_FLOAT32, RC_COMPLEX_FLOAT32, {NUMBER_FLOAT, 4}}, {RC_FLOAT64, RC_COMPLEX_FLOAT64, {NUMBER_FLOAT, 8}},
        {RC_INT8, RC_COMPLEX_INT8, {NUMBER_SIGNED, 1}},      {RC_UINT8, RC_COMPLEX_UINT8, {NUMBER_UNSIGNED, 1}},
        {RC_INT16, RC_COMPLEX_INT16, {NUMBER_SIGNED, 2}},    {RC_UINT16, RC_COMPLEX_UINT16, {NUMBER_UNSIGNED, 2}},
        {RC_INT32, RC_COMPLEX_INT32, {NUMBER_SIGNED, 4}},    {RC_UINT32, RC_COMPLEX_UINT32, {NUMBER_UNSIGNED, 4}}};
    size_t t = 0;
    while (t < COUNT(types) && type != types[t].real && type != types[t].pair)
        t++;
    if (t == COUNT(types))
        return FAIL(error, "type: %d is no rc_type", (int)type);
    *record = record_packed(types[t].number, type == types[t].pair ? 2 : 1);
    return OK;
}

Status array_describe(const CallersArray *array, Shape *shape, Record *record, Error *error) {
    TRY(type_record(array->type, record, error));
    if (!array->shape || array->rank < 1 || array->rank > MAX_RANK)
        return FAIL(error, "shape: expected 1 to %d lengths", MAX_RANK);
    *shape = (Shape){array->rank};
    memcpy(shape->length, array->shape, array->rank * sizeof *array->shape);
    return OK;
}

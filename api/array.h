// Samples in the caller's memory.
#pragma once

#include "api/radarchain.h"
#include "io/capture/store/store.h"

typedef struct {
    rc_type type;
    size_t rank;
    const size_t *shape;
    const void *data;
} CallersArray;

Status array_describe(const CallersArray *array, Shape *shape, Record *record, Error *error);

Status type_record(rc_type type, Record *record, Error *error);

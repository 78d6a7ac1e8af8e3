// Which of a result's values belong in one picture, and which of their cells.
#pragma once

#include "view/picture/request.h"

// A value by its name: "NAME", or "NAME/PART".
Status lookup_value(const Result *result, const char *name, const Value **value, Error *error);

// The last stored cube that is not a detector's map. With none, fails saying what to tap.
Status lookup_default(const Result *result, const Value **value, Error *error);

// The cube that shows a value: itself, or the one that a table's rows were found in.
const Value *lookup_cube(const Value *value);

// The map of this name, made by the detector that reads `power`; or NULL.
const Value *lookup_detector_map(const Plan *plan, const Value *power, const char *part);

// The last stored table of a type. With none, `value` is NULL and there are no rows.
Status lookup_table(const Result *result, const TableType *type, Pool *pool, const Value **value, Rows *rows,
                    Error *error);

// The cells from the nearest to one limit to the nearest to the other, or all if there are no limits.
Status lookup_cells(const Axis *axis, Limits limits, Extent *cells, Error *error);

// The columns at the request's ranges.
Status lookup_ranges(const PictureRequest *request, const Cube *cube, Extent *columns, Error *error);

// The number that was asked for or, if that is UNSET, the first that is stored.
int lookup_number(size_t asked, Numbering stored);

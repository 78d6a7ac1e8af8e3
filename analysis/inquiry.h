// The part of a probe that finds a target's fate. Each function sets the fate, culprit and explanation.
#pragma once

#include "analysis/probe.h"

typedef struct {
    Probe *probe;
    // The plan's tables, and the probed map of each cube; all its maps if they are combined later.
    const void *const *data;
    Pool *pool;
} Inquiry;

#define CONCLUDE(probe, outcome, stage, ...)                                                                           \
    ((probe)->fate = (outcome), (probe)->culprit = (stage), error_set(&(probe)->explanation, __VA_ARGS__))

static inline Rows rows_in_map(const Inquiry *inquiry, const Value *table) {
    Cell cell = inquiry->probe->cell;
    return rows_of_map(table_rows(inquiry->data[table->index]), table->table, cell.cpi, cell.channel);
}

Status explain_miss(Inquiry *inquiry, Error *error);
Status explain_detection(Inquiry *inquiry, Error *error);

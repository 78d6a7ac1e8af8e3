// The coordinates of a result file's cubes: dimension scales, times, beam angles, and the offsets of SAR blocks.
#pragma once

#include "io/hdf5/hdf5.h"
#include "pipeline/engine/plan.h"
#include "pipeline/model/source.h"

// A cube's dataset, and the CPIs and channels that it keeps.
typedef struct {
    hid_t file, dataset;
    Numbering cpis, channels;
    const Plan *plan;
    Cpis listed; // none if the CPIs are alike and follow each other
} StoredValue;

// Cubes that have an axis in common share its scale, which is written for the first of them.
Status scales_attach(const StoredValue *self, const Value *value, Error *error);

// Links a dataset into /labelled. A name that is taken gets underscores.
Status link_labelled(hid_t file, hid_t dataset, const char *name, Error *error);

Status list_numbers(Numbering numbering, Pool *pool, int **numbers, Error *error);

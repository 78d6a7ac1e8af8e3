// What the host adds to a batch's tables: the recording's CPI and channel numbers, and the physical columns.
#pragma once

#include "pipeline/engine/batch.h"

// Labels the batch's tables, and its overflows.
void batch_label(const Batch *batch);

// The same, where `narrow` has, by value, a device's copy of the table or NULL. Rows are widened on the way, so that a
// long table passes through memory once.
void batch_label_from(const Batch *batch, const TableHeader *const *narrow);

// Copies a device's table, with room in each row for what the host derives.
void table_widen(const TableType *type, const TableHeader *narrow, TableHeader *wide);

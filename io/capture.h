// Captures in HDF5 files.
#pragma once

#include "io/array.h"
#include "pipeline/json.h"
#include "pipeline/table.h"

typedef struct {
    const char *name, *type;
    Shape shape;
    bool is_complex;
} DatasetInfo;

typedef struct {
    const char *path;
    int64_t file;
    cJSON *attributes; // of the root
    Vector datasets;   // of DatasetInfo
} Capture;

Status capture_open(const char *path, Pool *pool, Capture **capture, Error *error);

// With no `name`: /iq, or else the file's only complex dataset.
Status capture_array(const Capture *capture, const char *name, Pool *pool, Array **array, Error *error);

// The simulator's /truth. Empty if the file has none, or has something else of that name.
Rows capture_truth(const Capture *capture, Pool *pool);

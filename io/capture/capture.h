// Files of samples in any format: HDF5, MATLAB, NumPy, SigMF, WAV, text or raw.
#pragma once

#include "io/capture/formats/contents.h"
#include "pipeline/model/table.h"

// The format is raw if `raw` has a type. Otherwise it is told from the contents, or from the name for SigMF.
Status capture_open(const char *path, const RawLayout *raw, Pool *pool, Capture **capture, Error *error);

// A capture whose only dataset is this store, which no file holds.
Status capture_of_store(const char *name, Store *store, const RawLayout *raw, Pool *pool, Capture **capture,
                        Error *error);

// The attributes that speak of a dataset: the file's own, and the radar values along the way to it. Each is named by
// its path. `warning` is added to if some cannot be read.
Status capture_attributes_of(const Capture *capture, const char *name, Pool *pool, cJSON **attributes, Error *warning,
                             Error *error);

// Whether `other` is the file at `path`, or another file that holds a part of the same recording.
bool capture_includes(const char *path, const char *other);

// Refuses both files of a SigMF pair, as a shell's pattern gives them.
Status capture_check_distinct(const char *const *paths, size_t count, Error *error);

// The simulator's /truth. Empty if the file has none, or has something else of that name.
Rows capture_truth(const Capture *capture, Pool *pool);

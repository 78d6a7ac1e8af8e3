// Writes a capture: /iq as (cpi, channel, pulse, sample), /truth, root attributes, and any datasets of timing.
// Where transmitters take turns, /iq is (cpi, transmitter, channel, pulse, sample).
#pragma once

#include "pipeline/base/json.h"
#include "pipeline/model/source.h"
#include "pipeline/model/table.h"

typedef struct CaptureWriter CaptureWriter;

// `attributes` is an object of numbers and text. Its lists are left out.
Status capture_writer_create(const char *path, const Source *source, const cJSON *attributes, Pool *pool,
                             CaptureWriter **writer, Error *error);

// With the radar's stations, and with emitters for its truth.
Status capture_writer_create_passive(const char *path, const Source *source, const cJSON *attributes,
                                     const Radar *radar, Pool *pool, CaptureWriter **writer, Error *error);

// Some pulses of a record, which is one place along the first axis, for all channels.
Status capture_writer_write(CaptureWriter *writer, size_t record, size_t first_pulse, size_t pulses,
                            const void *samples, Rows truth, Error *error);

// A dataset beside the samples, with a value for each CPI or each pulse.
Status capture_writer_add_series(CaptureWriter *writer, const char *name, const double *values, size_t count,
                                 Error *error);

// Whether a file is laid out just as these functions leave it, with nothing added.
bool is_simulated_capture(const char *path);

// Until this succeeds, any earlier file of that name is untouched.
Status capture_writer_commit(CaptureWriter *writer, Error *error);

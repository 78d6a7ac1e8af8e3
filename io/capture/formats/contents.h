// What a file of samples holds, as its format's reader describes it.
#pragma once

#include "io/capture/array.h"
#include "pipeline/base/json.h"

// The datasets beside the samples that say when they were recorded.
#define PRF_SERIES "prf_hz"
#define TIME_SERIES "time_s"
#define AZIMUTH_SERIES "azimuth_deg"
#define BURST_SERIES "burst_pulses"

// In the order of input.raw_type's choices.
typedef enum {
    RAW_INT8,
    RAW_UINT8,
    RAW_INT16,
    RAW_UINT16,
    RAW_INT32,
    RAW_UINT32,
    RAW_FLOAT16,
    RAW_FLOAT32,
    RAW_FLOAT64
} RawType;

typedef enum { ENDIAN_LITTLE, ENDIAN_BIG } Endian;

typedef enum { CODES_OFFSET_BINARY, CODES_TWOS_COMPLEMENT } UnsignedCodes;

// What a file of interleaved I and Q cannot say of itself.
typedef struct {
    int raw_type, byte_order; // a RawType and an Endian, or NO_CHOICE
    size_t header_bytes;      // or UNSET
} RawLayout;

typedef struct {
    const char *name, *type;
    Shape shape;
    bool is_complex, is_real; // text and tables are neither
    const char *fault;        // why it cannot be opened, or NULL
} DatasetInfo;

typedef struct Capture Capture;
struct Capture {
    const char *path, *format;
    // Those of an HDF5 file's root, MATLAB's scalars and strings, or SigMF's metadata. The radar values of an HDF5
    // file's other objects follow under their paths, such as /iq/prf_hz.
    cJSON *attributes;
    Vector datasets; // of DatasetInfo
    int64_t file;    // an HDF5 identifier, or negative
    // Leaves dataset->store NULL if there is nothing of that name.
    Status (*open)(const Capture *capture, const char *name, Pool *pool, Dataset *dataset, Error *error);
    // Adds the radar values of a dataset, and of the groups and links that lead to it. NULL if the format has none.
    Status (*add_attributes)(const Capture *capture, const char *name, cJSON *attributes, Error *warning, Error *error);
    Error warning; // about the file as a whole; usually empty
    Dataset only;  // of a format whose files hold one array
    void *state;   // the format's own
};

#define USUAL_DATASET "/iq"

// For a format whose files hold one array.
Status capture_hold_only(Capture *capture, Dataset dataset, Pool *pool, Error *error);

// Names match with or without a leading slash.
bool same_dataset_name(const char *a, const char *b);

// What the imaginary part is called, in lower case, where the real part has this name in any case; or NULL.
const char *imaginary_name(const char *real_name);

// Whether the last part of the path of a dataset or attribute names a radar value.
bool is_radar_value(const char *path);

// Whether it names a dataset of timing.
bool is_timing_series(const char *path);

// An array of samples in a file, whatever the file's format. Its axes have no meaning yet. They are in the
// order that the tool which wrote the file shows, and it reshapes as that tool would.
#pragma once

#include "io/capture/gaps.h"
#include "pipeline/model/cube.h"

// What a format's reader makes of one name in its file.
typedef struct {
    Store *store;
    Store *imaginary;          // NULL unless the imaginary parts are kept apart
    bool column_major;         // MATLAB shows the store's axes in reverse, and reshapes with the first varying fastest
    bool interleaves_channels; // the format says that its axes are (sample, channel)
    Gaps gaps;                 // along its first axis
    bool is_real;              // the format says that its samples are
    bool is_offset_binary;     // likewise
    Store *unpaired;           // NULL, or the same numbers one by one, if the format only presumes them to be I and Q
    const char *axis_names[MAX_RANK]; // that the file gives, in lower case; NULL where it has none
} Dataset;

// How stored numbers make up samples.
typedef struct {
    bool real;
    size_t iq_block; // values of I that come before their values of Q; 0 to leave that to the format
} SampleForm;

typedef struct {
    const char *path, *name;
    Shape shape;
    Element element;  // that reading gives: integers keep their width
    bool is_unsigned; // of those integers
    Error warning;    // such as of samples that the file does not really hold; usually empty

    bool has_named_axes; // the dataset's names for them are roles, and were taken
    SampleForm form;
    bool may_pair_otherwise; // its numbers are one run, in the order of its axes, and another form would be accepted
    Dataset dataset;
    bool has_pair_axis; // the dataset has one more axis, last as shown, for I and Q
    Conversion conversion;
} Array;

Shape dataset_shape(const Dataset *dataset);

// Reads slices of the dataset as it would be after reshaping to `shape`. Imaginary parts follow their real parts.
Status dataset_read(const Dataset *dataset, const Shape *shape, const Slice *slices, size_t count,
                    const Conversion *conversion, Error *error);

// Unless the form says otherwise, the dataset must be complex, or have a last axis of 2.
Status array_create(const char *path, const char *name, const Dataset *dataset, SampleForm form, Pool *pool,
                    Array **array, Error *error);

// Reads slices of the array as it would be after reshaping to `shape`. The more one call asks for, the better the
// threads share the work.
Status array_read_slices(Array *array, const Shape *shape, const Slice *slices, size_t count, Error *error);

// Reads one box, packed with its last axis varying fastest.
Status array_read_reshaped(Array *array, const Shape *shape, const Box *box, void *data, Error *error);

// From now on, the array has zeros where its gaps are. `zero_code` is what reading must give for zero.
Status array_bridge_gaps(Array *array, double zero_code, Pool *pool, Error *error);

// From now on, reading gives integers of up to 32 bits as they are stored, whatever packing the file describes.
void array_keep_codes(Array *array);

// Whether the file marks this stored integer as missing, in I or in Q.
bool array_code_is_missing(const Array *array, uint32_t bits);

// From now on, reading gives floats from this table, which has one for every bit pattern of the stored integers.
void array_look_up(Array *array, const float *table);

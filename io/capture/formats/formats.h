// The readers behind io/capture/capture.h. Each fills in a capture that has its path, and empty attributes. Their
// messages leave the path to the caller.
#pragma once

#include "io/capture/formats/contents.h"

enum { SIGNATURE_BYTES = 512 }; // of a file's start, padded with zeros, that tell its format

Status signature_read(InputFile file, unsigned char start[SIGNATURE_BYTES], Error *error);

// These fail, saying what to do, if the file is of a kind that is known and not read. No header_bytes can get past
// the start of a compressed one.
Status refuse_compressed(const unsigned char *start, Error *error);
Status refuse_foreign(const unsigned char *start, Error *error);

Status hdf5_capture_open(Capture *capture, bool from_matlab, Pool *pool, Error *error);

// Whether the file links to `other`, or has a dataset whose samples are kept there.
bool hdf5_includes(const char *path, const char *other);

// Versions 4 to 7. Version 7.3 is HDF5.
bool is_matlab_4(const unsigned char *start);
bool is_matlab_5(const unsigned char *start);
Status matlab_open(Capture *capture, InputFile file, const unsigned char *start, Pool *pool, Error *error);

// A scalar or a short string that is not a field of a struct serves as an attribute. `name` starts with a slash.
enum { MAX_MATLAB_TEXT = 256 };
bool matlab_is_attribute(const char *name, const Shape *shape, bool is_text);
void matlab_add_attribute(Capture *capture, const char *name, const double *values, size_t count, bool is_text);

typedef struct {
    char name[128]; // or its start. MATLAB's subsystem data, which hold the contents of strings and objects, have none.
    size_t bytes;   // once inflated
} MatlabVariable;

// Checks that every variable is whole, and lists them in the file's order.
Status matlab_check(InputFile file, const unsigned char *start, Pool *pool, Vector *variables, Error *error);

typedef struct {
    Record record;
    Shape shape;
    AxisOrder order;
    size_t data_offset;
} NpyHeader;

bool is_npy(const unsigned char *start);
Status npy_parse(const char *bytes, size_t count, NpyHeader *header, Error *error);
Status npy_open(Capture *capture, InputFile file, Pool *pool, Error *error);

// A file of samples end to end, with any channels interleaved.
typedef struct {
    Number number;
    size_t channels, header_bytes, trailer_bytes;
    bool is_real;
} Interleaved;

Status interleaved_open(InputFile file, const Interleaved *layout, Pool *pool, Dataset *dataset, Error *error);
Status raw_open(Capture *capture, InputFile file, const RawLayout *raw, Pool *pool, Error *error);

bool is_wav(const unsigned char *start);
Status wav_open(Capture *capture, InputFile file, const unsigned char *start, Pool *pool, Error *error);

// The first may be so by chance of a raw file, and the second may not be so of a table with a long title.
bool is_text(const unsigned char *start, size_t file_bytes);
bool is_text_of_numbers(const unsigned char *start, size_t file_bytes);

// Leaves the capture without a format unless the text has columns of numbers.
Status text_open(Capture *capture, InputFile file, Pool *pool, Error *error);

// If the dataset is a Digital RF file's rf_data, takes its gaps from the index beside it.
Status digital_rf_read_index(int64_t file, const char *name, Pool *pool, Dataset *dataset, Error *error);

typedef struct {
    Interleaved layout;
    const char *data_name; // NULL for the usual one
    size_t least_samples;  // that the metadata speak of
    size_t retunings;      // changes of frequency
    Gaps gaps;
    double first_lead, last_lead; // of the receiver's count of samples over the file's
} SigmfHeader;

// Finds the gaps and leads from the capture segments, whose core:sample_start counts from `origin`.
Status sigmf_find_gaps(const cJSON *captures, double offset, double origin, double sample_rate_hz, Pool *pool,
                       SigmfHeader *header, Error *error);

bool is_sigmf(const char *path);
bool is_sigmf_metadata(const char *path);
bool sigmf_is_pair(const char *metadata_path, const char *path);
bool sigmf_includes(const char *path, const char *other);
Status sigmf_parse(const cJSON *metadata, Pool *pool, SigmfHeader *header, cJSON *attributes, Error *error);
Status sigmf_open(Capture *capture, Pool *pool, Error *error);

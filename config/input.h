// A config's "input": where a file's samples are, what its numbers mean, and how they are framed.
#pragma once

#include "io/capture/framing/framing.h"
#include "io/capture/samples.h"
#include "stages/unpack/unpack.h"

typedef struct {
    Framing framing;
    const char *dataset, *q_dataset;
    RawLayout raw;
    size_t iq_block;
    int unsigned_codes; // an UnsignedCodes
    size_t code_bits;
    List lookup_table;
    const char *lookup_dataset;
    bool swap_iq, conjugate, invert_doppler;
    List lookup_values;  // of that dataset, once a file has been opened
    bool reader_decodes; // the codes, which leaves none for the device
} InputSettings;

extern const Param input_params[];

// Rows for the parameter table of a struct that has a RawLayout called `raw`.
// clang-format off
#define RAW_PARAMS(Struct)                                                                                             \
    {"raw_type", offsetof(Struct, raw.raw_type), PARAM_CHOICE,                                                         \
     CHOICES("int8", "uint8", "int16", "uint16", "int32", "uint32", "float16", "float32", "float64"),                  \
     .help = "Reads the file as plain numbers of this type: I and Q in turn, unless `input` says otherwise."},                                             \
    {"byte_order", offsetof(Struct, raw.byte_order), PARAM_CHOICE, CHOICES("little", "big"),                           \
     .help = "Of a raw file (default little)."},                                                                       \
    {"header_bytes", offsetof(Struct, raw.header_bytes), PARAM_COUNT, .max = 1e15,                                     \
     .help = "To skip at the start of a raw file (default 0)."}
// clang-format on

// Where the samples are, and how numbers make them up.
SampleNames input_sample_names(const InputSettings *input);

// Opens a capture's samples in `pool`. What the settings left open is filled in from the first capture, in `lasting`,
// and then holds for the others. Messages call the config `label`.
Status input_samples(const Capture *capture, InputSettings *input, const char *label, Pool *lasting, Pool *pool,
                     Array **array, Error *error);

// How to unpack samples that were read as `element`. A message starts with "." and the name of the setting at fault.
Status input_unpacking(const InputSettings *input, Element element, Pool *pool, Unpack *unpack, Error *error);

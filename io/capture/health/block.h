// A CPI as the health check sees it.
#pragma once

#include "pipeline/model/source.h"

// Turns `count` stored samples into complex64, as the chain's own unpacking would.
typedef struct {
    Status (*run)(const void *context, Element element, const void *in, size_t count, void *out, Error *error);
    const void *context;
    bool (*decodes)(
        const void *context); // whether the stored numbers are codes, whose order is not that of their values
} Unpacker;

// What numbers look like, if unsigned codes.
typedef struct {
    SampleFault kind; // FAULT_OFFSET_BINARY or FAULT_TWOS_COMPLEMENT
    size_t bits;      // 0 if they do not
} Codes;

// What holds for all the CPIs of a recording.
typedef struct {
    Findings *findings;
    const Radar *radar; // NULL if nothing is known of it
    Element element;
    Unpacker unpacker; // `run` is NULL for complex64 that needs none
    Numbering channels;
    double scale;                // that will be applied to the samples
    bool pulses_between_samples; // so that their rows start up to a sample apart
    bool real_samples;           // so that Q is 0 by design
} Examiner;

// The recorded part of one CPI, without padding or margins: a map of pulses by samples for each channel.
typedef struct {
    const Examiner *examiner;
    void *data;
    size_t pulses, samples;
    size_t pulse_stride, channel_stride; // in samples
    size_t index, among; // its place among the CPIs of its recording: the more they are, the less closely it is seen
    int cpi;             // with the next two, what users call its start
    size_t first_pulse, first_sample;
    size_t shared_pulses; // at its start, that the CPI before has had already
    size_t margin;        // samples beyond either end of a row that are read too, and so must be finite
    bool has_known_gaps;  // its zeros may stand for samples that have been reported as lost already
    float peak;           // of floats: the largest magnitude of an I or Q, or NaN if there is one
    uint32_t faults;      // a bit for each that has been noted in this block; start with 0
} SampleBlock;

// A block for the source's CPI at `index`, as reading gives it. The peak is left to the caller.
SampleBlock block_of_cpi(const Examiner *examiner, const Source *source, size_t index, void *data);

// Whether every sample of the block is seen. Otherwise some are probed.
bool block_is_scanned(const SampleBlock *block);

// The rows of all the CPIs of its recording.
double recording_rows(const SampleBlock *block);

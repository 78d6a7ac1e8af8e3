// The matched filter: y[m] = sum over n of x[m + n - lead] conj(h[n]), with zeros beyond the ends of the row.
#pragma once

#include "pipeline/model/stage.h"
#include "stages/window.h"

typedef enum {
    WAVEFORM_LFM,
    WAVEFORM_BARKER,
    WAVEFORM_FRANK,
    WAVEFORM_P1,
    WAVEFORM_P2,
    WAVEFORM_P3,
    WAVEFORM_P4,
} Waveform;

typedef enum { WEIGHTING_TIME, WEIGHTING_BAND } Weighting;

typedef struct {
    double complex *samples;
    size_t length;
    double bandwidth_hz; // NAN if not known
    double rate_hz_per_s;
} Pulse;

typedef struct {
    Window window;
    Weighting weighting;
    int waveform; // a Waveform, or NO_CHOICE with a replica
    size_t chips;
    Matrix replica;
    Pulse pulse;
    double complex *filter; // h, of unit energy
    size_t length;
    size_t lead;          // samples of h before the pulse starts; as many follow its end
    double rate_hz_per_s; // 0 for anything but LFM
} PulseCompression;

extern const char *const waveform_names[];

// Checks the settings that describe the pulse, fills in their defaults, and samples it.
Status waveform_sample(PulseCompression *self, const Radar *radar, Pool *pool, Pulse *pulse, Error *error);

// A chirp or a code, this many sample intervals after its leading edge.
double complex waveform_at(const PulseCompression *self, const Radar *radar, double samples);

// Sets `filter`, `length` and `lead`.
Status weighting_apply(PulseCompression *self, const Pulse *pulse, const Radar *radar, Pool *pool, Error *error);

// The filter's response to echoes that lie between samples, are shifted by Doppler, or are cut short by the row's end.
Status compression_respond(const Stage *stage, PointResponse *response, Pool *pool, Error *error);

// Adds the range by which that response peaks early, for each hertz of Doppler.
Status compression_coupling(const Stage *stage, double *m_per_hz, Error *error);

extern const StageType pulse_compression_stage;
extern const Implementation pulse_compression_cpu, pulse_compression_cpu_fused;
extern const Implementation pulse_compression_opencl, pulse_compression_fused;

Status pulse_compression_cpu_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);
Status pulse_compression_fused_fits(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);

// Every implementation is overlap-save: it cuts a row into `count` blocks of `size` samples, `step` apart. The first
// `step` outputs of a block's circular correlation are the linear ones. A block's input starts `lead` samples before
// its output. The filter may be cut into `parts` of size - step + 1 taps, whose outputs add.
typedef struct {
    size_t size, step, count, parts;
} Blocks;

// The power of two up to `largest`, and the parts up to `most_parts`, that take the least arithmetic. The size is 0 if
// they cannot hold the filter.
Blocks blocks_choose(const Stage *stage, size_t largest, size_t most_parts);

// What to multiply each block's FFT by, part after part.
Status blocks_spectrum(const Stage *stage, Blocks blocks, Pool *pool, float complex **spectrum, Error *error);
Status blocks_upload_spectrum(const Setup *setup, Blocks blocks, cl_mem *spectrum, Error *error);

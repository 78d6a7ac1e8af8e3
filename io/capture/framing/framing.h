// Framing gives an array's axes their meaning, and cuts it into CPIs of (channel, pulse, sample).
#pragma once

#include "pipeline/model/source.h"

// Any number of axes may be fixed at an index. Each other role has at most one. Beside transmitters, the
// channel axis is the receivers.
typedef enum { ROLE_CPI, ROLE_CHANNEL, ROLE_PULSE, ROLE_SAMPLE, ROLE_TRANSMITTER, ROLES, ROLE_FIXED = ROLES } Role;

enum { MOST_UNNAMED_AXES = 4 };

extern const char *const role_names[];

typedef enum { ALIGN_INTERPOLATE, ALIGN_NEAREST } Alignment;

typedef enum { STEPS_REAL, STEPS_STALE } AzimuthSteps;

// CPIs may be blocks of a strip whose ends are padded, as pipeline/model/cube.h describes. While their overlap is
// pending, so is their number, and a framing serves only to plan with.
typedef enum { STRIP_NONE, STRIP_PENDING, STRIP_FRAMED } StripState;

typedef struct {
    List axes; // of Roles
    List fixed_at, shape;
    bool real;
    size_t transmitters, receivers; // both UNSET unless the channels are a virtual array's
    size_t pulses_per_cpi, overlap_pulses;
    List pulse_cycle; // of successive CPIs, if they differ
    const char *prf_dataset, *time_dataset, *azimuth_dataset, *burst_dataset;
    int azimuth_steps;
    bool ignore_timing;
    double samples_per_pri, start_sample;
    int alignment;
    double frequency_offset_hz, scale;
    List range_gate_m, gate_samples;
    const char *cpis, *channels; // such as "0,4-7"
    StripState strip;
    size_t gate_tail;   // samples that are read beyond range_gate_m, where the echoes from within it end
    bool zero_is_coded; // stored bits of zero have some other value, so padding has to follow unpacking
} Framing;

// Whether the sample axis runs on through many pulses.
bool framing_is_stream(const Framing *framing);

// Whether CPIs may have PRFs, times and azimuths of their own. The blocks of a strip are parts of one even whole.
bool framing_is_timed(const Framing *framing);

// Whether a stream's pulses start between its samples, and are moved onto them.
bool framing_interpolates(const Framing *framing);

// Whether the host computes new samples, as opposed to picking stored ones. They are then unpacked first.
bool framing_tunes(const Framing *framing);

// The messages of these start with "." and the name of the setting at fault.

// Checks the settings against each other and the radar. A stream gives the radar its PRF if it has none.
Status framing_check(const Framing *framing, Radar *radar, Error *error);

// Fills in whichever of the transmitters and receivers is not given, for a recording with this many channels.
Status framing_divide_channels(Framing *framing, size_t channels, Error *error);

// Pulses from the start of a CPI to that of the next.
Status framing_step(const Framing *framing, size_t pulses, size_t *step, Error *error);

// Makes the CPIs blocks of a strip, for stages that draw on `reach` pulses to each side.
Status framing_make_strip(Framing *framing, size_t reach, Error *error);

// The samples that are kept of each pulse.
typedef struct {
    size_t first, count;
} Gate;

Status framing_gate(const Framing *framing, const Radar *radar, size_t samples, Gate *gate, Error *error);

// Describes the CPIs, of channels x pulses x samples, that a framing has given. It needs no file, so a result's config
// is enough to describe its cubes.
Status framing_cube(const Framing *framing, const Radar *radar, Element element, const size_t shape[3], Pool *pool,
                    Cube *cube, Error *error);

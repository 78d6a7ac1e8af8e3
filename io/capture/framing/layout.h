// Where the CPIs lie in one array. This is arithmetic on its shape, and reads nothing.
#pragma once

#include "io/capture/array.h"
#include "io/capture/framing/framing.h"

enum { ABSENT = -1 };

// The pulses of one CPI.
typedef struct {
    size_t record, first, pulses;
} Burst;

// An array is `records` along its cpi axis, and each record is cut into `cuts` CPIs.
typedef struct {
    Shape shape;         // after any reshaping
    Box whole;           // all of it, but for the axes that are fixed
    size_t beyond_shape; // samples after the last whole frame of that shape
    int axis_of[ROLES];  // in that shape, or ABSENT
    size_t records, record_pulses, cuts;
    size_t pulses, step; // in a CPI, and from one CPI's start to the next's
    size_t padding;      // zeros before each record; as many follow it as its last CPI needs
    size_t samples;      // in a pulse, before the gate
    Gate gate;
    // Pulse p starts at first_sample + p * samples_per_pri along the sample axis. Both are 0 unless that is a stream.
    double first_sample, samples_per_pri;
    // CPIs of different lengths are listed, `cuts` of them in all. To read one, set `pulses` to its length.
    bool in_bursts;
    const Burst *bursts;
} Layout;

// Fills in the default axes, and the transmitters and receivers. A message starts with "." and the name of the setting
// at fault.
Status layout_plan(Framing *framing, const Radar *radar, const Array *array, Layout *layout, Error *error);

static inline size_t layout_length(const Layout *layout, Role role) {
    return layout->axis_of[role] == ABSENT ? 1 : layout->shape.length[layout->axis_of[role]];
}

// Channel t x receivers + r is receiver r's echo of transmitter t.
static inline size_t layout_channels(const Layout *layout) {
    return layout_length(layout, ROLE_TRANSMITTER) * layout_length(layout, ROLE_CHANNEL);
}

static inline size_t layout_cpis(const Layout *layout) {
    return layout->in_bursts ? layout->cuts : layout->records * layout->cuts;
}

// Of a strip's block, `first` counts the padding too.
Burst layout_burst(const Layout *layout, size_t cpi);

// Where a pulse of a record starts along the sample axis, exactly and to the nearest sample.
double layout_pulse_start(const Layout *layout, size_t pulse);
size_t layout_nearest_start(const Layout *layout, size_t pulse);

// How long a record lasts, in PRIs.
double layout_record_pris(const Layout *layout);

// Pulses that are in no CPI, and samples of each channel of a stream that come before its pulses or after them.
size_t layout_leftover_pulses(const Layout *layout);
size_t layout_leftover_samples(const Layout *layout);

// Cuts a box down along the axis that has this role, if one has.
void layout_narrow(const Layout *layout, Role role, size_t start, size_t count, Box *box);

// The pulses of a CPI that are recorded, and not padding.
typedef struct {
    size_t first, count; // in the record
    size_t zeros_before;
} PulseSpan;

PulseSpan layout_pulses(const Layout *layout, size_t cpi);

// The part of the array that holds those, with every channel and with up to `margin` more samples at either end.
Box layout_box(const Layout *layout, size_t cpi, size_t margin);

// Whether these Roles, if there are any, put another axis within that of the samples.
static inline bool axes_interleave_rows(List axes) {
    return axes.count && (Role)axes.items[axes.count - 1] != ROLE_SAMPLE;
}

// When each part of a batch ran, on one clock for host and device.
#pragma once

#include "pipeline/base/pool.h"

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { LANE_READ, LANE_UPLOAD, LANE_DEVICE, LANE_DOWNLOAD, LANE_HOST, LANE_WRITE, LANES } Lane;

// An event costs the host about as much as the launch that it times, so a step's later kernels have one only on
// request.
typedef enum { UNTIMED, TIME_STEPS, TIME_KERNELS } Timing;

#define NO_STEP SIZE_MAX

typedef struct {
    const char *name;
    Lane lane;
    size_t step; // of the schedule; reading, finishing tables and writing have NO_STEP
    double start_s, end_s;
    bool goes_on; // through the rest of its step's kernels, until the next command with an event starts
} Span;

typedef struct {
    Span *spans;
    cl_event *events; // for spans on the device, until timeline_settle
    size_t count, capacity;
    size_t cpis; // that the spans are of
    size_t step; // given to spans as they are added
    bool settled, each_kernel;
} Timeline;

double clock_s(void);
const char *lane_name(Lane lane);

Status timeline_create(size_t capacity, Timing timing, Pool *pool, Timeline **timeline, Error *error);

// Empties a timeline that has been settled, for the next batch, and returns it.
Timeline *timeline_reopen(Timeline *timeline);

// Adds a span on the host that ends now. A NULL timeline records nothing.
void timeline_add(Timeline *timeline, const char *name, Lane lane, double start_s);

// Adds a span for the command about to be enqueued, and returns where its event goes, or NULL.
cl_event *timeline_event(Timeline *timeline, const char *name, Lane lane);

// From the start of a step's first span to the end of its last, once settled.
double timeline_step_s(const Timeline *timeline, size_t step);

// Reads the times of all events, which must be complete, and releases them.
Status timeline_settle(Timeline *timeline, Error *error);

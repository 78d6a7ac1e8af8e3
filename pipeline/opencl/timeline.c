#include "pipeline/opencl/timeline.h"

#include "pipeline/opencl/device.h"

#include <math.h>
#include <time.h>

double clock_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *lane_name(Lane lane) {
    return (const char *[]){"reading", "upload", "OpenCL kernels", "download", "CPU stages", "writing"}[lane];
}

static void release_events(void *thing) {
    Timeline *timeline = thing;
    for (size_t s = 0; s < timeline->count; s++) {
        if (timeline->events[s])
            clReleaseEvent(timeline->events[s]);
        timeline->events[s] = NULL;
    }
}

Status timeline_create(size_t capacity, Timing timing, Pool *pool, Timeline **timeline, Error *error) {
    TRY(NEW(*timeline, 1, pool, error));
    TRY(NEW((*timeline)->spans, capacity, pool, error));
    TRY(NEW((*timeline)->events, capacity, pool, error));
    (*timeline)->capacity = capacity;
    (*timeline)->step = NO_STEP;
    (*timeline)->each_kernel = timing == TIME_KERNELS;
    return pool_hold(pool, *timeline, release_events, error);
}

Timeline *timeline_reopen(Timeline *timeline) {
    if (timeline && timeline->settled) {
        timeline->count = 0;
        timeline->settled = false;
    }
    return timeline;
}

void timeline_add(Timeline *timeline, const char *name, Lane lane, double start_s) {
    if (timeline && timeline->count < timeline->capacity)
        timeline->spans[timeline->count++] = (Span){name, lane, timeline->step, start_s, clock_s()};
}

cl_event *timeline_event(Timeline *timeline, const char *name, Lane lane) {
    if (!timeline || timeline->count == timeline->capacity)
        return NULL;
    Span *last = &timeline->spans[timeline->count ? timeline->count - 1 : 0];
    bool same_step = timeline->count && last->lane == LANE_DEVICE && last->step == timeline->step;
    if (same_step && lane == LANE_DEVICE && !timeline->each_kernel) {
        last->goes_on = true;
        return NULL;
    }
    timeline_add(timeline, name, lane, clock_s());
    return &timeline->events[timeline->count - 1];
}

double timeline_step_s(const Timeline *timeline, size_t step) {
    double start_s = INFINITY, end_s = -INFINITY;
    for (const Span *span = timeline->spans; span < timeline->spans + timeline->count; span++) {
        if (span->step == step) {
            start_s = fmin(start_s, span->start_s);
            end_s = fmax(end_s, span->end_s);
        }
    }
    return fmax(end_s - start_s, 0);
}

static Status event_time(cl_event event, cl_profiling_info which, cl_ulong *nanoseconds, Error *error) {
    return opencl_check(clGetEventProfilingInfo(event, which, sizeof *nanoseconds, nanoseconds, NULL),
                        "reading event times", error);
}

Status timeline_settle(Timeline *timeline, Error *error) {
    if (!timeline)
        return OK;
    // The device has a clock of its own. The moment that the first command was queued is known on both.
    cl_ulong device_origin = 0, start, end;
    double host_origin_s = 0;
    Span *previous = NULL;
    for (size_t s = 0; s < timeline->count; s++) {
        Span *span = &timeline->spans[s];
        if (!timeline->events[s])
            continue;
        if (host_origin_s == 0) {
            TRY(event_time(timeline->events[s], CL_PROFILING_COMMAND_QUEUED, &device_origin, error));
            host_origin_s = span->start_s;
        }
        TRY(event_time(timeline->events[s], CL_PROFILING_COMMAND_START, &start, error));
        TRY(event_time(timeline->events[s], CL_PROFILING_COMMAND_END, &end, error));
        span->start_s = host_origin_s + 1e-9 * (double)(cl_long)(start - device_origin);
        span->end_s = host_origin_s + 1e-9 * (double)(cl_long)(end - device_origin);
        if (previous && previous->goes_on)
            previous->end_s = span->start_s;
        previous = span;
    }
    release_events(timeline);
    timeline->settled = true;
    return OK;
}

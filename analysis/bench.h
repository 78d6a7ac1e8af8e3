// Times the standard chain on data that is already in place, and checks what the timed runs gave.
#pragma once

#include "run/timings.h"
#include "sim/scene.h"

typedef struct {
    const char *name;
    size_t channels, pulses, samples, pulse_samples, doppler_bins;
} Workload;

extern const Workload workloads[]; // ends with one that has no name

// The workload's chain, as a config.
Status workload_config(const Workload *workload, Pool *pool, const char **config, Error *error);

enum { MAX_TIMED_KERNELS = 32 };

typedef struct {
    const char *name;
    double seconds; // in one run
} KernelTime;

// Called before and after each stretch of timed runs.
typedef void (*Pause)(bool before);

typedef struct {
    size_t repeats;
    Pause pause;
    double median_s, fastest_s; // of one batch, from the first launch until detections and plots are on the host
    Timings timings;            // of separate runs with event timing on, which slows launches
    KernelTime kernels[MAX_TIMED_KERNELS]; // likewise
    size_t kernel_count;
    size_t detections, plots, targets;
    double power_error; // relative RMS, against the CPU twins
    double sustained_s; // for each CPI of a stream, whose batches are sized and overlapped as a run's are
    size_t stream_batch_cpis, stream_slots;
} Measurement;

// Batches have `cpis`, or as many as fit. With 0, one CPI is timed alone, and the stream's batches are chosen. `device`
// is NULL for the CPU twins. It is an error if the outputs differ from the twins' or a target is missed.
Status bench_measure(const Plan *plan, Device *device, bool no_fuse, size_t memory_cap, size_t cpis, size_t repeats,
                     Pause pause, Pool *pool, Measurement *measurement, Error *error);

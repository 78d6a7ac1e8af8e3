// A run's timeline as Chrome trace JSON, which Perfetto opens.
#pragma once

#include "pipeline/base/file.h"
#include "pipeline/engine/executor.h"
#include "pipeline/engine/placement.h"

// How every trace starts.
#define TRACE_OPENING "{\"displayTimeUnit\":\"ms\",\"traceEvents\":["
#define TRACE_FIRST_EVENT "{\"ph\":\"M\",\"pid\":1,\"tid\":0,\"name\":\"process_name\","

enum { LANE_THREADS = MAX_MODES * MAX_SLOTS };

typedef struct {
    OutputFile *file;
    double origin_s;
    double (*ends_s)[LANES][LANE_THREADS]; // of the last span in each thread of each worker
} Trace;

Status trace_create(const char *path, const WorkerList *worker_list, Pool *pool, Trace *trace, Error *error);
Status trace_append(Trace *trace, const Batch *batch, Error *error);

// Leaves the file ready for output_commit.
void trace_close(Trace *trace);

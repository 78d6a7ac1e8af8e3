#include "io/result/trace.h"

#include "pipeline/base/json.h"

// Each worker is shown as a process, and each of its lanes as a thread. All writing is shown in the first. A viewer
// cannot show spans that overlap in one thread, so a lane has as many as it needs.
static Status name_worker(const Trace *trace, size_t worker, const char *name, Error *error) {
    SCOPED Pool scratch = {0};
    cJSON *json;
    const char *quoted;
    TRY(json_hold(cJSON_CreateString(name), &scratch, &json, error));
    TRY(json_print(json, false, &scratch, &quoted, error));
    fprintf(trace->file->stream,
            "%s\n{\"ph\":\"M\",\"pid\":%zu,\"tid\":0,\"name\":\"process_name\",\"args\":{\"name\":%s}}",
            worker ? "," : "", worker + 1, quoted);
    return OK;
}

static int thread_for(const Trace *trace, size_t worker, const Span *span) {
    double *ends_s = trace->ends_s[worker][span->lane];
    int thread = 0;
    while (thread + 1 < LANE_THREADS && ends_s[thread] > span->start_s)
        thread++;
    int number = 1 + (int)span->lane * LANE_THREADS + thread;
    if (ends_s[thread] == 0)
        fprintf(trace->file->stream,
                ",\n{\"ph\":\"M\",\"pid\":%zu,\"tid\":%d,\"name\":\"thread_name\",\"args\":{\"name\":\"%s\"}}",
                worker + 1, number, lane_name(span->lane));
    ends_s[thread] = span->end_s;
    return number;
}

Status trace_create(const char *path, const WorkerList *worker_list, Pool *pool, Trace *trace, Error *error) {
    *trace = (Trace){.origin_s = clock_s()};
    TRY(NEW(trace->ends_s, worker_list->count, pool, error));
    TRY(output_create(path, pool, &trace->file, error));
    fputs(TRACE_OPENING, trace->file->stream);
    for (size_t w = 0; w < worker_list->count; w++)
        TRY(name_worker(trace, w, worker_list->workers[w], error));
    return OK;
}

static Status write_span(const Trace *trace, const Span *span, const Batch *batch, Error *error) {
    static const char *const categories[LANES] = {"read", "upload", "kernel", "download", "cpu", "write"};
    SCOPED Pool scratch = {0};
    size_t worker = span->lane == LANE_WRITE ? 0 : batch->worker;
    cJSON *event;
    const char *text;
    TRY(json_hold(cJSON_CreateObject(), &scratch, &event, error));
    cJSON_AddStringToObject(event, "ph", "X");
    cJSON_AddNumberToObject(event, "pid", (double)worker + 1);
    cJSON_AddNumberToObject(event, "tid", thread_for(trace, worker, span));
    cJSON_AddStringToObject(event, "name", span->name);
    cJSON_AddStringToObject(event, "cat", categories[span->lane]);
    cJSON_AddNumberToObject(event, "ts", round((span->start_s - trace->origin_s) * 1e9) / 1e3);
    cJSON_AddNumberToObject(event, "dur", floor((span->end_s - span->start_s) * 1e9) / 1e3);
    cJSON *arguments = cJSON_AddObjectToObject(event, "args");
    cJSON_AddNumberToObject(arguments, "first_cpi", batch->cpi->number);
    cJSON_AddNumberToObject(arguments, "cpis", (double)batch->timeline->cpis);
    if (span->step != NO_STEP) {
        TRY(step_name(&batch->schedule->steps[span->step], &scratch, &text, error));
        cJSON_AddStringToObject(arguments, "stage", text);
    }
    TRY(json_print(event, false, &scratch, &text, error));
    fprintf(trace->file->stream, ",\n%s", text);
    return OK;
}

Status trace_append(Trace *trace, const Batch *batch, Error *error) {
    for (size_t s = 0; s < batch->timeline->count; s++)
        TRY(write_span(trace, &batch->timeline->spans[s], batch, error));
    return output_check(trace->file, error);
}

void trace_close(Trace *trace) {
    fputs("\n]}\n", trace->file->stream);
}

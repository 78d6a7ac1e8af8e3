#include "pipeline/engine/workers.h"

#include <locale.h>
#include <omp.h>

Status workers_create(const Placement *placement, const Schedules *schedules, Timing timing, Pool *pool,
                      Workers *workers, Error *error) {
    *workers = (Workers){.count = max_size(placement->device_count, 1), .schedules = *schedules};
    TRY(ordered_create(schedules, pool, &workers->ordered, error));
    TRY(NEW(workers->executors, workers->count * schedules->count, pool, error));
    for (size_t w = 0; w < workers->count; w++) {
        Device *device = NULL;
        if (placement->device_count)
            TRY(device_open(&placement->devices[w], pool, &device, error));
        for (size_t m = 0; m < schedules->count; m++)
            TRY(executor_create(schedules->items[m], device, timing, pool,
                                &workers->executors[w * schedules->count + m], error));
    }
    return OK;
}

typedef struct {
    const Workers *workers;
    Collator *collator;
    Worker worker;
    pthread_t thread;
    // A new thread inherits neither of these from its parent.
    int openmp_threads;
    locale_t locale;
} WorkerThread;

static void *work_in_thread(void *thing) {
    WorkerThread *self = thing;
    Error error;
    omp_set_num_threads(self->openmp_threads);
    uselocale(self->locale);
    if ((self->workers->enter_thread && self->workers->enter_thread(&error) != OK) ||
        worker_run(&self->worker, collator_dispatcher(self->collator), &error) != OK)
        collator_fail(self->collator, &error);
    return NULL;
}

static void run_threads(const Workers *workers, WorkerThread *threads, Collator *collator) {
    const RemoteWorkers *remote = &workers->remote;
    size_t first = remote->count ? 0 : 1, started = first;
    Error error;
    for (; started < workers->count; started++) {
        int code = pthread_create(&threads[started].thread, NULL, work_in_thread, &threads[started]);
        if (code) {
            error_set(&error, "cannot start a thread: %s", strerror(code));
            collator_fail(collator, &error);
            break;
        }
    }
    if ((remote->count ? remote->serve(remote->context, collator, &error)
                       : worker_run(&threads->worker, collator_dispatcher(collator), &error)) != OK)
        collator_fail(collator, &error);
    while (started > first)
        pthread_join(threads[--started].thread, NULL);
}

Status workers_run(const Workers *workers, const Mode *modes, const Sink *sink, Error *error) {
    SCOPED Pool scratch = {0};
    pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;
    size_t mode_count = workers->schedules.count;
    Collator *collator;
    WorkerThread *threads;
    TRY(collator_create(modes, &workers->schedules, workers->count + workers->remote.count, workers->ordered, sink,
                        &scratch, &collator, error));
    TRY(NEW(threads, workers->count, &scratch, error));
    for (size_t w = 0; w < workers->count; w++) {
        Worker worker = {w, workers->executors + w * mode_count, modes, mode_count, &reading};
        threads[w] = (WorkerThread){workers, collator, worker, .openmp_threads = omp_get_max_threads(),
                                    .locale = uselocale((locale_t)0)};
    }
    run_threads(workers, threads, collator);
    return collator_outcome(collator, error);
}

Status workers_flush(const Workers *workers, const Sink *sink, Error *error) {
    Batch batch;
    Error warnings;
    char *rest;
    if (!workers->ordered)
        return OK;
    TRY(ordered_flush(workers->ordered, &batch, &warnings, error));
    TRY(sink->write(sink->context, 0, &batch, error));
    for (char *line = strtok_r(warnings.message, "\n", &rest); line && sink->warn; line = strtok_r(NULL, "\n", &rest))
        TRY(sink->warn(sink->context, line, error));
    return OK;
}

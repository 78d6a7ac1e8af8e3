#include "pipeline/crew.h"

#include <omp.h>

Status crew_create(const Placement *placement, const Schedule *schedule, bool timed, Pool *pool, Crew *crew,
                   Error *error) {
    *crew = (Crew){.count = max_size(placement->device_count, 1)};
    TRY(NEW(crew->executors, crew->count, pool, error));
    for (size_t w = 0; w < crew->count; w++) {
        Device *device = NULL;
        if (placement->device_count)
            TRY(device_open(&placement->devices[w], pool, &device, error));
        TRY(executor_create(schedule, device, timed, pool, &crew->executors[w], error));
    }
    return OK;
}

typedef struct {
    const Crew *crew;
    Collator *collator;
    Worker worker;
    pthread_t thread;
    int openmp_threads; // a new thread does not inherit its parent's
} Hand;

static void *work_in_thread(void *thing) {
    Hand *hand = thing;
    Error error;
    omp_set_num_threads(hand->openmp_threads);
    if ((hand->crew->enter_thread && hand->crew->enter_thread(&error) != OK) ||
        stream_work(&hand->worker, collator_dealer(hand->collator), &error) != OK)
        collator_fail(hand->collator, &error);
    return NULL;
}

static void run_hands(const Crew *crew, Hand *hands, Collator *collator) {
    const Guests *guests = &crew->guests;
    size_t first = guests->count ? 0 : 1, started = first;
    Error error;
    for (; started < crew->count; started++) {
        int code = pthread_create(&hands[started].thread, NULL, work_in_thread, &hands[started]);
        if (code) {
            error_set(&error, "cannot start a thread: %s", strerror(code));
            collator_fail(collator, &error);
            break;
        }
    }
    if ((guests->count ? guests->serve(guests->context, collator, &error)
                       : stream_work(&hands->worker, collator_dealer(collator), &error)) != OK)
        collator_fail(collator, &error);
    while (started > first)
        pthread_join(hands[--started].thread, NULL);
}

Status crew_run(const Crew *crew, const Value *input, Source *source, const Sink *sink, Error *error) {
    SCOPED Pool scratch = {0};
    pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;
    Collator *collator;
    Hand *hands;
    TRY(collator_create(executor_schedule(crew->executors[0]), source->cpis.count, crew->count + crew->guests.count,
                        sink, &scratch, &collator, error));
    TRY(NEW(hands, crew->count, &scratch, error));
    for (size_t w = 0; w < crew->count; w++)
        hands[w] = (Hand){
            crew, collator, {w, crew->executors[w], input, source, &reading}, .openmp_threads = omp_get_max_threads()};
    run_hands(crew, hands, collator);
    return collator_outcome(collator, error);
}

#include "api/process_state.h"

#include "io/hdf5/hdf5.h"

#include <dlfcn.h>
#include <gsl/gsl_errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static void restore_locale(void *callers) {
    freelocale(uselocale(callers));
}

Status process_plain_locale(Pool *pool, Error *error) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? pool_hold(pool, uselocale(plain), restore_locale, error) : FAIL(error, "out of memory");
}

// cJSON's last error and GSL's handler are process-wide, and so is all of HDF5 in some builds.
static pthread_mutex_t planning = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void unlock_planning(void *unused) {
    (void)unused;
    pthread_mutex_unlock(&planning);
}

static Status lock_planning(Pool *pool, Error *error) {
    pthread_mutex_lock(&planning);
    return pool_hold(pool, NULL, unlock_planning, error);
}

typedef struct {
    H5E_auto2_t function;
    void *context;
} Hdf5Handler;

static void restore_hdf5_handler(void *thing) {
    const Hdf5Handler *callers = thing;
    H5Eset_auto2(H5E_DEFAULT, callers->function, callers->context);
}

static void close_hdf5(void) {
    if (!hdf5_write_has_failed())
        H5close();
}

// HDF5 closes the caller's files at exit, but crashes there after a failed write. Unless it has started already, a
// handler that knows better takes the place of its own.
static void take_over_exit(void) {
    if (H5dont_atexit() >= 0)
        atexit(close_hdf5);
}

Status process_use_files(Pool *pool, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    hbool_t is_safe = false;
    Hdf5Handler *callers;
    pthread_once(&once, take_over_exit);
    H5is_library_threadsafe(&is_safe);
    if (!is_safe)
        TRY(lock_planning(pool, error));
    TRY(NEW(callers, 1, pool, error));
    H5Eget_auto2(H5E_DEFAULT, &callers->function, &callers->context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return pool_hold(pool, callers, restore_hdf5_handler, error);
}

static void restore_gsl_handler(void *callers) {
    gsl_set_error_handler(*(gsl_error_handler_t **)callers);
}

Status process_lock_planning(Pool *pool, Error *error) {
    gsl_error_handler_t **callers;
    TRY(lock_planning(pool, error));
    TRY(NEW(callers, 1, pool, error));
    *callers = gsl_set_error_handler_off();
    TRY(pool_hold(pool, (void *)callers, restore_gsl_handler, error));
    return process_use_files(pool, error);
}

static struct {
    pthread_mutex_t lock;
    size_t keepers; // calls under way
    struct sigaction callers[NSIG];
} signals = {PTHREAD_MUTEX_INITIALIZER};

// PoCL takes SIGFPE when it starts, and LLVM takes a dozen signals when it first compiles. Any other change is the
// work of one of the caller's threads, and stays.
static bool is_drivers(int number, const struct sigaction *action) {
    Dl_info owner;
    return action->sa_handler != signals.callers[number].sa_handler &&
           dladdr(__extension__(void *) action->sa_handler, &owner) &&
           (strstr(owner.dli_fname, "libpocl") || strstr(owner.dli_fname, "libLLVM"));
}

static void restore_signals(void *unused) {
    (void)unused;
    struct sigaction now;
    pthread_mutex_lock(&signals.lock);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &now) == 0 && is_drivers(number, &now))
            sigaction(number, &signals.callers[number], NULL);
    signals.keepers--;
    pthread_mutex_unlock(&signals.lock);
}

Status process_keep_signals(Pool *pool, Error *error) {
    struct sigaction now;
    pthread_mutex_lock(&signals.lock);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &now) == 0 && !(signals.keepers && is_drivers(number, &now)))
            signals.callers[number] = now;
    signals.keepers++;
    pthread_mutex_unlock(&signals.lock);
    return pool_hold(pool, NULL, restore_signals, error);
}

// The signals are blocked in every thread, and one thread waits for them. Unlike a handler it may take locks, and an
// OpenCL compiler that installs its own handlers cannot displace it.
#include "cli/common/interruption.h"

#include "cli/common/command.h"
#include "cli/common/progress.h"
#include "pipeline/base/file.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static const struct timespec launcher_check = {.tv_nsec = 100000000};
// mpirun kills all ranks outright as soon as one has exited, so the others give rank 0 this long to delete its files.
static const struct timespec rank_0_lead = {.tv_nsec = 700000000};

static sigset_t awaited;
static atomic_int launcher; // its process, or 0
static atomic_bool follows_rank_0;

static void *watch(void *unused) {
    while (sigtimedwait(&awaited, NULL, &launcher_check) < 0 && (!launcher || getppid() == launcher))
        continue;
    if (follows_rank_0)
        nanosleep(&rank_0_lead, NULL);
    else
        dprintf(STDERR_FILENO, "%sradarchain: interrupted; no partial file is left\n",
                isatty(STDERR_FILENO) ? WIPE_LINE : "");
    output_abandon_all();
    _exit(EXIT_ERROR);
    return unused;
}

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

Status interruption_watch(Error *error) {
    sigset_t blocked;
    pthread_t thread;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    awaited = blocked;
    if (is_ignored(SIGHUP))
        sigdelset(&awaited, SIGHUP);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    int code = pthread_create(&thread, NULL, watch, NULL);
    if (code)
        return FAIL(error, "cannot start a thread: %s", strerror(code));
    pthread_detach(thread);
    return OK;
}

void interruption_end(void) {
    sigset_t pending;
    if (is_ignored(SIGPIPE) || sigpending(&pending) != 0 || !sigismember(&pending, SIGPIPE))
        return;
    output_abandon_all();
    sigemptyset(&pending);
    sigaddset(&pending, SIGPIPE);
    signal(SIGPIPE, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &pending, NULL);
}

void interruption_join_job(size_t rank) {
    follows_rank_0 = rank > 0;
    launcher = getppid();
}

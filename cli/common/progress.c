#include "cli/common/progress.h"

#include "pipeline/opencl/timeline.h"

#include <stdio.h>
#include <unistd.h>

#define REDRAW_S 0.1
enum { BAR_WIDTH = 30 };

void progress_end(Progress *progress) {
    if (progress->on_terminal)
        fputs(WIPE_LINE, stderr);
    progress->on_terminal = false;
}

static void release(void *progress) {
    progress_end(progress);
}

Status progress_start(size_t total_cpis, Pool *pool, Progress **progress, Error *error) {
    TRY(NEW(*progress, 1, pool, error));
    **progress = (Progress){total_cpis, clock_s(), 0, isatty(STDERR_FILENO)};
    progress_update(*progress, 0);
    return pool_hold(pool, *progress, release, error);
}

void progress_update(Progress *progress, size_t done_cpis) {
    double now_s = clock_s(), share = (double)done_cpis / (double)progress->total;
    if (!progress->on_terminal || now_s - progress->drawn_s < REDRAW_S)
        return;
    progress->drawn_s = now_s;
    fprintf(stderr, WIPE_LINE "[%-*.*s] %3.0f%%  %zu/%zu CPIs", BAR_WIDTH, (int)(share * BAR_WIDTH),
            "##############################", 100 * share, done_cpis, progress->total);
    if (done_cpis)
        fprintf(stderr, ", %.0f s left", (now_s - progress->start_s) * (1 - share) / share);
}

bool progress_show(void *progress, size_t done_cpis, size_t total_cpis) {
    ((Progress *)progress)->total = total_cpis;
    if (done_cpis < total_cpis)
        progress_update(progress, done_cpis);
    else
        progress_end(progress);
    return true;
}

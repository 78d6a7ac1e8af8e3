#include "pipeline/file.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void close_stream(void *stream) {
    fclose(stream);
}

Status file_read(const char *path, size_t max_bytes, Pool *pool, char **contents, size_t *size, Error *error) {
    SCOPED Pool scratch = {0};
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return FAIL(error, "%s: %s", path, strerror(errno));
    TRY(pool_hold(&scratch, stream, close_stream, error));
    // A pipe has no size to ask for, and pages that stay untouched cost nothing.
    TRY(NEW(*contents, max_bytes + 1, pool, error));
    *size = fread(*contents, 1, max_bytes + 1, stream);
    if (ferror(stream))
        return FAIL(error, "%s: %s", path, strerror(errno));
    if (*size > max_bytes)
        return FAIL(error, "%s: larger than the limit of %zu bytes", path, max_bytes);
    return OK;
}

static bool same_inode(const char *a, const char *b) {
    struct stat x, y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

bool file_same(const char *a, const char *b) {
    char x[PATH_MAX], y[PATH_MAX];
    snprintf(x, sizeof x, "%s", a);
    snprintf(y, sizeof y, "%s", b);
    return same_inode(a, b) || (strcmp(basename(x), basename(y)) == 0 && same_inode(dirname(x), dirname(y)));
}

static void discard(void *thing) {
    OutputFile *file = thing;
    fclose(file->stream);
    if (file->partial)
        unlink(file->partial);
}

Status output_create(const char *path, Pool *pool, OutputFile **file, Error *error) {
    struct stat earlier;
    struct timespec now;
    char resolved[PATH_MAX];
    bool exists = stat(path, &earlier) == 0;
    if (exists && !S_ISREG(earlier.st_mode))
        return FAIL(error, "%s: cannot write: not a regular file", path);
    if (exists && access(path, W_OK) != 0)
        return FAIL(error, "%s: cannot write: %s", path, strerror(errno));

    OutputFile *output;
    TRY(NEW(output, 1, pool, error));
    clock_gettime(CLOCK_REALTIME, &now);
    TRY(pool_printf(pool, &output->path, error, "%s", path));
    TRY(pool_printf(pool, &output->target, error, "%s", realpath(path, resolved) ? resolved : path));
    TRY(pool_printf(pool, &output->partial, error, "%s.%d-%lx.partial", output->target, getpid(), now.tv_nsec));
    output->stream = fopen(output->partial, "wbx");
    if (!output->stream)
        return FAIL(error, "%s: cannot write: %s", path, strerror(errno));
    if (exists)
        fchmod(fileno(output->stream), earlier.st_mode & ACCESSPERMS);
    *file = output;
    return pool_hold(pool, output, discard, error);
}

Status output_check(const OutputFile *file, Error *error) {
    if (fflush(file->stream) != 0 || ferror(file->stream))
        return FAIL(error, "%s: cannot write: %s", file->path, strerror(errno));
    return OK;
}

Status output_commit(OutputFile *const *files, size_t count, Error *error) {
    for (size_t f = 0; f < count; f++) {
        if (!files[f])
            continue;
        TRY(output_check(files[f], error));
        if (fsync(fileno(files[f]->stream)) != 0)
            return FAIL(error, "%s: cannot write: %s", files[f]->path, strerror(errno));
    }
    for (size_t f = 0; f < count; f++) {
        if (!files[f])
            continue;
        if (rename(files[f]->partial, files[f]->target) != 0)
            return FAIL(error, "%s: cannot write: %s", files[f]->path, strerror(errno));
        files[f]->partial = NULL;
    }
    return OK;
}

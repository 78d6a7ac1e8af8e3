// Preloaded into a program, this prints at exit the most device memory that it held at once, clFFT's included.
// It declares the little that it needs of OpenCL, so that it builds where there are no headers.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

enum { ALLOC_HOST_PTR = 1 << 4, MAX_BUFFERS = 4096 };

void *clCreateBuffer(void *context, uint64_t flags, size_t bytes, void *contents, int32_t *code);
int32_t clReleaseMemObject(void *buffer);

static struct {
    void *buffer;
    size_t bytes;
} live[MAX_BUFFERS];
static size_t count, held, peak;

void *clCreateBuffer(void *context, uint64_t flags, size_t bytes, void *contents, int32_t *code) {
    __typeof__(clCreateBuffer) *real = dlsym(RTLD_NEXT, "clCreateBuffer");
    void *buffer = real(context, flags, bytes, contents, code);
    if (!buffer || flags & ALLOC_HOST_PTR || count == MAX_BUFFERS)
        return buffer;
    live[count].buffer = buffer;
    live[count++].bytes = bytes;
    held += bytes;
    peak = held > peak ? held : peak;
    return buffer;
}

int32_t clReleaseMemObject(void *buffer) {
    __typeof__(clReleaseMemObject) *real = dlsym(RTLD_NEXT, "clReleaseMemObject");
    for (size_t b = 0; b < count; b++) {
        if (live[b].buffer == buffer) {
            held -= live[b].bytes;
            live[b] = live[--count];
        }
    }
    return real(buffer);
}

__attribute__((destructor)) static void report(void) {
    fprintf(stderr, "peak of %zu bytes\n", peak);
}

// The host's side of kernels/marks.cl: work-items mark positions in any order, and get them back as a sorted list.
#pragma once

#include "pipeline/queue.h"

typedef struct {
    cl_mem bits, tile_counts; // what `mark` takes
    cl_mem list;
    cl_mem tile_starts;
    size_t capacity;
    Kernel scan, collect;
} Marks;

size_t marks_bytes(size_t positions, size_t capacity);

Status marks_create(Device *device, size_t positions, size_t capacity, Pool *pool, Marks *marks, Error *error);

// Lists the first `capacity` marks, puts the number of all of them in the header of `table`, and clears them.
Status marks_collect(const Marks *marks, size_t positions, cl_mem table, Queue *queue, Error *error);

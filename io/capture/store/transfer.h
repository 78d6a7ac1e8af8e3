// The one way from stored bytes to the caller's buffer. Boxes are cut into pieces that fit a core's cache, and each
// thread reads, converts, reorders and checks a piece at a time. What needs no change is read straight to its place.
#pragma once

#include "io/capture/store/number.h"

// Where bytes are: at an offset in memory, or in a file if `memory` is NULL.
typedef struct {
    const char *memory;
    int file;
    size_t offset;
} Place;

Status place_read(Place place, size_t bytes, void *data, Error *error);

typedef struct {
    Place from;
    char *to;
    float *peak;
    Lattice lattice;    // of records
    LatticeAxis across; // one more axis, of which a piece takes a few steps, with a read for each
    size_t rows;        // those steps
    size_t whole;       // the axes from this one on are not cut
    size_t cut;         // steps that a piece takes along the axis before those
    size_t pieces_end;  // pieces in the queue, up to and with this transfer's
} Transfer;

// Transfers that wait to be done together. Set the first two members.
typedef struct {
    Record record;
    const Conversion *conversion;
    size_t count;
    Transfer queued[256];
} Transfers;

// Queues a slice of the array that starts at `origin`, and whose records are `stride` bytes apart along each axis.
Status transfers_add(Transfers *transfers, Place origin, const size_t *stride, size_t rank, const Slice *slice,
                     Error *error);

Status transfers_finish(Transfers *transfers, Error *error);

// Sets every element of the slices to the one record at `value`. It does not raise their peaks.
Status slices_fill(const Slice *slices, size_t count, size_t rank, Record record, const void *value,
                   const Conversion *conversion, Error *error);

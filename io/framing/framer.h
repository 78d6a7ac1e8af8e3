// Makes a source's CPIs from open arrays: reads their rows, screens them, and tunes them if the framing asks.
#pragma once

#include "io/framing/tuning.h"

// Turns `count` stored samples into complex64, as the chain's own unpacking would.
typedef struct {
    Status (*run)(const void *context, Element element, const void *in, size_t count, void *out, Error *error);
    const void *context;
} Unpacker;

typedef struct Framer Framer;

// The source's cube must be described already.
Status framer_create(const Framing *framing, const Radar *radar, Unpacker unpacker, Source *source, Pool *pool,
                     Framer **framer, Error *error);

// Gives `count` of the source's CPIs from the index `first`, all of which lie in this array.
Status framer_read(Framer *framer, size_t first, size_t count, const Layout *layout, Array *array, void *data,
                   Error *error);

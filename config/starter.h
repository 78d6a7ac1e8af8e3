// A first config for a capture. A value that only the user can know is null, which no run accepts.
#pragma once

#include "config/chain.h"

typedef enum { STARTER_PULSED, STARTER_DECHIRPED, STARTER_SAR, STARTER_PASSIVE } StarterKind;

typedef struct {
    const char *path;
    cJSON *config;
    Radar radar; // as far as the file and the user have given it
    StarterKind kind;
    bool is_stream;
    Error notes; // what was assumed, a line each
} Starter;

// `settings` are KEY=VALUE, as for --set.
Status starter_create(const char *path, const char *const *settings, size_t count, bool dechirped, Pool *pool,
                      Starter *starter, Error *error);

// Opens the capture a whole pulse at a time, for compression and the square law or else for the latter alone. A
// stream starts at `start_sample`. Fails while a value that this needs is null.
Status starter_open_pulses(const Starter *starter, bool compress, double start_sample, Pool *pool, Chain *chain,
                           Error *error);

// A first config for a capture. A value that only the user can know is null, which no run accepts.
#pragma once

#include "config/chain.h"

typedef enum { STARTER_PULSED, STARTER_DECHIRPED, STARTER_SAR, STARTER_PASSIVE } StarterKind;

// The stages that follow plots.
typedef struct {
    bool angle; // which comes with `integrate` before the detector
    bool stap;  // which follows `mtd`, in place of those two
    bool map, reports, track;
    double scan_s; // for the tracker, or 0 if it can find that itself
} StarterEnding;

typedef struct {
    Origin origin;
    cJSON *config;
    Radar radar; // as far as the file and the user have given it, with the highest of its PRFs
    StarterKind kind;
    StarterEnding ending;
    Shape shape;         // of the samples, after any input.shape
    size_t largest_cube; // in cells, once the chain has been planned
    bool is_stream, axes_are_assumed;
    bool has_real_samples, has_ddc;
    bool has_own_stages;        // the user has listed some, or has settings for `angle`
    bool is_sweep_stated;       // by the file or the user
    bool has_faults;            // in its samples or its stages, which a run warns of
    bool is_unchecked;          // the data does not confirm the pulse, its sweep or the centroid
    bool is_centroid_ambiguous; // it was estimated, and so is known only within a PRF
    Error notes;                // what was assumed or estimated, a line each
    Error obstacles;            // why the chain cannot give right results, likewise
} Starter;

// `settings` are KEY=VALUE, as for --set.
Status starter_create(Origin origin, const char *const *settings, size_t count, bool dechirped, Pool *pool,
                      Starter *starter, Error *error);

// The config's stage of this type, or NULL.
cJSON *starter_stage(const Starter *starter, const char *type);

// A config that reads the same samples as another, a pulse at a time, and only squares them. Nulls are left out.
Status config_of_pulses(const cJSON *config, Pool *pool, cJSON **copy, Error *error);

// Starts such a copy's chain with the original's `ddc`, if it has one, and then this stage, which the copy takes.
void config_add_compression(cJSON *copy, const cJSON *original, cJSON *compression);

// Opens the capture a whole pulse at a time, for compression and the square law or else for the latter alone. A
// stream starts at `start_sample`. Fails while a value that this needs is null.
Status starter_open_pulses(const Starter *starter, bool compress, double start_sample, Pool *pool, Chain *chain,
                           Error *error);

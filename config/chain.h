// A chain's config, checked and planned for its input.
#pragma once

#include "config/background.h"
#include "config/input.h"
#include "config/stage_list.h"
#include "io/capture/framing/stream.h"
#include "pipeline/base/json.h"
#include "pipeline/engine/mode.h"

typedef struct {
    Mode modes[MAX_MODES];
    size_t mode_count;
    Source *whole;        // every mode's CPIs, which it may not be able to read; NULL without an input
    Radar radar;          // as the config and the files give it, with any cycle of PRFs
    List pulse_cycle;     // likewise
    cJSON *config;        // resolved: every value is spelt out, so that it runs again as it is
    Rows truth, emitters; // of a simulated capture: its targets, or a passive scene's
    bool measured_noise;  // as opposed to taking all of it from the config
} Chain;

// Where one capture's samples are: in a file, or in a store that no file holds.
typedef struct {
    const char *name; // the file's path
    Store *store;     // NULL for a file
} Origin;

#define ARRAY_NAME "the array" // what messages call a store

// The mode of the CPI with this number; the first, if the input has no such CPI.
const Mode *chain_mode_of(const Chain *chain, int cpi);

static inline PlannedModes chain_planned(const Chain *chain) {
    return (PlannedModes){chain->modes, chain->mode_count, chain->config};
}

// Completes a config's "noise" and its measured scales from CPIs in memory, as opening a capture does from its files.
Status chain_measure_noise(cJSON *config, const Registry *registry, Element element, const size_t shape[3],
                           const void *data, size_t cpis, Error *error);

// Plans a config for one capture. Messages call the config `label`.
Status chain_open(const cJSON *config, const char *label, Origin input, const Registry *registry, Pool *pool,
                  Chain *chain, Error *error);

// The same for several captures, whose CPIs are numbered on from one to the next. The paths must outlive the chain.
Status chain_open_files(const cJSON *config, const char *label, const char *const *inputs, size_t count,
                        const Registry *registry, Pool *pool, Chain *chain, Error *error);

// The same for samples that no file holds. The store must outlive the chain.
Status chain_open_store(const cJSON *config, const char *label, Store *store, const Registry *registry, Pool *pool,
                        Chain *chain, Error *error);

// Plans a config for the samples that are to arrive in a backlog. The chain has no source, and no noise is measured.
Status chain_open_stream(const cJSON *config, const char *label, Backlog *backlog, const Registry *registry, Pool *pool,
                         Chain *chain, Stream **stream, Error *error);

// Opens a capture's samples as the config's "radar" and "input" describe them, and frames and plans nothing.
Status chain_inspect(const cJSON *config, const char *label, Origin input, const Registry *registry, Pool *pool,
                     Recording *recording, Error *error);

// Frames a capture likewise, and plans nothing. The config, label and path must outlive what it gives.
Status chain_frame(const cJSON *config, const char *label, Origin input, const Registry *registry, Pool *pool,
                   Inputs *inputs, Error *error);

// Plans a config for CPIs of a given shape, or for each mode of the cycles that it lists. The chain has no source yet.
Status chain_plan(const cJSON *config, const Registry *registry, Element element, const size_t shape[3], Pool *pool,
                  Chain *chain, Error *error);

// The same, though a detector may still lack the scales that it is to measure: see background.h.
Status chain_plan_unmeasured(const cJSON *config, const Registry *registry, Element element, const size_t shape[3],
                             Pool *pool, Chain *chain, Error *error);

// What a result file says of the CPIs that it was made from.
typedef struct {
    size_t channels, samples;
    ModeShapes modes;
    CpiRuns cpi_runs;
} StoredShape;

// As chain_plan for complex64. With `from`, there is a source for each mode, which gives some channels of the output of
// the stage of that name.
Status chain_plan_stored(const cJSON *config, const Registry *registry, const StoredShape *stored, const char *from,
                         Source *const *sources, Pool *pool, Chain *chain, Error *error);

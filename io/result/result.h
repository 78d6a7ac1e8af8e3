// Reads a result file. Its cubes are described by planning its config again: see config/replay.h.
#pragma once

#include "pipeline/base/json.h"
#include "pipeline/engine/plan.h"
#include "pipeline/model/modes.h"

// The file, as seen for one of its modes. Tables are of all modes, and cubes of one.
typedef struct Result Result;
struct Result {
    const char *path;
    int64_t file;
    const char *config, *device, *version;
    const char *timings;                          // JSON
    const char *warnings;                         // a line each
    const char *input_warnings;                   // those of them that are about the input
    size_t channels, samples;                     // of a CPI of the capture
    Numbering processed_cpis, processed_channels; // that the tables cover
    Rows overflows;                               // the CPIs that they leave out
    Rows cpi_runs;
    Numbering tapped_cpis; // that the cubes of any mode have
    Cpis listed;           // none if the CPIs are alike and follow each other
    ModeShapes shapes;
    Result *modes; // one for each of those, this among them
    // Of this mode:
    int64_t cubes; // the group that has them
    Numbering stored_cpis;
    // Once planned:
    Rows truth, emitters;
    const Plan *plan;
    Numbering stored_channels[MAX_VALUES]; // by value; none if it is not a stored cube
    // A result may be in memory, and have no file. This then has a table's rows or a cube's CPIs for each value, by its
    // index, with a count of UNSET for those that it lacks.
    const Rows *in_memory;
};

// Whether a file is one of ours, as opposed to a capture or a config.
bool is_result_file(const char *path);

// Gives the first mode.
Status result_open(const char *path, Pool *pool, Result **result, Error *error);

// Gives each mode its `tapped_cpis`, from the `stored_cpis` of all.
Status result_join_stored_cpis(Result *modes, Pool *pool, Error *error);

// The mode of the CPI with this number; the first, if there is no such CPI.
const Result *result_of_cpi(const Result *result, int cpi);

// Once planned: the CPI with this number.
Cpi result_cpi(const Result *result, int number);

// The cube of a value, of any mode, as it is in this CPI: its rows are those of the CPI's own PRF, which may jitter
// about its mode's.
Cube result_cube(const Result *result, const Value *value, int cpi);

// The group that has a mode's cubes and their scales: the root, if it is the only mode.
Status result_mode_group(size_t mode, size_t modes, Pool *pool, const char **path, Error *error);

// Takes the plan of the file's config, which says what its cubes are.
Status result_take_plan(Result *result, const Plan *plan, Pool *pool, Error *error);

// The dimension scale that numbers a cube's channels: "channel", or "channel_NAME" once a stage has formed new ones.
Status result_channel_scale(const Cube *cube, Pool *pool, const char **name, Error *error);

// Where a file keeps a value: the last table of each type under that type's name, and all else in stages/.
Status result_path(const Value *value, bool last_table, Pool *pool, const char **path, Error *error);

bool result_has(const Result *result, const Value *value);

// Fails, saying how to store the value, if the file does not have it.
Status result_require(const Result *result, const Value *value, Error *error);

// Fails if no mode's cubes have this CPI.
Status result_require_cpi(const Result *result, int cpi, Error *error);

// The last stored table of a type, or NULL.
const Value *result_last_table(const Result *result, const TableType *type);

Status result_table(const Result *result, const Value *value, Pool *pool, Rows *rows, Error *error);

// The same with the columns that only files have, as rows of the exported type.
Status result_exported_table(const Result *result, const Value *value, Pool *pool, Rows *rows, Error *error);

// One stored map, by CPI and channel number.
Status result_map(const Result *result, const Value *value, int cpi, int channel, void *data, Error *error);

// A stored cube, or a table that can be an input, as the input of a replay: a source for each mode.
Status result_sources(const Result *result, const Value *value, Pool *pool, Source **sources, Error *error);

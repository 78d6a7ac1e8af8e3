// The stage interface. A stage type is one constant descriptor; a Stage is its use in a chain.
#pragma once

#include "pipeline/model/cpi.h"
#include "pipeline/model/table.h"
#include "pipeline/opencl/device.h"
#include "pipeline/opencl/queue.h"

#include <stdio.h>
#include <string.h>

enum { MAX_INPUTS = 3, MAX_OUTPUTS = 3, MAX_FUSED = 4 };

typedef enum { SIDE_HOST, SIDE_DEVICE, SIDES } Side;

typedef struct Stage Stage;
typedef struct PointResponse PointResponse;
typedef struct OrderedImplementation OrderedImplementation;
typedef struct Learnt Learnt;
typedef struct Function Function;

// What a detector's table tells its readers about how it was made.
typedef struct {
    double noise_bias;                            // the mean of a detection's `noise`, in units of the mean noise power
    size_t reach;                                 // cells this near a row's end have no centred window
    const float *row_gains;                       // each row's planned noise power, as a share of the highest
    int ignored_first_column, ignored_end_column; // where it does not look
    int ignored_doppler_bins;                     // likewise to each side of zero Doppler, or -1
} Detector;

// Something that passes between stages: a cube, or a table of things found in one.
struct Value {
    size_t index;
    const Stage *producer; // NULL for the chain's input
    const char *name;      // the producer's
    const char *part;      // NULL for a stage's main output
    Cube cube;
    const TableType *table;    // NULL for a cube
    size_t capacity;           // rows that one CPI may have
    bool may_overflow;         // a CPI may have more, and is then left out
    bool is_reduced;           // a coarse cube for an ordered stage, which is not the chain's map
    const TableType *or_table; // another table that will do; usually NULL
    Detector detector;
};

// What it holds, for messages: "power", "plots" and so on.
static inline const char *value_content(const Value *value) {
    return value->table ? value->table->name : quantity_name(value->cube.quantity);
}

// A table's rows as files and callers get them. They are copied only if they gain columns. `cpis` are their batch's.
Status rows_export(const Value *value, Cpis cpis, Rows rows, Pool *pool, Rows *exported, Error *error);

// The table that this one's rows were first made in, where stages have only passed them on since; or else itself.
const Value *value_origin(const Value *value);

// A batch of a cube is its CPIs end to end. A batch of a table is a TableHeader and its rows.
typedef union {
    void *host;
    cl_mem device;
} Buffer;

// What an implementation prepares for. Only a fused one has more than one stage.
typedef struct {
    const Stage *stages;
    size_t stage_count;
    size_t cpis; // in the largest batch
    Device *device;
    Pool *pool;
} Setup;

typedef struct {
    const Stage *stage; // the first, where several are fused
    size_t cpis;
    const Cpi *cpi; // one for each
    Buffer in[MAX_INPUTS];
    Buffer out[MAX_OUTPUTS]; // parts that nobody reads are NULL
    Queue *queue;
    Buffer kept; // for the cube that a FusionRule `keeps`; NULL if nobody reads it
} Job;

// `prepare` does all that is slow. `run` never allocates, compiles, transfers or waits.
typedef struct {
    const char *method;
    size_t state_size;
    size_t (*scratch_bytes)(const Stage *stage); // device memory that `prepare` takes for each CPI; may be NULL
    // And once, for coefficients that can be as large as a CPI. May be NULL.
    size_t (*coefficient_bytes)(const Stage *stage, const DeviceLimits *limits);
    Status (*prepare)(void *state, const Setup *setup, Error *error); // may be NULL
    Status (*run)(void *state, const Job *job, Error *error);
} Implementation;

// An input of a stage. The first is the previous stage's main output, unless it has a `find`. Any other is wired by
// the config key of its name, whose value is an earlier stage's name, or "NAME/PART".
typedef struct {
    const char *name;
    Quantity quantity; // QUANTITY_NONE, without a table, takes any cube
    // The value to take without that key, given the previous stage's output. If this is NULL, the key is required.
    const Value *(*find)(const Value *previous);
    const char *help;          // of the key
    const TableType *table;    // in place of a quantity
    bool is_reduced;           // it is the next output of the stage's `reducer`, and has no key
    const TableType *or_table; // another table that will do; usually NULL
} Input;

static inline const char *input_content(const Input *input) {
    return input->table ? input->table->name : input->quantity ? quantity_name(input->quantity) : "a cube";
}

// What a stage says of the whole chain that it is in, which must be known before the chain is planned.
typedef enum {
    TRAIT_TIME_IS_NOT_RANGE = 1,      // a row's samples are only counted
    TRAIT_DECHIRPED = 2,              // they are an FMCW sweep's beats
    TRAIT_STRIP = 4,                  // CPIs are blocks of one strip, which overlap by the stages' `row_reach`
    TRAIT_NO_NOISE_FLOOR = 8,         // the background is the scene or the signal, so it is not measured as noise
    TRAIT_READS_CLUTTER = 16,         // plots need their `clutter` and `beside`, which take time to measure
    TRAIT_CANCELS_JAMMERS = 1 << 9,   // so the noise's spectrum is measured without them
    TRAIT_FRONT_END = 32,             // it picks a band of the samples, and the recording's noise is measured in that
    TRAIT_MAY_CHANGE_NOISE = 1 << 10, // in ways that the plan cannot follow, so that CFAR has to measure it
} Trait;

typedef struct StageType StageType;
struct StageType {
    const char *name, *summary;
    const Param *params;
    size_t settings_size; // of the struct that holds the parameters, and what `plan` derives from them
    Input inputs[MAX_INPUTS];
    const TableType *table;             // that the main output is; NULL for a cube
    const char *parts[MAX_OUTPUTS - 1]; // further outputs, made only when they are tapped or read
    bool cancels_clutter;
    unsigned traits;
    // Checks the settings against the inputs, computes coefficients, and describes the outputs, which start as copies
    // of the first input's cube. A message that starts with "." goes on with the name of the parameter at fault.
    Status (*plan)(Stage *stage, Pool *pool, Error *error);
    // For a stage that combines rows linearly, the transpose of that: adds to `before` the weight that each input row
    // has in a sum of the output rows weighted by `after`. Most of `after` is usually zero. NULL if rows stay apart.
    void (*trace_rows)(const Stage *stage, const double complex *after, double complex *before);
    // For a stage that spreads a target along an axis, fills in that axis of its point response. May be NULL.
    Status (*respond)(const Stage *stage, PointResponse *response, Pool *pool, Error *error);
    // Fills in the columns of a table that need double precision, whichever side made it. It may get a table in pieces,
    // from several threads. `input` has all the finished rows of the first input, if that is a table. May be NULL.
    void (*finish)(const Stage *stage, Cpis cpis, Rows input, void *rows, size_t count);
    const Implementation *on[SIDES];
    const OrderedImplementation *ordered; // in place of those, for a stage with memory: see ordered.h
    // The part of an ordered stage that runs on batches, and reduces cubes to what the host can keep up with. It is
    // planned just before the stage, as NAME_cells, and shares its settings and its "backend". May be NULL.
    const StageType *reducer;
};

struct Stage {
    const StageType *type;
    const char *name;
    const char *place; // in the config, for messages
    int side;          // a Side, or NO_CHOICE to follow the rest of the chain
    void *settings;
    const char *wired[MAX_INPUTS]; // the values that the config names for its inputs; usually NULL
    const Radar *radar;            // as its first input shows it: see cube_radar
    unsigned chain_traits;
    const Value *in[MAX_INPUTS];
    Value *out[MAX_OUTPUTS];
    const Implementation *on[SIDES]; // the type's, unless `plan` chooses others
    size_t row_reach;                // rows on each side that an image's row draws on, which blocks overlap by
    size_t column_reach;             // columns after its own that a column draws on, which a range gate must add
    Learnt *learnt;                  // NULL unless it has something to keep for the next run: see learnt.h
    char design[400];                // what `plan` decided, in words
    char warning[480];               // of settings that are allowed but unwise; usually empty
    struct {
        const char *name;               // NULL unless the caller's function does the stage's work: see function.h
        const Function *code;           // NULL if the caller has none of that name
        bool feeds_built_in;            // the next stage is not another function
        const Implementation *replaced; // the CPU twin that it stands in for; NULL in a stage of type "function"
    } function;
};

#define DESCRIBE(stage, ...) snprintf((stage)->design, sizeof(stage)->design, __VA_ARGS__)

#define DESCRIBE_MORE(stage, ...)                                                                                      \
    snprintf((stage)->design + strlen((stage)->design), sizeof(stage)->design - strlen((stage)->design), __VA_ARGS__)

static inline bool input_has_key(const StageType *type, size_t input) {
    return type->inputs[input].name && !type->inputs[input].is_reduced && (input > 0 || type->inputs[input].find);
}

// For the `plan` of a stage that works along pulses.
Status stage_require_pulses(const Stage *stage, Error *error);

// For the `plan` of a stage that combines channels: it needs all of its input's, and its output has `count` new ones.
// `angles_deg` may be NULL.
Status stage_require_all_channels(const Stage *stage, Error *error);
void stage_form_channels(Stage *stage, size_t count, const double *angles_deg);

// Neighbouring stages that one kernel, or one pass on the host, can replace.
typedef struct {
    const StageType *types[MAX_FUSED];
    Status (*fits)(const Stage *stages, size_t count, const DeviceLimits *limits, Error *why_not);
    const Implementation *implementation;
    bool on_host;           // in place of twins; `fits` then has no limits to look at
    const StageType *keeps; // NULL, or a stage before the last whose cube it can write too
} FusionRule;

typedef struct {
    const StageType *const *types; // ends with NULL
    const FusionRule *rules;       // best first; ends with an empty rule
    const Function *functions;     // the caller's; NULL, or ends with one that has no name
} Registry;

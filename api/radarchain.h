/* libradarchain: build a radar processing chain from JSON, and get plots, tables and cubes back. A chain takes CPIs
 * that you push, a capture that it opens, or a stream that you feed it. It can also run stages of your own.
 *
 * A program that works with one release works with all later ones, without being compiled again. To that end the
 * structs below belong to the library and may grow at their ends: reach each through the pointer that a function
 * returns, and never step from one to the next.
 *
 * Different chains may be used in different threads at once. One chain may move between threads, but is for one at a
 * time. The library never prints or exits, and leaves the locale and signal handlers as it found them. */
#ifndef RADARCHAIN_H
#define RADARCHAIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All are in the machine's byte order. A complex number is I and then Q. */
typedef enum rc_type {
    RC_COMPLEX_FLOAT32 = 1,
    RC_COMPLEX_INT8 = 2,
    RC_COMPLEX_INT16 = 3,
    RC_COMPLEX_INT32 = 4,
    RC_INT32 = 5,
    RC_FLOAT32 = 6,
    RC_FLOAT64 = 7,
    RC_COMPLEX_UINT8 = 8,
    RC_COMPLEX_UINT16 = 9,
    RC_COMPLEX_UINT32 = 10,
    RC_COMPLEX_FLOAT64 = 11, /* which cannot be pushed, nor can RC_FLOAT64 */
    RC_INT8 = 12,
    RC_INT16 = 13,
    RC_UINT8 = 14,
    RC_UINT16 = 15,
    RC_UINT32 = 16
} rc_type;

/* Such as "0.1.0". */
const char *rc_version(void);

/* Why the calling thread's latest failed call failed. */
const char *rc_error(void);

typedef struct rc_chain rc_chain;

/* CPIs that you cut yourself. */

/* Plans a chain for CPIs of channels x pulses x samples, and allocates and compiles all that it needs. A real type
 * needs "input": {"real": true}. Returns NULL on failure.
 *
 * `config` is the text of a chain file, whose "radar" must be complete. If your CPIs overlap, say so with
 * "input": {"pulses_per_cpi": ..., "overlap_pulses": ...}. If "pulses_per_cpi" is a list, `pulses` is its largest.
 *
 * `options` is NULL, or JSON with any of:
 *   "backend"  "auto" (the best GPU, else the CPU twins; the default), "opencl" or "cpu"
 *   "device"   as the program's --device: "0", "gpu", "0,1", "all", or part of a name
 *   "taps"     the names of stages whose output to keep for rc_chain_cube, as in ["mtd", "cfar"], or "all"
 *   "batch"    how many CPIs of one push are processed together (1); results do not depend on it
 *   "memory"   as the program's --memory: a size such as "512M", which batches shrink to fit
 *   "no_fuse"  true for the general path, with no fused steps
 *   "stop_after"   the name of the last stage to run, whose output is then kept
 *   "config_file"  where `config` was read from: messages name it, and coefficient files are relative to it */
rc_chain *rc_chain_create(const char *config, const char *options, rc_type type, size_t channels, size_t pulses,
                          size_t samples);

/* The same, but first measures the noise in `cpis` CPIs, laid out as for rc_chain_push, so that CFAR gives its "pfa"
 * with unequal channels and filtered data. rc_chain_create takes the noise to be as the config's "noise" says, or else
 * white and equal. The CPIs are neither processed nor kept. */
rc_chain *rc_chain_create_measured(const char *config, const char *options, rc_type type, size_t channels,
                                   size_t pulses, size_t samples, const void *data, size_t cpis);

/* Processes `cpis` CPIs, laid out as [cpi][channel][pulse][sample], and returns when their results are ready. They are
 * numbered from `first_cpi`, which also sets their times. Returns 0, or -1 on failure, which leaves no results; unless
 * the device itself has failed, the chain can go on with the next push.
 *
 * A CPI with more detections than the CFAR stage's max_detections gives no detections or plots. It is named in
 * rc_chain_warnings, and has a row in the table "overflows". The push fails only if that leaves no CPI.
 *
 * Ordered stages, such as binary_integration, remember CPIs from push to push, and may give a CPI's rows in a later
 * push or at the flush. With one, CPIs must come in order, a push whose CPIs all overflow does not fail, and a failure
 * while processing leaves the chain in need of a reset. */
int rc_chain_push(rc_chain *chain, const void *data, size_t cpis, size_t first_cpi);

/* The same, with what the radar recorded of each CPI. Each list is NULL, or has `cpis` finite values: the time of the
 * first pulse, the azimuth of the middle, clockwise from north, and the PRF. A PRF chooses the mode, and so must be
 * within 2% of one in the config. Times must not go backwards until the chain is flushed or reset. */
int rc_chain_push_at(rc_chain *chain, const void *data, size_t cpis, size_t first_cpi, const double *start_s,
                     const double *azimuth_deg, const double *prf_hz);

/* The pulses that the pushed CPI with this number must have, at this PRF or at NaN. Returns 0 on failure. */
size_t rc_chain_pulses(const rc_chain *chain, size_t cpi, double prf_hz);

/* Captures, as `radarchain run` takes them. */

/* Plans a chain for `count` files of any format, which are one recording. Returns NULL on failure. `options` are those
 * of rc_chain_create, though batches are as large as suits the device by default, and also:
 *   "output", "csv", "trace"    files to write, which appear together once the last CPI is done
 *   "tap_cpis", "tap_channels"  what the cubes in "output" keep, as in "0,4-7"
 *   "force"                     true to replace a file that is not an earlier output; an input is never replaced
 *   "from"                      a stage's name, to replay its stored cube from a result file */
rc_chain *rc_chain_open(const char *config, const char *options, const char *const *paths, size_t count);

/* The same for samples in memory, which are read as a file's dataset of this shape would be. The last axis varies
 * fastest. A real type has I and Q along a last axis of 2, unless the config's "input" says otherwise. The samples are
 * not copied, so they must outlive the chain. */
rc_chain *rc_chain_open_array(const char *config, const char *options, rc_type type, size_t rank, const size_t *shape,
                              const void *data);

/* How many of an opened chain's CPIs are still to be processed; 0 for other chains. */
size_t rc_chain_cpis_left(const rc_chain *chain);

/* Processes the next `cpis` CPIs of an opened chain, or as many as are left; RC_ALL is all of them. With the last, it
 * flushes the chain and completes the files. Returns 0, or -1 on failure, after which the chain needs a reset. */
#define RC_ALL ((size_t)-1)
int rc_chain_run(rc_chain *chain, size_t cpis);

/* Opens a result file as a chain that has run, and takes no input. Its tables are read at once. Its cubes have no
 * `data`, since they may be larger than memory. Returns NULL on failure. */
rc_chain *rc_chain_open_result(const char *path);

/* Reads the rows x columns of one CPI and channel of such a cube, by their numbers. Returns 0, or -1 on failure. */
int rc_chain_read_map(const rc_chain *chain, const char *cube, int32_t cpi, int32_t channel, void *map);

/* Streams, which the chain cuts into pulses and CPIs by the config's "input". */

/* Plans a chain for an array that is still growing. One entry of `shape` is 0, which marks the axis that grows: {0} is
 * one channel's samples, {4, 0} is four channels', and {0, 1000} is pulses of 1000 samples. `data` is NULL, or a piece
 * of that `length` whose noise is measured, and which is neither processed nor kept. Returns NULL on failure. */
rc_chain *rc_chain_create_stream(const char *config, const char *options, rc_type type, size_t rank,
                                 const size_t *shape, const void *data, size_t length);

/* Adds a piece of any `length` along the growing axis, laid out with the last axis varying fastest, and processes the
 * CPIs that it completes. Returns 0, or -1 on failure. If that came while processing, the chain needs a reset. */
int rc_chain_feed(rc_chain *chain, const void *data, size_t length);

/* Every chain. */

/* Ends the pushes or the stream. The results are the rows that stages with a memory have held back, and those of a
 * stream's last CPIs. What follows is a new recording. An opened chain flushes itself. Returns 0, or -1 on failure. */
int rc_chain_flush(rc_chain *chain);

/* Forgets all that was pushed or fed, and gives no results. An opened chain goes back to its first CPI, and drops any
 * files that it has not completed. Returns 0, or -1 on failure. */
int rc_chain_reset(rc_chain *chain);

/* After each batch, `progress` is told how many CPIs are done since the chain was created or reset. If it returns other
 * than 0, the call that is processing them fails. With several devices it is called from several threads, one at a
 * time. It must not use the chain. NULL removes it. */
void rc_chain_watch(rc_chain *chain, int (*progress)(void *context, size_t cpis), void *context);

/* NULL is allowed. Files that the chain has not completed are dropped. */
void rc_chain_destroy(rc_chain *chain);

/* What does the work: the name of the OpenCL device, or "CPU twins". */
const char *rc_chain_device(const rc_chain *chain);

/* The config as JSON with every value spelt out, the measured noise among them. */
const char *rc_chain_config(const rc_chain *chain);

/* A mode is a PRF and a number of pulses. Most recordings have one. */
size_t rc_chain_modes(const rc_chain *chain);

/* What follows is of the latest call that pushed, ran, fed or flushed. It is valid until the next such call, a reset,
 * or the chain's end. */

/* A line for each unwise setting, for each OpenCL device that was passed over as unusable, and for each kind of fault
 * in the samples, such as clipping, lost pulses, a stuck channel or too many detections. Usually empty. An opened chain
 * tells of its samples with its last CPI. */
const char *rc_chain_warnings(const rc_chain *chain);

/* Values that are not known are NaN. */
typedef struct rc_cpi {
    int32_t number, mode, pulses;
    int32_t scan;           /* how often the antenna has crossed north */
    double start_s, time_s; /* of its first pulse, and of its middle */
    double prf_hz, azimuth_deg;
} rc_cpi;

/* The CPI with this index among those that were processed, or NULL after the last. The table "cpis" has the same. */
const rc_cpi *rc_chain_cpi(const rc_chain *chain, size_t index);

enum { RC_PLOT_PARTIAL_PULSE = 1, RC_PLOT_EDGE_WINDOW = 2, RC_PLOT_PARTIAL_APERTURE = 4, RC_PLOT_BIASED_DOPPLER = 8 };

typedef struct rc_plot {
    int32_t cpi, channel, range_bin, doppler_bin; /* of the peak cell */
    int32_t cells;                                /* detections in the plot */
    int32_t flags;                                /* RC_PLOT_... */
    double time_s;                                /* of the middle of the CPI */
    double range_m, doppler_hz, range_rate_mps;   /* interpolated; positive Doppler approaches */
    double snr_db;
    double angle_deg;           /* as measured, or of the beam; NaN with neither */
    double azimuth_m;           /* along the track, in a SAR image; otherwise NaN */
    double power;               /* of the peak cell */
    double prf_hz, azimuth_deg; /* of its CPI */
} rc_plot;

/* The plot with this index, or NULL after the last. The table "plots" has the same rows, with more columns. */
const rc_plot *rc_chain_plot(const rc_chain *chain, size_t index);

/* One column of a table: its value in row r is at (const char *)data + r * stride. */
typedef struct rc_column {
    const char *name;
    rc_type type;
    size_t rows, stride;
    const void *data;           /* may be NULL if there are no rows */
    const char *unit, *meaning; /* either may be NULL */
    size_t offset;              /* of the value within its row, which is `stride` bytes long */
} rc_column;

/* Tables and their columns are named as in result files: "detections" has "range_bin". NULL, with rc_error saying what
 * there is instead, if the chain makes no such thing. */
const rc_column *rc_chain_column(const rc_chain *chain, const char *table, const char *column);

/* The name of the table with this index, or NULL after the last. */
const char *rc_chain_table_name(const rc_chain *chain, size_t index);

/* The name of a table's column with this index, or NULL after the last. */
const char *rc_chain_column_name(const rc_chain *chain, const char *table, size_t index);

/* Index i lies at origin + i * step. */
typedef struct rc_axis {
    const char *name, *unit; /* such as "range" and "m" */
    size_t length;
    double origin, step;
} rc_axis;

typedef struct rc_cube {
    rc_type type; /* RC_COMPLEX_FLOAT32 or RC_FLOAT32 */
    size_t cpis, channels;
    const rc_axis *rows, *columns;
    const void *data;               /* [cpi][channel][row][column] */
    const int32_t *channel_numbers; /* NULL if they are 0, 1 and so on */
    const int32_t *cpi_numbers;     /* one for each CPI */
    const double *angles_deg;       /* of beams, by their numbers; NULL for other channels */
    /* A CPI of a SAR image is one block of a strip. For other cubes, these are NULL and 0. */
    const double *azimuth_offsets_m; /* for each CPI, what to add to the positions of `rows` */
    size_t first_own_row, own_rows;  /* the rest belong to the blocks beside it */
} rc_cube;

/* The output of a tapped stage or of the last one, named as under /stages in result files: "mtd", "cfar/threshold".
 * Before the first push it has its shape and no CPIs. NULL, with rc_error saying what there is instead, if the chain
 * does not keep it, or has several modes. */
const rc_cube *rc_chain_cube(const rc_chain *chain, const char *name);

/* The same for the CPIs of one mode, counted from 0 as in rc_cpi. */
const rc_cube *rc_chain_mode_cube(const rc_chain *chain, const char *name, size_t mode);

/* The name of the kept cube with this index, or NULL after the last. */
const char *rc_chain_cube_name(const rc_chain *chain, size_t index);

/* Stages of your own. One takes a cube and gives a cube, on the host; the other stages stay where they are. */

/* One use of your stage in a chain. There is one for each mode. Until `plan` changes them, the last six members
 * describe an output like the input. */
typedef struct rc_stage {
    void *context;                             /* as it was registered */
    const char *name;                          /* in the chain */
    const char *settings;                      /* a JSON object with those of your keys that the config gives */
    const rc_cube *input;                      /* without CPIs or data */
    double carrier_hz, sample_rate_hz, prf_hz; /* NaN if they are not known */
    void *state;                               /* yours; it starts as NULL */
    rc_type type;                              /* RC_COMPLEX_FLOAT32 for I/Q, or RC_FLOAT32 for power */
    size_t channels;
    rc_axis *rows, *columns; /* you may change their length, origin and step */
    /* Set it to 1 if the noise comes out with the correlation and the relative powers that it went in with, or is just
     * turned from I/Q into its squared magnitude. Otherwise CFAR measures it, and so needs samples. */
    int keeps_noise;
} rc_stage;

/* `plan` and `run` return 0, or else what rc_stage_fail returns. They must not call rc_chain functions. */
typedef struct rc_stage_type {
    size_t size;             /* sizeof(rc_stage_type), since this struct may grow too */
    const char *name;        /* the "type" in configs: letters, digits and underscores */
    rc_type input;           /* RC_COMPLEX_FLOAT32 or RC_FLOAT32 */
    const char *const *keys; /* that its settings may have, ending with NULL; or NULL for none */
    /* Reads the settings and describes the output. It may be NULL, and may be called for plans that never run. */
    int (*plan)(rc_stage *stage);
    /* Fills `out` from `in`, which are one CPI each, as [channel][row][column]. CPIs come in any order, perhaps twice,
     * and from several threads at once if there are several devices, so keep nothing from one to the next. */
    int (*run)(const rc_stage *stage, const void *in, void *out);
    /* Frees a `state` that is not NULL, even if `plan` failed. It may be NULL. */
    void (*release)(void *state);
    void *context;
} rc_stage_type;

/* Lets chains that are created from now on use the stage, for as long as the process lasts. The struct and its texts
 * are copied. Any thread may call this. Returns 0, or -1 on failure, as when the name is taken. */
int rc_stage_register(const rc_stage_type *type);

/* A setting, or `fallback` if the config does not give it. One of another kind fails the plan. */
double rc_stage_number(rc_stage *stage, const char *key, double fallback);
const char *rc_stage_text(rc_stage *stage, const char *key, const char *fallback);

/* Gives the reason why `plan` or `run` fails, as printf would print it, and returns -1. */
int rc_stage_fail(const char *format, ...);

/* Functions of your own. A stage that has "function": "NAME" keeps its plan, and calls your function in place of its
 * arithmetic. That can be any stage from one cube to another, "cfar", or a stage whose type is "function". */

/* One CPI's way through the stage. */
typedef struct rc_call {
    void *context;     /* as it was registered */
    const char *stage; /* its name in the chain */
    const rc_cpi *cpi;
    const rc_cube *input;
    const rc_cube *output; /* the type and shape of `out` */
    void *out;             /* to be filled */
    int is_detector;       /* `out` is then each cell's threshold, which its power must exceed */
    int is_mask;           /* a detector sets this if `out` is instead 1 for a detection, and 0 elsewhere */
} rc_call;

enum { RC_GIVES_IQ = 1, RC_GIVES_POWER = 2, RC_GIVES_DETECTIONS = 3 };

typedef struct rc_function {
    size_t size; /* sizeof(rc_function) */
    const char *name;
    /* Returns 0, or else what rc_stage_fail returns. It is called as the `run` of an rc_stage_type is. */
    int (*run)(rc_call *call);
    /* Returns an RC_GIVES_ value for a stage of type "function", where neither its "gives" nor the next stage says. The
     * call has only `context`, `stage`, and an `input` without data. If it is NULL, the output is like the input. */
    int (*gives)(const rc_call *call);
    void *context;
} rc_function;

/* Lets chains that are created from now on use the function. The struct and its name are copied. Any thread may call
 * this. Returns 0, or -1 on failure, as when the name is taken. */
int rc_function_register(const rc_function *function);

/* Frees the name. Chains that have the function keep it. */
void rc_function_unregister(const char *name);

/* The program's other commands. Each takes its options as JSON or NULL, under the command's names with _ for -, and
 * "set" as a list of KEY=VALUE. Each answers with a JSON object, which has its "warnings" and which you free with
 * rc_free, or with NULL on failure. One runs at a time, and no chain is created meanwhile. */

void rc_free(char *text);

/* Either the files of one recording, or samples in memory as for rc_chain_open_array. Leave the rest zero. */
typedef struct rc_input {
    const char *const *paths;
    size_t count;
    rc_type type;
    size_t rank;
    const size_t *shape;
    const void *data;
} rc_input;

/* If `progress` returns other than 0, the call fails. It must not call the library. A NULL watcher is allowed. */
typedef struct rc_watcher {
    int (*progress)(void *context, size_t done, size_t total);
    void *context;
} rc_watcher;

/* A copy of a table's whole rows, or of one mode's CPIs of a cube, with the numbers that rc_cube gives. */
typedef struct rc_kept {
    const char *name;
    const void *data;
    size_t bytes;
    size_t mode, cpis, channels; /* 0 for a table */
    const int32_t *cpi_numbers, *channel_numbers;
} rc_kept;

/* Either a `file` from rc_chain_open_result, or what you have kept of a chain that may be gone: its description from
 * rc_chain_describe, and `count` of its tables and cubes, with "cpis", "overflows" and "truth" if it has those. */
typedef struct rc_result {
    const rc_chain *file;
    const char *description;
    const rc_kept *kept;
    size_t count;
} rc_result;

char *rc_chain_describe(const rc_chain *chain);

char *rc_simulate(const char *scene, const char *path, const char *options, const rc_watcher *watcher);
char *rc_init(const rc_input *input, const char *options);
char *rc_score(const rc_result *result, const char *options);
/* Pd at each of the option "snr_db", which is a list. */
char *rc_sweep(const char *config, const char *scene, const char *options, const rc_watcher *watcher);
char *rc_probe(const char *config, const rc_input *input, const char *options, const rc_watcher *watcher);
/* A device against the CPU twins, or one result against another. */
char *rc_compare(const char *config, const rc_input *input, const char *options, const rc_watcher *watcher);
char *rc_compare_results(const rc_result *tested, const rc_result *reference, const char *options);

#ifdef __cplusplus
}
#endif

#endif

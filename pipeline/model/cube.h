// What one CPI of data is: a map of rows by columns for each channel, with columns adjacent in memory.
#pragma once

#include "kernels/records.h"
#include "pipeline/model/noise_model.h"
#include "pipeline/model/radar.h"

// Kernels count the cells of a batch in 32 bits.
#define MAX_BATCH_CELLS ((size_t)INT32_MAX)

// What a cube's cells hold. The cube of a table only says where its rows were found, and holds nothing.
typedef enum { QUANTITY_NONE, QUANTITY_IQ, QUANTITY_POWER } Quantity;

typedef enum {
    ELEMENT_COMPLEX64,
    ELEMENT_FLOAT32, // power
    // As a recorder stored them: I/Q pairs, and then real samples.
    ELEMENT_INT8,
    ELEMENT_INT16,
    ELEMENT_INT32,
    ELEMENT_REAL_INT8,
    ELEMENT_REAL_INT16,
    ELEMENT_REAL_INT32,
    ELEMENT_REAL_FLOAT32,
} Element;

// Columns are AXIS_SAMPLE where time is not range, as in dechirped FMCW.
typedef enum { AXIS_PULSE, AXIS_DOPPLER, AXIS_RANGE, AXIS_SAMPLE, AXIS_PAIR, AXIS_LAG, AXIS_AZIMUTH } AxisKind;

typedef struct {
    AxisKind kind;
    size_t length;
    int first_bin;       // the number that users know index 0 by: Doppler bins are signed
    double origin, step; // index i lies at origin + i * step
    const char *unit;
    bool wraps;
} Axis;

// What a cube's channels are. Tables, files and options know a channel by its number in this set.
typedef struct {
    const char *maker;        // the name of the stage that formed them; NULL for the recorded ones
    size_t count;             // that the input gives or the maker forms, of which a replay may hold only some
    const int *held;          // the numbers of those, ascending; NULL for 0, 1 and so on
    const double *angles_deg; // of beams, by number; NULL if they have none
    double gain;              // by which the maker has scaled the RMS of independent noise
    // NULL, or count x count: the amplitude that a target can have in the row's beam, as a share of that in the
    // column's. `plots` then reports it in its best beam alone.
    const float *leakage;
} ChannelSet;

// Where the channels are in a linear array: channel number t x receivers + r is receiver r's echo of transmitter t,
// also if only some are held. Channels that a stage forms keep the spacing, since they may be subarrays.
typedef struct {
    size_t transmitters, receivers;
    double spacing_m; // from one channel to the next; NAN if not known
} ArrayLayout;

// The CPIs of one file. It is records end to end, and each is cut into CPIs from its start, which may leave pulses
// over.
typedef struct {
    int first_cpi, record_cpis;
    double first_pulse, record_pulses; // the former counts from the start of CPI 0
} CpiRun;

// With none, CPIs follow each other at an even step.
typedef struct {
    const CpiRun *items; // by first CPI
    size_t count;
} CpiRuns;

// Where stages draw on neighbouring rows, as SAR's do, a record is a strip and its CPIs are blocks that overlap. Zeros
// pad the strip's ends, so that each of its rows is among the `cpi_step` own rows of exactly one block.
typedef struct {
    bool in_blocks;
    size_t margin;       // rows before the own ones; they, and any after, are there only for their neighbours' sake
    size_t partial_rows; // at each end of the strip, that lack part of their aperture
} Strip;

// How the rows were cut from a continuous stream, if they were.
typedef struct {
    double samples_per_pri; // or 0
    bool is_interpolated;   // pulses that start between samples have been moved onto them
    bool jitters;           // or start at the nearest, by an error that differs from pulse to pulse
} StreamCut;

typedef struct {
    Quantity quantity;
    Element element;
    size_t channels;
    Axis rows, columns;
    size_t cpi_pulses;    // pulses in the CPI as it was recorded
    size_t whole_columns; // echoes that start beyond these columns run past the end of the recording
    size_t gate_columns;  // those of a range gate, if the rest are read only for its echoes' ends; otherwise 0
    // Range-Doppler coupling: an echo peaks this much short of its range, for each hertz of its Doppler.
    double coupling_m_per_hz;
    bool pulse_mirrored; // echoes are conjugates of the pulse that the radar describes
    bool real_samples;   // the columns were recorded without Q, so each frequency along them has a mirror image
    Noise noise;
    ChannelSet channel_set;
    size_t cpi_step; // pulses from one CPI's start to the next's: fewer than cpi_pulses if they overlap
    CpiRuns cpi_runs;
    Strip strip;
    double sample_rate_hz; // of the samples that the columns are, or were made from; NAN if not known
    ArrayLayout array;
    StreamCut stream;
    double highest_beat_hz; // that a filter has kept of dechirped samples; 0 if they have had none
} Cube;

// I/Q as recorded. Where the radar leaves an axis unknown, it counts pulses or samples.
Cube cube_recorded(const Radar *radar, Element element, size_t channels, size_t pulses, size_t samples);

// The radar as a reader of the cube sees it: with the cube's sample rate and element spacing.
Radar cube_radar(const Cube *cube, const Radar *recorded);

size_t cube_map_cells(const Cube *cube);
size_t cube_cells(const Cube *cube);
size_t cube_bytes(const Cube *cube);

// Whether a channel number means the same in two cubes of one plan.
bool cube_same_channels(const Cube *a, const Cube *b);

// Of the channel with this number; NAN unless it is a beam that has one.
double cube_angle_deg(const Cube *cube, int channel);

// For a stage that gathers each echo, of `length` samples, into its first column: drops what lies beyond a range gate.
void cube_gather_echoes(Cube *cube, size_t length);

// For the `plan` of a stage that would take the mirror images of real samples for echoes.
Status cube_require_iq(const Cube *cube, Error *error);

// As opposed to the integers that a recorder stored.
bool cube_is_float(const Cube *cube);

// The run that has the CPI with this number, or NULL.
const CpiRun *cube_cpi_run(const Cube *cube, int cpi);

// Where a CPI starts, in pulses from the start of CPI 0.
double cube_first_pulse(const Cube *cube, size_t cpi);

// The rows of one CPI. Azimuth runs on from block to block, and other axes start anew.
Axis cube_rows_at(const Cube *cube, int cpi);

// Whether a cell is its CPI's own, and not in a block's margins or past the end of its strip.
bool cube_owns(const Cube *cube, Cell cell);

// Whether a cell of an image is so near an end of its strip that part of its aperture was not recorded.
bool cube_lacks_aperture(const Cube *cube, Cell cell);

// Whether it is beyond that end altogether.
bool cube_beyond_strip(const Cube *cube, Cell cell);

// Where a cell is in its map.
size_t cube_offset(const Cube *cube, Cell cell);

// The power in a cell of complex64 I/Q or of float32 power.
double cube_power(const Cube *cube, const void *data, size_t cell);

double axis_position(const Axis *axis, double index);
double axis_index(const Axis *axis, double position);

// Decimal places that show a position to a tenth of a step, and at least one.
int axis_decimals(const Axis *axis);

typedef struct {
    char text[80];
} PositionText;

// Where a cell is in physical units: "15012.3 m, -421.875 Hz".
PositionText cell_position(const Cube *cube, Cell cell);

// The same with its CPI, channel and bins.
void cell_describe(const Cube *cube, Cell cell, Error *text);

const char *axis_name(const Axis *axis);
const char *axis_cell_name(const Axis *axis); // "pulse", "Doppler bin" and so on
const char *quantity_name(Quantity quantity);
const char *element_name(Element element);
size_t element_size(Element element);
size_t element_parts(Element element); // 2 for I and Q, otherwise 1
size_t element_bits(Element element);  // of each part

// The samples that have `parts` numbers of the same type as this element's.
Element element_with_parts(Element element, size_t parts);

#include "stages/plots/plot_table.h"

#include "pipeline/model/listing.h"
#include "stages/plots/truth.h"

static const char *const flags[] = {
    "partial pulse",  "edge window", "partial aperture", "biased Doppler", "found by the clutter map",
    "poor angle fit", NULL};

typedef struct {
    Plot plot;
    ArrayPlace place;
} Point;

// clang-format off
#define PLOT_COLUMNS                                                                                                   \
    {COLUMN(Cell, cpi, INT32), NULL, "the CPI's number", .shown = {5}},                                                \
    {COLUMN(Cell, channel, INT32), NULL, "the channel's or beam's number", .shown = {7}},                              \
    {COLUMN(Cell, range_bin, INT32), NULL, "the peak's column"},                                                       \
    {COLUMN(Cell, doppler_bin, INT32), NULL, "the peak's row"},                                                        \
    {COLUMN(Plot, cells, INT32), NULL, "detections in the plot", .shown = {5}},                                        \
    {COLUMN(Plot, time_s, FLOAT64), "s", "the middle of the CPI"},                                                     \
    {COLUMN(Plot, range_m, FLOAT64), "m", "the peak's range, corrected for coupling by its Doppler", .shown = {12, 1}},\
    {COLUMN(Plot, doppler_hz, FLOAT64), "Hz", "the peak's Doppler", .shown = {10, 2}},                                 \
    {COLUMN(Plot, range_rate_mps, FLOAT64), "m/s", "the same as a range rate", .shown = {14, 2}},                      \
    {COLUMN(Plot, snr_db, FLOAT32), "dB", "the peak's signal-to-noise ratio", .shown = {6, 1}},                        \
    {COLUMN(Plot, range_bin_min, INT32), NULL, "the first column of its detections"},                                  \
    {COLUMN(Plot, range_bin_max, INT32), NULL, "the last column of its detections"},                                   \
    {COLUMN(Plot, doppler_bin_start, INT32), NULL, "the first row of its detections"},                                 \
    {COLUMN(Plot, doppler_bins, INT32), NULL, "their rows, upwards from the first and round the edge"},                \
    {COLUMN(Plot, flags, INT32), NULL, "reasons to doubt it", .bits = flags},                                          \
    {COLUMN(Plot, angle_deg, FLOAT64), "deg", "from broadside: as measured, or else its beam's", .shown = {9, 2}},     \
    {COLUMN(Plot, azimuth_m, FLOAT64), "m", "its place along the track, in a SAR image", .shown = {12, 1},             \
     .if_absent = &absent_nan},                                                                                        \
    {COLUMN(Plot, power, FLOAT32), NULL, "the peak's power", .if_absent = &absent_nan},                                \
    {COLUMN(Plot, prf_hz, FLOAT64), "Hz", "its CPI's PRF", .if_absent = &absent_nan},                                  \
    {COLUMN(Plot, azimuth_deg, FLOAT64), "deg", "where the antenna pointed in its CPI, clockwise from north",          \
     .if_absent = &absent_nan}
#define ANGLE_COLUMNS                                                                                                  \
    PLOT_COLUMNS,                                                                                                      \
    {COLUMN(Plot, sigma_angle_deg, FLOAT32), "deg", "the error that noise leaves in its angle: the Cramer-Rao bound"}, \
    {"angle_fit", offsetof(Plot, arrival.fit), COLUMN_FLOAT32, NULL,                                                   \
     "the share of its cell's power that one echo from that direction explains"},                                      \
    {"doppler_folds", offsetof(Plot, arrival.doppler_folds), COLUMN_INT32, NULL,                                       \
     "PRFs by which its Doppler is more than it shows, as the transmitters' phases tell"}
#define ELEVATION_COLUMN                                                                                               \
    {COLUMN(Plot, elevation_deg, FLOAT64), "deg", "above the plane of x and y", .shown = {13, 2}}
#define XY_COLUMNS                                                                                                     \
    {"x_m", offsetof(Point, place.x_m), COLUMN_FLOAT64, "m", "along the array, towards positive angles"},           \
    {"y_m", offsetof(Point, place.y_m), COLUMN_FLOAT64, "m", "along broadside"}
// clang-format on

static const Column columns[] = {PLOT_COLUMNS, {0}};
static const Column angle_columns[] = {ANGLE_COLUMNS, {0}};
static const Column elevation_columns[] = {ANGLE_COLUMNS, ELEVATION_COLUMN, {0}};
static const Column xy_columns[] = {ANGLE_COLUMNS, XY_COLUMNS, {0}};
static const Column xyz_columns[] = {
    ANGLE_COLUMNS, ELEVATION_COLUMN, XY_COLUMNS, {"z_m", offsetof(Point, place.z_m), COLUMN_FLOAT64, "m", "up"}, {0}};

static const TableType xy_table = {"plots", sizeof(Point), xy_columns},
                       xyz_table = {"plots", sizeof(Point), xyz_columns};

static void place(const Value *value, Cpis cpis, void *row) {
    (void)cpis;
    Point *point = row;
    point->place = direction_place(plot_direction(value, &point->plot), point->plot.range_m);
}

static const void *target_of(const Value *plots, const void *plot, Rows truth) {
    return truth_for_plot(plots, plot, truth);
}

// An image's plots have a place along the track, and others have a Doppler and perhaps a direction.
static void list(const Value *value, Listing *listing) {
    const Cube *cube = &value->cube;
    const char *of_image[] = {"cpi", "channel", "range_m", "azimuth_m", "snr_db", "cells", NULL};
    const char *angle = cube->channel_set.angles_deg || plots_have_angles(value) ? "angle_deg" : NULL;
    const char *elevation = plots_have_elevations(value) ? "elevation_deg" : NULL;
    const char *others[] = {"cpi",    "channel", "range_m", "range_rate_mps", "doppler_hz",
                            "snr_db", "cells",   angle,     elevation,        NULL};
    bool image = cube->rows.kind == AXIS_AZIMUTH;
    *listing = (Listing){.not_a_number = "nan", .between_flags = "  "};
    Column *column = listing->columns;
    for (const char **name = image ? of_image : others; *name; name++, column++) {
        *column = *table_column(value->table, *name);
        if (!image && column->offset == offsetof(Plot, range_m))
            column->shown.decimals = axis_decimals(&cube->columns);
    }
    listing->truth = image ? NULL : &truth_table;
    listing->truth_for = target_of;
}

static double snr_db(const void *plot) {
    return ((const Plot *)plot)->snr_db;
}

#define PLOT_TABLE(columns, first_of_host)                                                                             \
    "plots", sizeof(Plot), columns, {"cpi", "channel", "range_bin", "doppler_bin"},                                    \
        .in_map = true, .device_row_size = offsetof(Plot, first_of_host), .least_csv_columns = 17,                     \
        .compare = plots_compare, .list = list, .report = {15000, snr_db, "the strongest"}

const TableType plot_table = {PLOT_TABLE(columns, arrival), .other_form = &plot_table_with_angles};
const TableType plot_table_with_angles = {PLOT_TABLE(angle_columns, flags), .other_form = &plot_table_with_elevations,
                                          .exported = {&xy_table, place}};
const TableType plot_table_with_elevations = {PLOT_TABLE(elevation_columns, flags), .exported = {&xyz_table, place}};

// Records that host and device both read. This file is C and OpenCL C at once.
#pragma once

#ifdef __OPENCL_VERSION__
typedef ulong HostDouble; // devices need not have doubles
#else
typedef double HostDouble;
#endif

// A table's buffer starts with this, and its rows follow, sorted by cell.
typedef struct {
    unsigned found; // rows that there should be
    unsigned count; // rows that there are: fewer only when the buffer overflowed
    unsigned unused[2];
} TableHeader;

// Inside the executor `cpi` and `channel` count from the start of the batch.
typedef struct {
    int cpi, channel, range_bin, doppler_bin;
} Cell;

typedef struct {
    Cell cell;
    float power, noise, threshold;
} Detection;

// Interpolation takes a peak's neighbours to be at most 60 dB down, so that rounding in a null cannot move a plot.
#define PLOT_STEEPEST_FALL 1e6f

enum {
    PLOT_PARTIAL_PULSE = 1,
    PLOT_EDGE_WINDOW = 2,
    PLOT_PARTIAL_APERTURE = 4,
    PLOT_BIASED_DOPPLER = 8,
    PLOT_FROM_MAP = 16,
    PLOT_POOR_ANGLE_FIT = 32
};

// The plane wave that best explains a plot's cell in every channel.
typedef struct {
    float u, w;        // its direction: see pipeline/model/antenna_array.h
    float fit;         // the share of the cell's power that it explains
    float snr;         // its power in a beam that is steered to it, over the noise there
    int doppler_folds; // PRFs that must be added to the plot's Doppler, for the transmitters' phases to line up
} Arrival;

typedef struct {
    Cell cell; // the peak
    int cells;
    int range_bin_min, range_bin_max, doppler_bin_start, doppler_bins;
    float range_offset, doppler_offset; // of the interpolated peak, in bins
    float snr_db, power;
    float nearby_noise; // the detector's estimate at the peak. It is in no file, and nor is the rest of these.
    float threshold;    // the detector's, at the peak
    float clutter;      // the highest background around its range at any other Doppler; 0 unless a ClutterRule asks
    struct {
        float power, clutter;
    } beside[2]; // the cells below and above the peak in Doppler, and the background around their range; likewise 0
    float marginality;     // 1 over the share by which its amplitude passed as a target's.
#ifndef __OPENCL_VERSION__ // a device's rows end here, or after the arrival: see TableType.device_row_size
    Arrival arrival;       // only `angle` measures this
    // The host derives the rest.
    int flags;
    float sigma_angle_deg;
    double time_s, range_m, doppler_hz, range_rate_mps, angle_deg, azimuth_m, prf_hz, azimuth_deg, elevation_deg;
#endif
} Plot;

// The shape of each map in a batch.
typedef struct {
    unsigned channels, rows, columns;
    int first_bin; // the Doppler bin of row 0
    unsigned rows_wrap;
} MapShape;

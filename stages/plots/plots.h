// Plot extraction: each target among the detections becomes one report.
#pragma once

#include "kernels/blanking_rule.h"
#include "pipeline/model/response.h"
#include "stages/cfar/detection_table.h"
#include "stages/plots/plot_table.h"

typedef struct {
    bool resolve;
    size_t range_gap, doppler_gap, min_cells;
    double blanking_db; // NAN for no blanking

    PointResponse response;
    ResolveRule rule;
    const float *leakage; // between beams, as in ChannelSet; NULL if maps are taken one by one
    FloorRule floor;
    FloorSample *lattice;
    BlankingRule blanking;
    ClutterRule clutter;
} Plots;

enum { PLOTS_DETECTIONS, PLOTS_POWER };

extern const StageType plots_stage;
extern const Implementation plots_cpu, plots_opencl;

// Gives plots that this stage found their units and flags.
void plots_finish(const Stage *stage, Cpis cpis, Plot *plots, size_t count);

// One map of power on the host, with its detections and its noise floor.
typedef struct {
    const Plots *settings;
    const Cube *cube;
    const Detector *detector;
    const float *power;
    Rows detections;
    Rows transposed; // the same, sorted by row, with their two bins exchanged
    Rows all_maps;   // the detections of every map, for those of the other beams
    float floors[MAX_ZONES], highest_floor, strongest;
} PlotMap;

// `room` is for as many detections again.
PlotMap plot_map(const Stage *stage, const float *power, Rows detections, Detection *room);

// The noise floor

Status floor_plan(Plots *self, const Value *detections, Pool *pool, Error *error);

// Fills in `floors`, `highest_floor` and `strongest`.
void floor_measure(PlotMap *map);

float floor_at(const PlotMap *map, Cell cell);

// A plot's SNR, which the twins measure against the floor, against the detector's estimate where that is the better.
float floor_corrected_snr_db(const Stage *stage, const Plot *plot);

// Resolving

typedef struct {
    float clearance; // the share by which the peak's amplitude passes as a target's, or 0 if it does not
    bool is_rounding;
    float sidelobe; // the largest that a stronger peak can have put there, in amplitude
    Cell source;    // that peak, which may be in another beam
} Verdict;

ResolveRule resolve_rule(const Plots *self, const Value *detections);

// A group's strongest detection, which leads it, need not stand clear.
Verdict resolve_peak(const PlotMap *map, const Detection *peak, bool leads_group);

// The top of the slope that a detection lies on, or NULL if that is not detected.
const Detection *resolve_summit(const PlotMap *map, const Detection *detection);

// Blanking

BlankingRule blanking_rule(const Cube *cube, double blanking_db);

// Whether two cells are in one map, and near enough in range for one to be a sidelobe of the other.
bool blanking_reaches(const BlankingRule *rule, Cell a, Cell b);

// Whether the plot that peaks at `weak` is taken for a sidelobe of the one that peaks at `strong`.
bool blanks(const BlankingRule *rule, const Detection *strong, const Detection *weak);

// Drops those of a map's sorted plots that others blank, and returns how many are left.
size_t blank_plots(const BlankingRule *rule, Plot *plots, size_t count);

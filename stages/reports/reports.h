// Reports: a target's plots in one pass of the beam, or one dwell of a staring radar, become one row.
//
// window.c holds the recent CPIs, and antenna.c says which of them the beam joins. join.c picks the targets, for each
// of which unfold.c finds the plots and the folds, and estimate.c the place.
#pragma once

#include "pipeline/base/numeric.h"
#include "pipeline/model/ordered.h"
#include "stages/reports/dwell.h"
#include "stages/reports/lobe.h"
#include "stages/reports/report_table.h"

// How well plots are measured along one axis of their map, in metres or hertz.
typedef struct {
    double resolution;
    double bias;      // the RMS error of interpolating between cells
    double curvature; // x cells from its peak, a target's log power is down by curvature x^2
} Accuracy;

typedef struct {
    double max_range_rate_mps, acceleration_mps2, max_range_m;
    size_t min_prfs, min_plots;
    double min_strength, sidelobe_db, sidelobe_beamwidths;
    size_t dwell_cpis;
    bool join_channels, fast_fading;

    Accuracy range, doppler;
    Lobe lobe;
    bool has_doppler;
    bool has_notch;    // the chain is blind at some Dopplers, whether or not there is clutter
    bool is_dechirped; // so echoes of earlier sweeps are not received
    double mps_per_hz, coupling_m_per_hz;
    double nearest_m, farthest_m; // at which a plot can peak
    const Cube *cube;
    const Detector *detector;
} Reports;

extern const StageType reports_stage;
extern const OrderedImplementation reports_window;

// Range rates that differ by this show alike at all the PRFs. INFINITY if no two within max_range_rate_mps do.
double reports_common_fold_mps(const Reports *settings, const Prfs *prfs);

typedef struct Look Look;

typedef enum { HIT_OPEN, HIT_JOINED, HIT_FLANK, HIT_FEW_PRFS, HIT_FEW_PLOTS, HIT_WEAK, HIT_MISSED } HitFate;

// A plot, as this stage needs it. A level is the logarithm of a power, less the gain of its Doppler filter.
typedef struct {
    Cell cell;
    const Look *look;
    double peak_m, doppler_hz; // as they show: folded, and with no correction for coupling
    double sigma_m, sigma_hz;  // the former without the bias, which hits may share
    double level, level_variance;
    double threshold_level; // the detector's
    double blind_level;     // under which it could go unseen at another Doppler
    double strength;        // its power over its threshold, discounted in clutter
    float snr_db;
    double angle_deg;

    HitFate fate;
    bool is_taken;    // by a target, so that no other can have it
    bool is_final;    // no later CPI can change its fate
    size_t most_prfs; // that any target with this hit can have
    Report report;    // that took it; otherwise only the counts of its best target
    double target_strength, needed_strength;
} Hit;

Hit hit_from_plot(const Reports *mode, const Plot *plot);

// A CPI and its hits, which are in order of `peak_m`.
struct Look {
    Cpi cpi;
    const Reports *mode;
    int prf;           // its number among the different PRFs
    bool is_searched;  // its plots can be used
    bool stares;       // it belongs to a dwell, and not to a pass
    bool starts_anew;  // no pass or dwell has both it and the look before
    bool is_irregular; // CPIs are missing before it, or the antenna jumped
    Hit *hits;
    size_t hit_count;
};

typedef struct {
    Look *first, *end;
} Looks;

// What holds for all modes.
typedef struct {
    const Reports *settings;
    double beamwidth_deg, max_range_m;
    size_t prfs, min_prfs;
} Rules;

// The antenna

typedef struct {
    size_t count;
    int first_cpi;
} Tally;

typedef struct {
    size_t undecided; // of the newest looks, that may yet turn out to stare
    size_t still;     // looks for which it has stayed near `still_deg`
    double still_deg;
    double rate_dps;    // its usual speed, which has no sign
    double stride_deg;  // its last ordinary step, since it may turn in steps
    double extreme_deg; // the furthest that it has turned in `direction`
    int direction;
    size_t looks;
    Dwell dwell;
    Tally stops, jumps, reversals, strays;
} Antenna;

// Follows the antenna to the newest of the looks. They include the two before it, if there were any.
Status antenna_step(Antenna *self, const Rules *rules, Looks looks, Error *error);
void antenna_finish(Antenna *self, Looks looks);
void antenna_warn(const Antenna *self, Error *warning);

// How far the antenna has turned from `azimuth_deg` in this look, in beamwidths. It is 0 within a dwell.
double beam_offset(const Rules *rules, const Look *look, double azimuth_deg);

// The looks around `centre` until the beam is this far from it, or comes back; or else its dwell.
Looks beam_span(const Rules *rules, Looks held, const Look *centre, double beamwidths);

// Those in which the other hits of a target are sought, if its strongest is in `centre`.
Looks beam_pass(const Rules *rules, Looks held, const Look *centre);

// Unfolding

// A hit, with the whole PRIs and PRFs that a target adds to what it shows.
typedef struct {
    Hit *hit;
    double peak_m, doppler_hz;
} Member;

typedef struct {
    Hit *seed;  // its strongest hit, from which the others were found
    Looks pass; // where they were sought
    Member *members;
    size_t count, prfs;
    uint32_t prf_set;
    double peak_m, doppler_hz;    // the seed's, unfolded in the likeliest way
    bool range_known, rate_known; // no other fold is nearly as likely
    double mean_hz, spread_hz;    // of the Doppler, over all folds by their likelihood
} Target;

// Finds the likeliest target that has this seed and hits that are not taken. `room` is for twice `capacity` members,
// which is at least the hits of the pass.
Target unfold(const Rules *rules, Looks held, Hit *seed, Member *room, size_t capacity);

// The hits of a look, taken or not, that are where the target's range would show. Gives how many it put in `found`.
size_t hits_at_range(const Rules *rules, const Target *target, const Look *look, Member *found, size_t capacity);

// From one pulse to the next, as a range.
static inline double interval_m(const Look *look) {
    return SPEED_OF_LIGHT_MPS / (2 * look->cpi.prf_hz);
}

// Estimates

// The beam's shape, fitted to a target's hits.
typedef struct {
    double azimuth_deg, sigma_deg;
    double level, sigma_level; // on the beam's axis, for one pulse, and how it varies between CPIs
    bool is_partial;
} BeamFit;

BeamFit fit_beam(const Rules *rules, Looks held, const Target *target);

// The two-way loss of log power, this many beamwidths off the axis.
static inline double beam_loss(double offset) {
    return 8 * M_LN2 * offset * offset;
}

Report estimate_report(const Rules *rules, const Target *target, const BeamFit *beam);

// Joining

typedef struct {
    Hit **seeds;
    Member *members;
    size_t capacity; // in hits
} Scratch;

// Makes targets of the hits before `open`, whose passes are whole. It appends to `reports` only those that are seeded
// before `unsure`: later ones may yet lose hits to a stronger target, so they are left to be made again.
Status join_hits(const Rules *rules, Looks held, const Look *unsure, const Look *open, Scratch *scratch,
                 Vector *reports, Pool *pool, Error *error);

// For `probe`: says what a hit became, or else why it was dropped.
void explain_hit(const Rules *rules, const Hit *hit, Error *became, Error *why_dropped);

// When each of a scene's pulses is sent, and which of its CPIs are alike.
#pragma once

#include "pipeline/model/modes.h"
#include "sim/scene.h"

// Earlier pulses at the CPI's own PRF are counted, and not timed, so that rounding does not add up.
typedef struct {
    size_t number, pulses;
    double prf_hz;
    double earlier_s, earlier_pulses;
    size_t first_pulse; // counts those of all earlier CPIs
} SceneCpi;

SceneCpi scene_cpi(const Scene *scene, size_t number);

// `pulse` counts from the CPI's first, and may lie between two.
static inline double pulse_time_s(const SceneCpi *cpi, double pulse) {
    return cpi->earlier_s + (cpi->earlier_pulses + pulse) / cpi->prf_hz;
}

static inline double cpi_middle_s(const SceneCpi *cpi) {
    return pulse_time_s(cpi, (double)(cpi->pulses - 1) / 2);
}

// How long the targets have been moving.
static inline double flight_time_s(const Scene *scene, const SceneCpi *cpi, double pulse) {
    return scene->restart ? pulse / cpi->prf_hz : pulse_time_s(cpi, pulse);
}

// How long after the first transmitter's pulse this one's comes, as a share of the time between pulses.
double transmitter_turn(const Scene *scene, double prf_hz, size_t transmitter);

// A pulse whose echoes may be received after a later one, which was sent `since_s` after it.
typedef struct {
    SceneCpi cpi;
    size_t pulse;
    double since_s;
    double turn; // its transmitter's
} SentPulse;

// Where it is among the first transmitter's pulses.
static inline double sent_place(const SentPulse *sent) {
    return (double)sent->pulse + sent->turn;
}

// A CPI's slots are its pulses, for one transmitter after another.
SentPulse scene_slot(const Scene *scene, const SceneCpi *cpi, size_t slot);

// Steps to the pulse before, which may be the last of the CPI before. False if there is none, or if the scene has no
// second-time-around echoes.
bool scene_earlier_pulse(const Scene *scene, SentPulse *sent);

double scene_highest_prf_hz(const Scene *scene);

// How many CPIs start before this time. It counts no further than `most`.
size_t scene_cpis_before(const Scene *scene, double time_s, size_t most);

// A scene for each mode, which has that mode's PRF, pulses and CPIs. A short scene leaves some modes without CPIs.
typedef struct {
    Scene items[MAX_MODES];
    size_t count;
    Cpis round; // one of the cycle
} SceneModes;

Status scene_modes(const Scene *scene, Pool *pool, SceneModes *modes, Error *error);

// Checks that the radar can send every burst of the cycles, in the time that it has for it.
Status scene_check_timeline(const Scene *scene, Error *error);

// For a kind of scene that is one even stretch of time. Messages call it `kind`.
Status radar_refuse_timeline(const Radar *radar, const char *kind, Error *error);
